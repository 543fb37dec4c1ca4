"""Selections and datasets × methods pivots of the result tables."""

import numpy as np
import pandas as pd

from twinexp.evaluation.metrics import Metric
from twinexp.record import PAIR_COLUMNS, Results

type Pair = tuple[str, str]  # a dataset name and a method name


def _get_success_mask(results: Results) -> pd.Series:
    return results.summary.set_index(PAIR_COLUMNS)["status"] == "ok"


def list_successful_pairs(results: Results) -> list[Pair]:
    """Return, in table order, the pairs whose jobs all succeeded."""
    return [pair for pair, is_successful in _get_success_mask(results).items() if is_successful]


def list_failed_pairs(results: Results) -> list[Pair]:
    """Return, in table order, the pairs with a failed job or without any result."""
    return [pair for pair, is_successful in _get_success_mask(results).items() if not is_successful]


def pivot_pairs(results: Results, values: pd.Series) -> pd.DataFrame:
    """Reshape `values`, indexed by dataset and method, to datasets × methods. Failed pairs are NaN."""
    is_successful = _get_success_mask(results)
    flat_values = values.reindex(is_successful.index).astype(float).where(is_successful).to_numpy()
    index = pd.Index(results.datasets, name=results.task.problem_header)
    return pd.DataFrame(flat_values.reshape(len(index), -1), index, results.methods)


def pivot_summary(results: Results, column: str) -> pd.DataFrame:
    """Reshape one column of `results.summary` to datasets × methods."""
    return pivot_pairs(results, results.summary.set_index(PAIR_COLUMNS)[column])


def get_score_factor(metric: Metric) -> int:
    """Return the factor from a search's score, which is always maximised, to `metric` as tables print it."""
    sign = -1 if metric.lower_is_better else 1
    return 100 * sign if metric.is_percent else sign


def find_pair_rows(results: Results, table: pd.DataFrame) -> dict[Pair, np.ndarray]:
    """Return the row positions in `table` of each successful pair that it contains, in table order."""
    positions = table.groupby(PAIR_COLUMNS).indices
    return {pair: positions[pair] for pair in list_successful_pairs(results) if pair in positions}
