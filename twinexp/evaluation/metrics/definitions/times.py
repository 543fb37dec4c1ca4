"""CPU times."""

from operator import attrgetter
from typing import Any

from twinexp.evaluation.metrics.base import FitMeasure, Metric
from twinexp.evaluation.metrics.registry import register_metric

_TIME_FORMAT: dict[str, Any] = {"unit": "s", "lower_is_better": True, "decimals": None}


def _register_time(name: str, label: str, fitted_fold_field: str) -> None:
    register_metric(FitMeasure(name, label, function=attrgetter(fitted_fold_field), **_TIME_FORMAT))


_register_time("fit_seconds", "Time of one fit", "fit_seconds")
_register_time("predict_seconds", "Prediction time", "predict_seconds")
_register_time("time_to_score", "Time to reach the target score", "seconds_to_target")
# Every job records its total time, so a config does not list it.
register_metric(Metric("seconds", "Runtime", **_TIME_FORMAT))
