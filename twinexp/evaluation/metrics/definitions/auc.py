"""The area under the ROC curve, from the Mann-Whitney rank statistic."""

from itertools import pairwise

import numpy as np

from twinexp.evaluation.metrics.base import Score
from twinexp.evaluation.metrics.labels import FoldLabels
from twinexp.evaluation.metrics.registry import register_metric


def compute_auc(decisions: np.ndarray, labels: FoldLabels) -> np.ndarray:
    """Return the AUC or, with more than two classes, the mean of the one-against-rest AUCs."""
    fold_scores = [
        _compute_fold_auc(decisions[:, start:stop], labels.codes[start:stop])
        for start, stop in pairwise(labels.bounds)
    ]
    return np.column_stack(fold_scores)


def _compute_fold_auc(decisions: np.ndarray, codes: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata  # slow to import, and only this score needs it

    if decisions.ndim == 2:
        decisions_by_class = {1: decisions}
    else:
        decisions_by_class = {code: decisions[..., code] for code in np.unique(codes)}
    areas = []
    for code, values in decisions_by_class.items():
        is_in_class = codes == code
        mean_rank = rankdata(values, axis=1)[:, is_in_class].mean(axis=1)
        areas.append((mean_rank - (is_in_class.sum() + 1) / 2) / (~is_in_class).sum())
    mean_areas: np.ndarray = np.mean(areas, axis=0)
    return mean_areas


register_metric(Score("auc", "AUC", function=compute_auc, ranks_rows=True))
