import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from twinexp.evaluation.decisions import DecisionModel, expand_to_classes
from twinexp.evaluation.thresholds import select_offsets

from ..samples import make_blobs


def test_probabilities_are_used_without_decision_function():
    X, y = make_blobs(60)
    estimator = GaussianNB().fit(X, y)
    assert_allclose(
        DecisionModel(estimator, 2).compute_decisions(X), 2 * estimator.predict_proba(X)[:, 1] - 1
    )


@pytest.mark.parametrize("class_count", [3, 4])
def test_one_against_one_decisions_are_converted_to_class_columns(class_count):
    X, y = make_blobs(80, classes=class_count)
    model = DecisionModel(SVC(decision_function_shape="ovo").fit(X, y), class_count)
    assert_allclose(model.compute_decisions(X), SVC().fit(X, y).decision_function(X))


def test_class_absent_from_training_ranks_last():
    X, y = make_blobs(90, classes=3)
    estimator = LogisticRegression().fit(X[y > 0], y[y > 0])
    assert np.array_equal(
        DecisionModel(estimator, 3).compute_decisions(X).argmax(axis=1), estimator.predict(X)
    )


@given(seed=st.integers(0, 2**32), positive_count=st.integers(2, 40))
def test_binary_threshold_is_the_best_point_of_the_roc_curve(seed, positive_count):
    labels = (np.arange(80) < positive_count).astype(int)
    decisions = (np.random.default_rng(seed).normal(size=80) + 2 * labels - 7).round(1)
    first, second = select_offsets(expand_to_classes(decisions), labels)
    false_rate, true_rate, _ = roc_curve(labels, decisions)
    best = (1 + (true_rate - false_rate).max()) / 2
    assert balanced_accuracy_score(labels, decisions > second - first) == pytest.approx(best)


def test_multiclass_thresholds_correct_a_bias_towards_one_class():
    labels = np.arange(90) % 3
    decisions = np.eye(3)[labels] + np.random.default_rng(0).normal(0, 0.1, (90, 3)) + [5, 0, 0]
    assert np.array_equal((decisions - select_offsets(decisions, labels)).argmax(axis=1), labels)


def test_constant_decisions_keep_the_threshold():
    assert select_offsets(np.full((6, 2), -1.0), np.arange(6) % 2) == [0, 0]
