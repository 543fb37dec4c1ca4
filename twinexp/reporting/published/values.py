"""Whether each published value agrees with the measured one within sampling error."""

import math
from dataclasses import dataclass
from enum import Enum
from typing import Any

import pandas as pd

from twinexp.record import Results
from twinexp.reporting.published.means import compute_pair_means, get_metric

_CROSS_VALIDATION_STANDARD_ERRORS = 2.1  # Student's t at 95% for two sets of ten folds
_HOLDOUT_STANDARD_ERRORS = 2  # the normal approximation to the binomial, at about 95%
_PRINTED_DECIMALS = 2  # values are compared as printed, so that a reader can verify the verdict
_DIFFERENCE_DECIMALS = 6  # removes floating-point error from the difference


class ValueVerdict(Enum):
    AGREES = "agrees"
    DIFFERS = "differs"
    NOT_JUDGED = "not judged"
    NO_RESULT = "no result"


@dataclass(frozen=True)
class PublishedValue:
    dataset: str
    method: str
    metric: str
    published: float
    measured: float
    tolerance: float  # NaN if the value is displayed but not judged

    @property
    def verdict(self) -> ValueVerdict:
        if math.isnan(self.measured):
            return ValueVerdict.NO_RESULT
        if math.isnan(self.tolerance):
            return ValueVerdict.NOT_JUDGED
        difference = abs(round(self.measured, _PRINTED_DECIMALS) - self.published)
        if round(difference, _DIFFERENCE_DECIMALS) <= self.tolerance:
            return ValueVerdict.AGREES
        return ValueVerdict.DIFFERS


def list_published_values(results: Results) -> list[PublishedValue]:
    """Pair each row of the config's `published` file with the measured mean."""
    rows = [row for row in results.config.get("published") or [] if row["method"] in results.methods]
    means = {metric: compute_pair_means(results, metric) for metric in {row["metric"] for row in rows}}
    is_unchecked = (results.config.get("check") or {}).get("unchecked")
    folds = results.folds
    values = []
    for row in rows:
        method = row["method"]
        metric = row["metric"]
        for dataset in _find_datasets(results, row["dataset"]):
            measured = float(means[metric].loc[dataset, method])
            tolerance = math.nan
            if get_metric(metric).is_percent and not is_unchecked and not math.isnan(measured):
                pair_folds = folds[(folds["dataset"] == dataset) & (folds["method"] == method)]
                tolerance = _compute_tolerance(row, pair_folds)
            values.append(PublishedValue(dataset, method, metric, row["value"], measured, tolerance))
    return values


def _find_datasets(results: Results, name: str) -> list[str]:
    """Return the dataset with this `name`, or else those loaded from a source with it."""
    if name in results.datasets:
        return [name]
    return [dataset["name"] for dataset in results.run["datasets"] if dataset.get("source") == name]


def _compute_tolerance(published_row: dict[str, Any], folds: pd.DataFrame) -> float:
    """Return the largest difference, in percentage points, that sampling error explains."""
    fold_count = folds["fold"].nunique()
    if fold_count == 1:
        rate = min(abs(published_row["value"]) / 100, 1)
        return 100 * _HOLDOUT_STANDARD_ERRORS * math.sqrt(rate * (1 - rate) / folds["n_test"].mean())
    measured_variance = 100**2 * folds.groupby("repeat")[published_row["metric"]].var().mean()
    published_variance = measured_variance if pd.isna(published_row.get("std")) else published_row["std"] ** 2
    return _CROSS_VALIDATION_STANDARD_ERRORS * math.sqrt(
        (measured_variance + published_variance) / fold_count
    )
