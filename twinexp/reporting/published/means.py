"""The measured means that published values and claims are compared with."""

import numpy as np
import pandas as pd

from twinexp.evaluation.metrics import METRICS, Metric
from twinexp.record import KEY_COLUMNS, PAIR_COLUMNS, Results
from twinexp.reporting.frames import get_score_factor, pivot_pairs, pivot_summary
from twinexp.reporting.metric_names import RUNTIME, TIME_TO_SCORE

_EVALUATION_TOLERANCE = 1e-6  # fraction × count can fall just below the integer that it equals


def get_metric(name: str) -> Metric:
    """Return a registered metric, or a default one for any other column of folds.csv."""
    return METRICS.get(name) or Metric(name, name.capitalize(), unit="", lower_is_better=True)


def compute_pair_means(results: Results, metric: str) -> pd.DataFrame:
    """Return datasets × methods means: NaN for a failed pair, infinite for a target that was not reached."""
    if metric == RUNTIME:
        return pivot_summary(results, RUNTIME)
    if metric in results.metrics:
        means = results.summary.set_index(PAIR_COLUMNS)[f"{metric}_mean"]
    else:
        means = results.folds.reindex(columns=[*PAIR_COLUMNS, metric]).groupby(PAIR_COLUMNS)[metric].mean()
    if metric == TIME_TO_SCORE:
        means = means.fillna(np.inf)
    return pivot_pairs(results, means)


def compute_early_means(results: Results, methods: list[str], fraction: float) -> pd.DataFrame:
    """Return datasets × methods means of the best score after `fraction` of the shortest search."""
    searches = results.searches[results.searches["method"].isin(methods)]
    shortest_lengths = searches.groupby("dataset")["evaluations"].min()
    history = results.history
    cutoffs = history["dataset"].map((fraction * shortest_lengths).clip(lower=1))
    early_history = history[history["evaluation"] <= cutoffs + _EVALUATION_TOLERANCE]
    best_scores = early_history.groupby(KEY_COLUMNS)["score"].max().groupby(PAIR_COLUMNS).mean()
    return pivot_pairs(results, best_scores * get_score_factor(get_metric(results.metrics[0])))
