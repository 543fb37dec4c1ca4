"""Scores of whole experiments whose folds lack a class."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from twinexp import InputError
from twinexp.experiment.loading import load_experiment
from twinexp.record import Results
from twinexp.reporting.tables.scores import build_metric_table
from twinexp.reproduction.regression import check_experiment

from .sklearn_scores import REFERENCE_SCORES, score_rows


def make_table(class_sizes, separation, seed=0):
    labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
    X = np.random.default_rng(seed).normal(size=(len(labels), 2)) + separation * labels[:, None]
    return {"p": X[:, 0], "q": X[:, 1], "class": labels}


def get_means(results):
    return {metric: results.summary[f"{metric}_mean"].item() for metric in results.metrics}


@pytest.mark.parametrize("first_metric", ["accuracy", "f1", "auc"])
@pytest.mark.parametrize("class_sizes", [(30, 30), (57, 3), (76, 4), (40, 4, 12)])
@pytest.mark.parametrize("classifier", ["twsvm", "svm"])
def test_separable_classes_score_100_at_any_ratio(run_on_table, classifier, class_sizes, first_metric):
    metrics = list(dict.fromkeys([first_metric, *REFERENCE_SCORES]))
    results = run_on_table(
        make_table(class_sizes, 40),
        classifier=classifier,
        metrics=metrics,
        protocol={"folds": 5, "inner_folds": 3},
    )
    assert get_means(results) == pytest.approx(dict.fromkeys(REFERENCE_SCORES, 100))


def test_majority_predictor_scores_at_chance(run_on_table):
    results = run_on_table(
        make_table((300, 4), 0), classifier="sklearn.dummy:DummyClassifier", metrics=list(REFERENCE_SCORES)
    )
    means = get_means(results)
    assert [means[name] for name in ("gmean", "balanced_accuracy", "f1", "mcc")] == [0, 50, 0, 0]


@pytest.mark.parametrize("tuning", ["nested", "same-folds"])
@pytest.mark.parametrize("class_sizes", [(12, 7), (7, 6, 5)])
def test_leave_one_out_scores_as_cross_val_predict(run_on_table, class_sizes, tuning):
    table = make_table(class_sizes, 1)
    results = run_on_table(
        table,
        classifier="sklearn.linear_model:LogisticRegression",
        metrics=list(REFERENCE_SCORES),
        protocol={"folds": sum(class_sizes), "tuning": tuning},
        preprocess={"scale": "none"},
    )
    X = np.column_stack([table["p"], table["q"]])
    y = table["class"]
    decisions = cross_val_predict(LogisticRegression(), X, y, cv=LeaveOneOut(), method="decision_function")
    expected = {metric: 100 * score_rows(metric, y, decisions, positive=1) for metric in REFERENCE_SCORES}
    assert get_means(results) == get_means(Results.load("out0")) == pytest.approx(expected)
    assert results.folds["f1"].isna().all() and results.summary["f1_std"].isna().all()
    assert "pooled out-of-fold predictions" in build_metric_table(results, "f1").caption
    assert "pooled" not in build_metric_table(results, "accuracy").caption


def test_search_maximises_the_pooled_score_that_is_reported(run_on_table):
    protocol = {"tuning": "same-folds"}
    results = run_on_table(make_table((50, 6), 1.5), classifier="lstsvm", metrics=["mcc"], protocol=protocol)
    assert 100 * results.searches["best_score"].item() == pytest.approx(get_means(results)["mcc"])


def test_repeats_give_the_deviation_of_their_pooled_scores(run_on_table):
    config = {"classifier": "lstsvm", "optimizer": "none", "metrics": ["auc"], "protocol": {"repeats": 3}}
    results = run_on_table(make_table((50, 6), 1), **config)
    pooled = 100 * results.extras["pooled"]["auc"]
    assert len(pooled) == 3 and pooled.std() > 0
    assert results.summary[["auc_mean", "auc_std"]].iloc[0].tolist() == pytest.approx(
        [pooled.mean(), pooled.std()]
    )


def test_check_scores_pooled_results_again(run_on_table, monkeypatch):
    config = {"classifier": "lstsvm", "budget": 20, "metrics": ["auc"], "protocol": {"folds": 7}}
    run_on_table(make_table((50, 6), 2), **config)
    experiment = load_experiment(config | {"datasets": ["data.csv"]})
    assert check_experiment(experiment, "out0").passed
    monkeypatch.setattr("twinexp.LSTSVM._compute_decision", lambda self, X: -X[:, 0])
    assert not check_experiment(experiment, "out0").passed


def test_test_part_of_one_class_is_rejected_for_a_score_that_needs_two(run_on_table):
    protocol = {"split": "holdout", "shuffle": False}
    with pytest.raises(InputError, match="every test row is of class '1', so f1 is not defined"):
        run_on_table(make_table((10, 30), 1), classifier="svm", metrics=["accuracy", "f1"], protocol=protocol)
