"""The points that a search tries, its recorded results, and their description in the report."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from sklearn.datasets import make_classification

from twinexp import InputError
from twinexp.cli import main
from twinexp.estimators.registry import get_classifier, list_classifier_names
from twinexp.experiment.loading import load_experiment
from twinexp.reporting.protocol import format_protocol_paragraph
from twinexp.reporting.tables.diagnostics import build_failed_point_table, build_parameter_table
from twinexp.runner.fitting import fit_all_rows
from twinexp.runner.planning import plan_jobs

LINEAR_RELSTSVM = {"name": "relstsvm", "kernel": "linear"}
HOLDOUT = {"split": "holdout", "inner_folds": 3}


def make_skewed_table(row_count=400):
    X, y = make_classification(row_count, 5, n_redundant=0, weights=[0.92], flip_y=0, random_state=0)
    return pd.DataFrame(X, columns=list("abcde")).assign(label=np.array(["well", "ill"])[y])


def read_points(results):
    return pd.DataFrame(map(json.loads, results.history["params"]))


def test_tuning_on_auc_is_as_accurate_as_tuning_on_accuracy(run_on_table):
    by_auc, by_accuracy = (
        run_on_table(
            datasets=["heart-statlog"],
            classifier=LINEAR_RELSTSVM,
            metrics=metrics,
            protocol={"folds": 5, "inner_folds": 3},
        ).summary
        for metrics in (["auc", "accuracy"], ["accuracy"])
    )
    standard_error = by_accuracy["accuracy_std"].item() / np.sqrt(5)
    assert by_auc["accuracy_mean"].item() > by_accuracy["accuracy_mean"].item() - standard_error


@pytest.mark.parametrize(
    "classifier", [LINEAR_RELSTSVM, {"name": "sklearn.svm:SVC"}], ids=["twin", "sklearn"]
)
def test_threshold_improves_gmean_and_leaves_auc_unchanged(run_on_table, classifier):
    space = {"e1": [0.01]} if classifier is LINEAR_RELSTSVM else {"C": [0.01]}
    config = {"classifier": classifier, "space": space, "metrics": ["auc", "gmean"]}
    tuned, fixed = (
        run_on_table(make_skewed_table(), protocol={"folds": 4, "threshold": threshold}, **config).summary
        for threshold in ("tuned", "fixed")
    )
    assert tuned["auc_mean"].item() == fixed["auc_mean"].item() > 80
    assert tuned["gmean_mean"].item() > 70 > 50 > fixed["gmean_mean"].item()


def test_saved_model_keeps_its_threshold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_skewed_table().to_csv("data.csv", index=False)
    config = {"datasets": ["data.csv"], "classifier": "svm", "space": {"c": [0.01]}, "metrics": ["auc"]}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    for arguments in ("fit config.yaml -o model", "predict model data.csv -o labels.csv"):
        assert CliRunner().invoke(main, arguments).exit_code == 0
    final_model = fit_all_rows(load_experiment(config), "data", "SWEEP-SVM")
    X = final_model.preprocessor.transform(final_model.data.features)
    assert len(set(final_model.model.estimator.predict(X))) == 1
    labels = pd.read_csv("labels.csv")["prediction"]
    assert labels.nunique() == 2 and labels.tolist() == [
        final_model.data.classes[code] for code in final_model.model.predict(X)
    ]


@pytest.mark.parametrize("classifier", list_classifier_names())
@pytest.mark.parametrize(
    ("dataset", "metric", "is_searched"),
    [("haberman", "gmean", True), ("haberman", "accuracy", False), ("sonar", "gmean", False)],
)
def test_default_spaces_try_class_weights_on_skewed_data(classifier, dataset, metric, is_searched):
    experiment = load_experiment({"datasets": [dataset], "classifier": classifier, "metrics": [metric]})
    space = plan_jobs(experiment)[0].method.space
    assert space.get("class_weight") == ([None, "balanced"] if is_searched else None)


def test_default_svm_corrects_for_skew_as_balanced_weights_do(run_on_table):
    methods = {
        name: {"classifier": {"name": "svm", **params}}
        for name, params in {
            "default": {},
            "balanced": {"class_weight": "balanced"},
            "plain": {"class_weight": None},
        }.items()
    }
    results = run_on_table(
        datasets=["haberman"], methods=methods, metrics=["gmean"], protocol={"folds": 3, "inner_folds": 3}
    )
    default, balanced, plain = results.summary["gmean_mean"]
    assert abs(default - balanced) < abs(default - plain) and plain < balanced


@pytest.mark.parametrize("classifier", ["svm", "twsvm", "sklearn.linear_model:LogisticRegression"])
def test_class_weight_mapping_names_the_users_labels(run_on_table, classifier):
    def count_ill_predictions(weights):
        config = {"classifier": {"name": classifier, "class_weight": weights}, "optimizer": "none"}
        results = run_on_table(make_skewed_table(400), protocol=HOLDOUT, predictions=True, **config)
        return (results.extras["predictions"]["predicted"] == "ill").sum()

    assert count_ill_predictions({"ILL": 50}) > count_ill_predictions({"well": 50, "ill": 1})
    with pytest.raises(InputError, match="`class_weight` names '0', but the classes are ill, well"):
        count_ill_predictions({0: 1, 1: 5})


def test_python_none_in_a_config_gets_a_hint():
    classifier = {"name": "sklearn.tree:DecisionTreeClassifier", "max_depth": "None"}
    with pytest.raises(InputError, match="`null`"):
        load_experiment({"datasets": ["iris"], "classifier": classifier})


@pytest.mark.parametrize(
    ("classifier", "parameter"),
    [("pintsvm", "tau"), ("wltsvm", "k"), ("hftsvm", "k"), ("iftsvm", "radius"), ("oftsvm", "theta")],
)
def test_default_space_has_the_defining_parameter(classifier, parameter):
    assert len(get_classifier(classifier).get_default_space({})[parameter]) > 1


@pytest.mark.parametrize("optimizer", ["sweep", "grid"])
def test_small_budget_tries_interior_points_and_the_paragraph_counts_them(run_on_table, optimizer):
    results = run_on_table(
        datasets=["hepatitis"], classifier="relstsvm", optimizer=optimizer, budget=300, protocol=HOLDOUT
    )
    values = read_points(results)["c1"].unique()
    assert 1 < len(values) < 13 and values.min() > 2**-8 and values.max() < 2**4
    paragraph = format_protocol_paragraph(results)
    assert f"c1 in [2^-8, 16] (log scale, {len(values)} values tried, from " in paragraph
    assert f"with {len(results.history)} evaluations a search" in paragraph and "13" not in paragraph


@pytest.mark.parametrize("optimizer", ["grid", "sweep"])
@pytest.mark.parametrize("classifier", ["lstsvm", "sklearn.svm:SVC"])
def test_points_that_differ_in_inactive_parameters_are_one_evaluation(run_on_table, classifier, optimizer):
    space = {"kernel": ["linear", "rbf"], "gamma": [1e3, 1e4, 1e5], "degree": [2, 3]}
    results = run_on_table(
        datasets=["wdbc"], classifier=classifier, optimizer=optimizer, space=space, protocol=HOLDOUT
    )
    points = list(map(json.loads, results.history["params"]))
    expected = [{"kernel": "linear"}, *({"gamma": gamma, "kernel": "rbf"} for gamma in space["gamma"])]
    assert sorted(points, key=str) == sorted(expected, key=str)
    assert build_parameter_table(results).rows[0][2] == "kernel = linear"
    assert "degree" not in format_protocol_paragraph(results)


def test_swarm_over_equivalent_points_stops_at_its_budget(run_on_table):
    space = {"kernel": ["linear"], "gamma": {"low": 1, "high": 2}}
    results = run_on_table(
        datasets=["iris"], classifier="lstsvm", optimizer="pso", budget=25, space=space, protocol=HOLDOUT
    )
    assert results.history["params"].tolist() == ['{"kernel": "linear"}'] * 25


def test_one_against_rest_does_not_search_the_second_penalty(run_on_table):
    classifier = {"name": "lstsvm", "kernel": "linear", "multiclass": "ovr"}
    results = run_on_table(datasets=["wine"], classifier=classifier, protocol=HOLDOUT)
    assert read_points(results).columns.tolist() == ["c1"]


@pytest.mark.parametrize(
    ("classifier", "valid", "invalid", "reason"),
    [
        ({"name": "lstsvm", "kernel": "poly", "degree": 9}, {"gamma": 0.01}, {"gamma": 1e30}, "overflow"),
        ({"name": "svm"}, {"gamma": 1}, {"gamma": 1e40}, "got 1e+40"),
        (
            {"name": "sklearn.neighbors:KNeighborsClassifier"},
            {"n_neighbors": 3},
            {"n_neighbors": 500},
            "n_neighbors",
        ),
    ],
)
def test_failed_points_are_counted_and_fail_the_job_only_if_all_fail(
    run_on_table, classifier, valid, invalid, reason
):
    def run_points(*points):
        (name,) = valid
        space = {name: [point[name] for point in points]}
        return run_on_table(datasets=["wine"], classifier=classifier, space=space, protocol=HOLDOUT)

    mixed = run_points(invalid, valid)
    assert mixed.summary["accuracy_mean"].item() == run_points(valid).summary["accuracy_mean"].item()
    ((_, _, first_reason, failed),) = build_failed_point_table(mixed).rows
    assert failed == "1 of 2" and reason in first_reason
    assert reason in run_points(invalid).failures["reason"].item()
