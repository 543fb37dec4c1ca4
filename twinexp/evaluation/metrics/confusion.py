"""Confusion counts, batched over points and folds, from which most scores are computed."""

from typing import NamedTuple

import numpy as np

from twinexp.evaluation.metrics.labels import FoldLabels


class ClassCounts(NamedTuple):
    """Row counts as floats. They broadcast to the shape (points, folds, classes).

    Attributes
    ----------
    correct : ndarray
        Rows of the class that were predicted as it: the true positives.
    predicted : ndarray
        Rows that were predicted as the class.
    actual : ndarray
        Rows of the class.
    """

    correct: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray


def count_by_class(predicted: np.ndarray, labels: FoldLabels) -> ClassCounts:
    """Count the rows of each point, fold and class.

    Parameters
    ----------
    predicted : ndarray of shape (points, rows)
        Predicted class codes.
    labels : FoldLabels
        The true classes.

    Returns
    -------
    ClassCounts
    """
    point_count = len(predicted)
    bins_per_point = labels.class_sizes.size
    point_offsets = np.arange(point_count)[:, None] * bins_per_point
    bins = point_offsets + labels.fold_of_row * labels.class_count + predicted
    # Each bin is divided into its wrong and its correct rows, so one pass counts both.
    bins = 2 * bins + (predicted == labels.codes)
    flat_counts = np.bincount(bins.ravel(), minlength=2 * point_count * bins_per_point)
    counts = flat_counts.reshape(point_count, *labels.class_sizes.shape, 2).astype(float)
    return ClassCounts(
        correct=counts[..., 1], predicted=counts.sum(axis=3), actual=labels.class_sizes[None].astype(float)
    )


def divide_or_zero(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide elementwise, with 0 where `denominator` is 0, as scikit-learn's scores do."""
    quotient: np.ndarray = numerator / np.where(denominator > 0, denominator, np.inf)
    return quotient
