import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold, cross_validate, train_test_split

from twinexp.data.dataset import Dataset
from twinexp.errors import InputError
from twinexp.evaluation.label_noise import make_training_labels
from twinexp.evaluation.protocol import Protocol
from twinexp.evaluation.splitters import (
    TRAIN_ONLY,
    GivenFolds,
    GivenHoldout,
    OrderedHoldout,
    StratifiedFolds,
    StratifiedHoldout,
    select_outer_splitter,
)


def make_dataset(*class_sizes, test_row_count=0):
    labels = np.random.default_rng(1).permutation(np.repeat(np.arange(len(class_sizes)), class_sizes))
    features = pd.DataFrame({"x": np.arange(len(labels), dtype=float)})
    classes = tuple("abcdef"[: len(class_sizes)])
    return Dataset(
        name="d",
        source="d",
        features=features,
        labels=labels,
        classes=classes,
        positive=0,
        test_row_count=test_row_count,
    )


def list_splits(data, protocol, repeat=0):
    return list(select_outer_splitter(data, protocol, repeat).split(data.features, data.labels))


def assign_folds(data, protocol, repeat=0):
    return select_outer_splitter(data, protocol, repeat).assign_folds(data.labels)


@pytest.mark.parametrize("groups", [None, np.arange(40) // 3 * 2], ids=["rows", "groups"])
@pytest.mark.parametrize(
    "splitter",
    [
        StratifiedFolds(4, seed=0),
        StratifiedFolds(20, seed=0),
        StratifiedHoldout(0.6, seed=0),
        OrderedHoldout(0.6),
        GivenHoldout(8),
        GivenFolds(np.arange(40) // 8 - 1),
    ],
    ids=lambda splitter: type(splitter).__name__,
)
def test_scikit_learn_accepts_splitter_and_no_group_is_in_both_parts(splitter, groups):
    data = make_dataset(20, 20)
    results = cross_validate(
        DummyClassifier(), data.features, data.labels, groups=groups, cv=splitter, return_indices=True
    )
    indices = results["indices"]
    assert len(indices["test"]) == splitter.get_n_splits(data.features, data.labels, groups)
    group_of_row = np.arange(40) if groups is None else groups
    for train, test in zip(indices["train"], indices["test"], strict=True):
        assert set(group_of_row[train]).isdisjoint(group_of_row[test])


def test_folds_match_scikit_learn():
    data = make_dataset(40, 23, 11)
    splits = list_splits(data, Protocol(folds=5, seed=3), repeat=2)
    expected = StratifiedKFold(5, shuffle=True, random_state=3002).split(data.features, data.labels)
    for split, (expected_train, expected_test) in zip(splits, expected, strict=True):
        assert_array_equal(split.train, expected_train)
        assert_array_equal(split.test, expected_test)


@given(st.lists(st.integers(1, 15), min_size=2, max_size=5), st.data())
def test_fold_sizes_are_even_overall_and_in_each_class(class_sizes, data):
    labels = make_dataset(*class_sizes).labels
    fold_count = data.draw(st.integers(2, len(labels)))
    fold_of_row = StratifiedFolds(fold_count, seed=0).assign_folds(labels)
    assert set(fold_of_row) == set(range(fold_count))
    for folds in [fold_of_row, *(fold_of_row[labels == code] for code in range(len(class_sizes)))]:
        assert np.ptp(np.bincount(folds, minlength=fold_count)) <= 1


def test_more_folds_than_rows_are_rejected():
    with pytest.raises(InputError, match="at least 10 rows, got 9"):
        assign_folds(make_dataset(5, 4), Protocol())


def test_stratified_holdout_matches_scikit_learn():
    data = make_dataset(70, 30)
    [split] = list_splits(data, Protocol(split="holdout", train_fraction=0.1), repeat=4)
    expected_train, _ = train_test_split(np.arange(100), train_size=10, stratify=data.labels, random_state=4)
    assert split.train.tolist() == sorted(expected_train)
    assert len(split.test) == 90


@pytest.mark.parametrize(("fraction", "train_size"), [(0.29, 29), (0.6, 60), (0.555, 55)])
def test_ordered_holdout_trains_on_the_first_rows(fraction, train_size):
    protocol = Protocol(split="holdout", train_fraction=fraction, shuffle=False)
    [split] = list_splits(make_dataset(50, 50), protocol)
    assert split.train.tolist() == list(range(train_size))
    assert split.test.tolist() == list(range(train_size, 100))


def test_test_file_is_the_only_fold():
    [split] = list_splits(make_dataset(20, 20, test_row_count=7), Protocol(), repeat=1)
    assert split.test.tolist() == list(range(33, 40))


def test_label_noise_changes_an_exact_fraction_and_differs_by_repeat():
    data = make_dataset(40, 40, 20)
    protocol = Protocol(label_noise=0.2)
    first, first_again, second = (
        make_training_labels(data, protocol, repeat, assign_folds(data, protocol, repeat))
        for repeat in (0, 0, 1)
    )
    assert (first != data.labels).sum() == (second != data.labels).sum() == 20
    assert_array_equal(first, first_again)
    assert not np.array_equal(first, second)
    assert set(first) == {0, 1, 2}


def test_label_noise_in_a_holdout_is_a_fraction_of_its_training_rows():
    data = make_dataset(50, 50)
    protocol = Protocol(split="holdout", train_fraction=0.4, label_noise=0.25)
    fold_of_row = assign_folds(data, protocol)
    is_changed = make_training_labels(data, protocol, 0, fold_of_row) != data.labels
    assert is_changed.sum() == is_changed[fold_of_row == TRAIN_ONLY].sum() == 10


def test_no_two_seeds_share_a_repeat():
    data = make_dataset(20, 20)
    partitions = {
        assign_folds(data, Protocol(seed=seed), repeat).tobytes() for seed in range(4) for repeat in range(5)
    }
    assert len(partitions) == 20
