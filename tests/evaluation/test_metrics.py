import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics

from twinexp.evaluation.metrics import SCORES, FoldLabels

from .sklearn_scores import REFERENCE_SCORES, score_folds


@pytest.mark.parametrize("metric", REFERENCE_SCORES)
@settings(max_examples=40)
@given(
    class_count=st.sampled_from([2, 2, 3, 5]),
    fold_sizes=st.lists(st.sampled_from([1, 2, 5, 30, 60]), min_size=1, max_size=4),
    positive=st.integers(0, 1),
    seed=st.integers(0, 2**32),
)
def test_skewed_tiny_and_multiclass_folds_score_as_in_scikit_learn(
    metric, class_count, fold_sizes, positive, seed
):
    rng = np.random.default_rng(seed)
    bounds = np.cumsum([0, *fold_sizes])
    y_true = rng.choice(class_count, bounds[-1], p=rng.dirichlet(np.ones(class_count)))
    decisions = rng.integers(-2, 3, (2, bounds[-1], class_count)).astype(float)  # with many ties
    if class_count == 2:
        decisions = decisions[..., 1]
    scores = SCORES[metric].compute_mean(decisions, FoldLabels(y_true, bounds, class_count, positive))
    folds = np.split(np.arange(bounds[-1]), bounds[1:-1])
    expected = [
        score_folds(metric, [(y_true[fold], point[fold]) for fold in folds], positive) for point in decisions
    ]
    assert_allclose(scores, expected, atol=1e-12)


def test_counts_do_not_overflow_on_many_rows():
    rng = np.random.default_rng(0)
    y_true = rng.integers(2, size=200_000)
    decisions = y_true - 0.5 + rng.normal(size=len(y_true))
    score = SCORES["mcc"].compute_mean(decisions[None], FoldLabels(y_true, np.array([0, len(y_true)]), 2, 1))
    assert score.item() == pytest.approx(metrics.matthews_corrcoef(y_true, decisions > 0))
