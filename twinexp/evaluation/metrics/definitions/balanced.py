"""Means of the recalls of the classes that occur in the test rows."""

import numpy as np

from twinexp.evaluation.metrics.base import Score
from twinexp.evaluation.metrics.confusion import count_by_class
from twinexp.evaluation.metrics.labels import FoldLabels
from twinexp.evaluation.metrics.registry import register_metric


def compute_balanced_accuracy(predicted: np.ndarray, labels: FoldLabels) -> np.ndarray:
    """Return the arithmetic mean of the recalls."""
    means: np.ndarray = _compute_recalls(predicted, labels).mean(axis=2)
    return means


def compute_gmean(predicted: np.ndarray, labels: FoldLabels) -> np.ndarray:
    """Return the geometric mean of the recalls."""
    means: np.ndarray = _compute_recalls(predicted, labels).prod(axis=2) ** (1 / labels.present_class_count)
    return means


def _compute_recalls(predicted: np.ndarray, labels: FoldLabels) -> np.ndarray:
    """Return an array of shape (points, folds, present classes)."""
    counts = count_by_class(predicted, labels)
    is_present = labels.class_sizes.any(axis=0)
    recalls: np.ndarray = counts.correct[..., is_present] / counts.actual[..., is_present]
    return recalls


register_metric(Score("balanced_accuracy", "Balanced accuracy", function=compute_balanced_accuracy))
register_metric(Score("gmean", "G-mean", function=compute_gmean))
