"""Accuracy: the fraction of test rows that are predicted correctly."""

import numpy as np

from twinexp.evaluation.metrics.base import Score
from twinexp.evaluation.metrics.labels import FoldLabels
from twinexp.evaluation.metrics.registry import register_metric


def compute_accuracy(predicted: np.ndarray, labels: FoldLabels) -> np.ndarray:
    is_correct = predicted == labels.codes
    correct_counts = np.add.reduceat(is_correct, labels.bounds[:-1], axis=1, dtype=np.int32)
    accuracies: np.ndarray = correct_counts / labels.fold_sizes
    return accuracies


register_metric(Score("accuracy", "Accuracy", function=compute_accuracy, needs_every_class=False))
