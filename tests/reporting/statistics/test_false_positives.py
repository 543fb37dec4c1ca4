"""Seeded null simulations: false-positive rates of at most 5%, up to sampling error."""

import importlib

import pytest
from click.testing import CliRunner
from scipy import stats


@pytest.fixture
def simulation(monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath)
    return importlib.import_module("benchmarks.false_positives")


def compute_rate_limit(trial_count):
    """Return the rate that a test of level 0.05 exceeds in one simulation of a thousand."""
    return stats.binom.ppf(0.999, trial_count, 0.05) / trial_count


@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize("shape", [(3, 3), (4, 3), (3, 5), (10, 3), (8, 8)])
def test_rank_tests_control_false_positive_rate(simulation, shape, has_ties):
    rates = simulation.measure_rank_test_rates(shape, has_ties, 300)
    assert max(rates.values()) <= compute_rate_limit(300), rates


# On "Noise, 1 feature" the t-test exceeds its level; docs/reference/statistics.md gives the rates.
@pytest.mark.parametrize("problem", ["Signal, 1 feature", "Noise, 5 features"])
@pytest.mark.parametrize("splits", ["2 folds", "3 folds", "10 folds", "10 folds × 10", "Leave-one-out"])
def test_t_test_controls_false_positive_rate(simulation, splits, problem):
    rate = simulation.measure_t_test_rate(simulation.SPLITTERS[splits], 20, problem, 1000)
    assert rate <= compute_rate_limit(1000)


def test_simulation_prints_one_row_per_case(simulation, monkeypatch):
    monkeypatch.setattr(simulation, "TABLE_SHAPES", [(3, 3)])
    output = CliRunner().invoke(simulation.main, ["--trials", "2"], catch_exceptions=False).stdout
    assert all(f"| {name} " in output for name in ["3 × 3", *simulation.SPLITTERS])
