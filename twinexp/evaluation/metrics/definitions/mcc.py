"""The Matthews correlation coefficient, for any number of classes."""

import numpy as np

from twinexp.evaluation.metrics.base import Score
from twinexp.evaluation.metrics.confusion import count_by_class, divide_or_zero
from twinexp.evaluation.metrics.labels import FoldLabels
from twinexp.evaluation.metrics.registry import register_metric


def compute_mcc(predicted: np.ndarray, labels: FoldLabels) -> np.ndarray:
    """Return the correlation of predicted and true classes. It is 0 for a constant prediction."""
    counts = count_by_class(predicted, labels)
    row_counts = labels.fold_sizes
    covariance = counts.correct.sum(axis=2) * row_counts - (counts.predicted * counts.actual).sum(axis=2)
    predicted_variance = row_counts**2 - (counts.predicted**2).sum(axis=2)
    actual_variance = row_counts**2 - (counts.actual**2).sum(axis=2)
    return divide_or_zero(covariance, np.sqrt(predicted_variance * actual_variance))


register_metric(Score("mcc", "MCC", function=compute_mcc))
