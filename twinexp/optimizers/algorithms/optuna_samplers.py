"""Optuna's samplers, called through the ask-and-tell interface so that the driver enforces the budget."""

from typing import Any

import numpy as np

from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search
from twinexp.optimizers.settings import Count, Population

_SEED_LIMIT = 2**31  # Optuna's samplers take a 32-bit seed


@optimizer("tpe", requires=("optuna",))
def run_tpe(search: Search, startup: Count = 10, multivariate: bool = True) -> PointGenerator:
    """Tree-structured Parzen estimator (Bergstra et al. 2011), from Optuna.

    Parameters
    ----------
    startup : int
        The number of initial random points.
    multivariate : bool
        Whether the dimensions are modelled jointly.
    """
    from optuna.samplers import TPESampler

    yield from _run_sampler(search, TPESampler, n_startup_trials=startup, multivariate=multivariate)


@optimizer("cmaes", requires=("optuna", "cmaes"))
def run_cmaes(search: Search, population: Population | None = None) -> PointGenerator:
    """Covariance matrix adaptation (Hansen and Ostermeier 2001), from Optuna.

    Parameters
    ----------
    population : int, optional
        The number of points in a generation. By default Optuna derives it from the number of dimensions.
    """
    from optuna.samplers import CmaEsSampler

    yield from _run_sampler(search, CmaEsSampler, popsize=population)


def _run_sampler(search: Search, sampler_class: type, **sampler_options: Any) -> PointGenerator:
    import optuna

    # Optuna sorts parameters by name, and zero padding makes that the order of the axes.
    distributions: dict[str, optuna.distributions.BaseDistribution] = {
        f"{axis:04}": optuna.distributions.FloatDistribution(0, 1) for axis in range(search.dimensions)
    }
    previous_verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        sampler = sampler_class(seed=int(search.rng.integers(_SEED_LIMIT)), **sampler_options)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for _ in search.rounds():
            trial = study.ask(distributions)
            params = trial.params  # each access makes a deep copy
            score = yield np.array([params[name] for name in distributions])
            study.tell(trial, score)
    finally:
        optuna.logging.set_verbosity(previous_verbosity)
