"""The defaults suit short searches, so a paper's config must state the published settings itself."""

import pytest

from twinexp.experiment.loading import load_experiment
from twinexp.optimizers.registry import get_optimizer

SWARM_SETTINGS = {"eta1": 2, "eta2": 2, "max_velocity": 0.1}
PUBLISHED_SETTINGS = {
    "afsa": {"visual": 0.05, "step": 0.01, "tries": 5, "crowding": 0.618},
    "pso": {**SWARM_SETTINGS, "inertia": 0.8},
    "ipso": {**SWARM_SETTINGS, "inertia": 0.8, "mu": 0.5},
    "gsa": {"g0": 0.5, "decay": 20},
    "ga": {"crossover": 0.65, "mutation": 0.06},
    "abc": {"limit": 30},
    "bbabc": {"limit": 30},
}


@pytest.mark.parametrize(
    ("config", "population", "iterations"),
    [("afsa_uci", 10, 50), ("ipso_functions", 30, 500), ("ipso_uci", 10, 50), ("bbabc_wine", 50, 150)],
)
def test_paper_config_has_published_settings(config, population, iterations):
    methods = [
        method
        for method in load_experiment(config).methods.values()
        if method.optimizer in PUBLISHED_SETTINGS
    ]
    assert methods
    for method in methods:
        expected = PUBLISHED_SETTINGS[method.optimizer] | {"population": population, "iterations": iterations}
        settings = get_optimizer(method.optimizer).validate_settings(method.settings)
        assert {key: settings[key] for key in expected} == expected
