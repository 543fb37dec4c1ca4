"""F1: the harmonic mean of precision and recall."""

import numpy as np

from twinexp.evaluation.metrics.base import Score
from twinexp.evaluation.metrics.confusion import count_by_class, divide_or_zero
from twinexp.evaluation.metrics.labels import FoldLabels
from twinexp.evaluation.metrics.registry import register_metric


def compute_f1(predicted: np.ndarray, labels: FoldLabels) -> np.ndarray:
    """Return the F1 of the positive class or, with more than two classes, the macro average."""
    counts = count_by_class(predicted, labels)
    totals = counts.predicted + counts.actual
    class_scores = divide_or_zero(2 * counts.correct, totals)
    if labels.class_count == 2:
        return class_scores[..., labels.positive]
    macro_averages: np.ndarray = class_scores.sum(axis=2) / (totals > 0).sum(axis=2)
    return macro_averages


register_metric(Score("f1", "F1", function=compute_f1))
