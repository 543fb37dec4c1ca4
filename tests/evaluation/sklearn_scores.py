"""Reference scores from scikit-learn. This module imports nothing from twinexp."""

import warnings

import numpy as np
from sklearn import metrics

REFERENCE_SCORES = ["accuracy", "balanced_accuracy", "f1", "gmean", "auc", "mcc"]


def score_rows(metric, y_true, decisions, positive):
    """Score `decisions`, which has one value per row (positive for class 1) or one column per class."""
    is_binary = decisions.ndim == 1
    by_class = np.column_stack([-decisions, decisions]) if is_binary else decisions
    predicted = by_class.argmax(axis=1)
    present = np.unique(y_true)
    if metric != "accuracy" and len(present) < 2:
        return np.nan
    with warnings.catch_warnings(action="ignore"):
        if metric == "auc":
            classes = [positive] if is_binary else present
            return np.mean([metrics.roc_auc_score(y_true == code, by_class[:, code]) for code in classes])
        if metric == "f1":
            averaging = {"pos_label": positive} if is_binary else {"average": "macro"}
            return metrics.f1_score(y_true, predicted, **averaging)
        if metric == "gmean":
            recalls = metrics.recall_score(y_true, predicted, labels=present, average=None)
            return recalls.prod() ** (1 / len(present))
        if metric == "mcc":
            return metrics.matthews_corrcoef(y_true, predicted)
        return getattr(metrics, f"{metric}_score")(y_true, predicted)


def score_folds(metric, folds, positive):
    """Return the mean over (y_true, decisions) folds or, if their classes differ, their pooled score."""
    if metric != "accuracy" and len({frozenset(y_true) for y_true, _ in folds}) > 1:
        folds = [tuple(map(np.concatenate, zip(*folds, strict=True)))]
    return np.mean([score_rows(metric, y_true, decisions, positive) for y_true, decisions in folds])
