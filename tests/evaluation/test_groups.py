"""No group, and no copy of a row, is on both sides of a split."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinexp import InputError
from twinexp.evaluation.splitters import StratifiedFolds
from twinexp.experiment.loading import load_experiment
from twinexp.reporting.protocol import format_protocol_caption
from twinexp.runner.fitting import fit_all_rows

NEAREST_NEIGHBORS = {"classifier": "sklearn.neighbors:KNeighborsClassifier", "space": {"n_neighbors": [1, 2]}}
NARROW_KERNELS = {"gamma": [30, 100]}  # these memorise the training rows, so any leak raises the score


def make_visits(patient_count, visit_count, jitter, seed=0):
    """Return shuffled rows with a random label per patient. With no jitter, a patient's rows are copies."""
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.repeat(np.arange(patient_count), visit_count))
    X = rng.normal(size=(patient_count, 5))[patient] + rng.normal(0, jitter, (len(patient), 5))
    labels = rng.permutation(patient_count)[patient] % 2
    return pd.DataFrame(X, columns=list("abcde")).assign(patient=patient, label=labels)


def compute_chance_limit(independent_count):
    return 3 * 50 / np.sqrt(independent_count)


@pytest.mark.parametrize("classifier", ["lstsvm", "svm"])
def test_random_labels_of_copied_rows_score_at_chance_by_default(run_on_table, classifier):
    table = make_visits(100, 2, jitter=0).drop(columns="patient")
    config = {"classifier": classifier, "space": NARROW_KERNELS}
    grouped = run_on_table(table, **config)
    divided = run_on_table(table, protocol={"duplicates": "split"}, **config)
    assert abs(grouped.summary["accuracy_mean"].item() - 50) < compute_chance_limit(100)
    assert divided.summary["accuracy_mean"].item() > 85
    assert "Copies of a row were never split" in format_protocol_caption(grouped)


def test_random_labels_of_declared_groups_score_at_chance(run_on_table):
    results = run_on_table(
        make_visits(60, 3, jitter=0.02), {"groups": "patient"}, classifier="lstsvm", space=NARROW_KERNELS
    )
    assert abs(results.summary["accuracy_mean"].item() - 50) < compute_chance_limit(60)


def test_small_discrete_table_stays_learnable(run_on_table):
    bits = np.random.default_rng(0).integers(2, size=(200, 3))
    results = run_on_table(
        pd.DataFrame(bits, columns=list("abc")).assign(label=bits.sum(axis=1) % 2), classifier="svm"
    )
    assert results.summary["accuracy_mean"].item() == 100


@pytest.mark.parametrize(
    "protocol",
    [
        {"folds": 3},
        {"folds": 3, "tuning": "same-folds"},
        {"split": "holdout"},
        {"split": "holdout", "shuffle": False},
        {"splits": "folds.csv"},
    ],
    ids=str,
)
def test_groups_stay_whole_in_outer_and_inner_folds(run_on_table, objective_arguments, protocol):
    table = make_visits(24, 3, jitter=0.1)
    table["a"] = table["patient"] + 0.5  # identifies the group in a search's X
    pd.DataFrame({"fold": table["patient"] % 3}).to_csv("folds.csv", index=False)
    config = NEAREST_NEIGHBORS | {"protocol": protocol, "predictions": True, "preprocess": {"scale": "none"}}
    predictions = run_on_table(table, {"groups": "patient"}, **config).extras["predictions"]
    fold_of_row = predictions.set_index("row")["fold"].reindex(table.index, fill_value=-1)
    assert (fold_of_row.groupby(table["patient"]).nunique() == 1).all()

    run_search_count = len(objective_arguments)
    experiment = load_experiment(config | {"datasets": [{"path": "data.csv", "groups": "patient"}]})
    fit_all_rows(experiment, "data", *experiment.methods)
    assert len(objective_arguments) - 1 == run_search_count > 0
    for arguments in objective_arguments:
        X = arguments["X"]
        assert not any(set(X[train, 0]) & set(X[test, 0]) for train, test in arguments["folds"])


def test_given_folds_that_divide_a_declared_group_are_rejected(run_on_table):
    pd.DataFrame({"fold": np.arange(72) % 3}).to_csv("folds.csv", index=False)
    with pytest.raises(InputError, match="have the same 'patient', but are in different given folds"):
        run_on_table(
            make_visits(24, 3, 0.1),
            {"groups": "patient"},
            protocol={"splits": "folds.csv"},
            **NEAREST_NEIGHBORS,
        )


def test_copies_of_given_test_rows_stay_out_of_training(run_on_table):
    table = make_visits(100, 2, jitter=0)
    fold_of_row = np.arange(200) % 4
    pd.DataFrame({"fold": fold_of_row}).to_csv("folds.csv", index=False)
    results = run_on_table(
        table.drop(columns="patient"), protocol={"splits": "folds.csv"}, **NEAREST_NEIGHBORS
    )
    expected = [(~table["patient"].isin(table["patient"][fold_of_row == fold])).sum() for fold in range(4)]
    assert results.folds["n_train"].tolist() == expected and set(results.folds["n_test"]) == {50}
    assert abs(results.summary["accuracy_mean"].item() - 50) < compute_chance_limit(100)


def test_fewer_groups_than_folds_leaves_one_group_out(run_on_table):
    results = run_on_table(make_visits(6, 5, jitter=0.1), {"groups": "patient"}, **NEAREST_NEIGHBORS)
    assert results.folds["n_test"].tolist() == [5] * 6
    assert "6 for data" in format_protocol_caption(results)


def test_class_in_too_few_groups_for_inner_folds_is_rejected(run_on_table):
    table = make_visits(12, 4, jitter=0.1)
    table["label"] = (table["patient"] < 2).astype(int)
    with pytest.raises(InputError, match="class '1' in 1 of its groups"):
        run_on_table(table, {"groups": "patient"}, **NEAREST_NEIGHBORS)


@given(seed=st.integers(0, 2**31), fold_count=st.integers(2, 8))
def test_group_folds_spread_a_rare_class_and_vary_with_the_seed(seed, fold_count):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(40), np.arange(40) + 2)
    labels = np.zeros(len(groups), dtype=int)
    labels[np.searchsorted(groups, rng.choice(40, fold_count, replace=False))] = 1
    fold_of_row = StratifiedFolds(fold_count, seed).assign_folds(labels, groups)
    assert (pd.Series(fold_of_row).groupby(groups).nunique() == 1).all()
    assert sorted(fold_of_row[labels == 1]) == list(range(fold_count))
    assert not np.array_equal(fold_of_row, StratifiedFolds(fold_count, seed + 1).assign_folds(labels, groups))
