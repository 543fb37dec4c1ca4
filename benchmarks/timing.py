"""The timing method for both sides of a comparison.

LIBTwinSVM's environment imports this module, so it must run under Python 3.9 and must not import twinexp.
"""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_info

Params = dict[str, Any]
Folds = list[tuple[np.ndarray, np.ndarray]]

MAX_RUN_COUNT = 7
# Long runs vary little, so they are repeated less: there is no second run after this many seconds,
_SECOND_RUN_LIMIT_SECONDS = 1.0
# and no later run after this many in total.
_LATER_RUN_LIMIT_SECONDS = 0.15
# Windows counts CPU time in steps of 16 ms, longer than most fits.
_read_clock = time.perf_counter if sys.platform == "win32" else time.process_time


class Timing(NamedTuple):
    seconds: float  # NaN if not measured
    scores: Sequence[float] = ()  # the accuracy at each parameter point
    remark: str = ""


# Times a list of estimators on X, y and folds.
Workload = Callable[[Sequence[Any], np.ndarray, np.ndarray, Folds], Timing]


def make_missing_timing(reason: str) -> Timing:
    return Timing(np.nan, [np.nan], f"not measured: {reason}")


def measure_best_time(
    run: Callable[[], Any], min_run_count: int = 1, prepare: Callable[[], Any] = lambda: None
) -> tuple[float, Any]:
    """Return the shortest time of several calls of `run`, and its last result. `prepare` is not timed."""
    durations: list[float] = []
    while len(durations) < min_run_count or _has_time_for_run(durations):
        prepare()
        start = _read_clock()
        result = run()
        durations.append(_read_clock() - start)
    return min(durations), result


def time_scoring(compute_scores: Callable[[], Iterable[float]]) -> Timing:
    seconds, scores = measure_best_time(compute_scores)
    return Timing(seconds, [float(score) for score in scores])


def time_fit_and_predict(models: Sequence[Any], X: np.ndarray, y: np.ndarray, folds: Folds) -> Timing:
    """Time `fit` and `predict` of every model on every fold."""

    def score_fold(model: Any, train: np.ndarray, test: np.ndarray) -> float:
        model.fit(X[train], y[train])
        return (model.predict(X[test]) == y[test]).mean()

    return time_scoring(lambda: [np.mean([score_fold(model, *fold) for fold in folds]) for model in models])


def time_predict(models: Sequence[Any], X: np.ndarray, y: np.ndarray, folds: Folds) -> Timing:
    """Time `predict` of every model on the first fold, without the fit."""
    train, test = folds[0]
    X_test = X[test]
    y_test = y[test]
    for model in models:
        model.fit(X[train], y[train])
    return time_scoring(lambda: [(model.predict(X_test) == y_test).mean() for model in models])


def describe_blas() -> str:
    """Name the loaded BLAS libraries, and the kernel that each selected."""
    descriptions = {
        f"{library['internal_api']} {library['version']} ({library.get('architecture', 'default')} kernel)"
        for library in threadpool_info()
        if library["user_api"] == "blas"
    }
    return ", ".join(sorted(descriptions)) or "the system's BLAS"


def _has_time_for_run(durations: Sequence[float]) -> bool:
    limit_seconds = _SECOND_RUN_LIMIT_SECONDS if len(durations) < 2 else _LATER_RUN_LIMIT_SECONDS
    return len(durations) < MAX_RUN_COUNT and sum(durations) < limit_seconds
