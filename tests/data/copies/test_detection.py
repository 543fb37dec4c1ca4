"""Copied rows are grouped, and rows that coincide by chance are not."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinexp.data.copies.detection import find_copy_groups


def encode_one_hot(values, drop_first=False):
    return pd.get_dummies(pd.DataFrame(values).astype(str), drop_first=drop_first, dtype=float)


def append_total(values):
    return np.c_[values, values.sum(axis=1)]


SPARSE_TABLES = {
    "continuous": lambda rng, size: rng.normal(size=(size, 5)),
    "one continuous": lambda rng, size: rng.normal(size=(size, 1)),
    "two continuous": lambda rng, size: rng.normal(size=(size, 2)),
    "rounded": lambda rng, size: rng.normal(size=(size, 4)).round(1),
    "two rounded": lambda rng, size: rng.normal(size=(size, 2)).round(2),
    "binary": lambda rng, size: rng.integers(2, size=(size, 20)),
    "skewed binary": lambda rng, size: rng.random((size, 60)) < 0.15,
    "ordinal": lambda rng, size: rng.integers(5, size=(size, 8)),
    "one-hot": lambda rng, size: encode_one_hot(rng.integers(4, size=(size, 10))),
    "mixed": lambda rng, size: np.c_[rng.integers(2, size=(size, 3)), rng.normal(size=size)],
}
RESAMPLERS = {
    "twice": lambda rng, size: np.tile(np.arange(size), 2),
    "ten times": lambda rng, size: np.repeat(np.arange(size), 10),
    "minority": lambda rng, size: np.r_[np.arange(size), rng.integers(size // 10, size=size)],
    "bootstrap": lambda rng, size: rng.integers(size, size=size),
    "a few": lambda rng, size: np.r_[np.arange(size), 0, 1, 2],
}
DENSE_TABLES = {
    **{
        f"{width} binary": lambda rng, size, width=width: rng.integers(2, size=(size, width))
        for width in range(3, 9)
    },
    "skewed binary": lambda rng, size: rng.random((size, 8)) < 0.15,
    "correlated binary": lambda rng, size: (rng.random((size, 8)) < 0.15) ^ (rng.random((size, 1)) < 0.5),
    "repeated columns": lambda rng, size: np.tile(rng.integers(2, size=(size, 6)), 3),
    "with a total": lambda rng, size: append_total(rng.integers(4, size=(size, 3))),
    "one-hot": lambda rng, size: encode_one_hot(rng.integers(5, size=(size, 3))),
    "dummy-coded": lambda rng, size: encode_one_hot(rng.integers(10, size=(size, 2)), drop_first=True),
    "one ordinal": lambda rng, size: rng.choice([1, 2, 5, 10, 50, 1000], size=(size, 1)),
    "age": lambda rng, size: rng.integers(18, 80, size=(size, 1)),
    "two ordinal": lambda rng, size: rng.integers(10, size=(size, 2)),
    "correlated ordinal": lambda rng, size: rng.integers(7, size=(size, 1)) + rng.integers(2, size=(size, 2)),
    "thermometer-coded": lambda rng, size: (rng.integers(6, size=(size, 2, 1)) > np.arange(5)).reshape(
        size, -1
    ),
    "correlated ratings": lambda rng, size: (
        (rng.normal(size=(size, 1)) + rng.normal(0, 0.4, (size, 5))).round().clip(-2, 2)
    ),
    "five-level grid": lambda rng, size: rng.integers(5, size=(size, 4)),
    "factorial": lambda rng, size: list(itertools.product(range(3), repeat=4)) * 3,
}


@pytest.mark.parametrize("size", [40, 400])
@pytest.mark.parametrize("resampler", RESAMPLERS)
@pytest.mark.parametrize("kind", SPARSE_TABLES)
def test_copies_share_a_code(kind, resampler, size):
    rng = np.random.default_rng(size)
    originals = pd.DataFrame(SPARSE_TABLES[kind](rng, size), dtype=float).drop_duplicates()
    indices = RESAMPLERS[resampler](rng, len(originals))
    assert find_copy_groups(originals) is None
    assert find_copy_groups(originals.iloc[indices]).tolist() == pd.factorize(indices)[0].tolist()


@pytest.mark.parametrize("size", [200, 600, 3000])
@pytest.mark.parametrize("kind", DENSE_TABLES)
def test_coinciding_rows_of_a_dense_table_are_not_copies(kind, size):
    features = pd.DataFrame(DENSE_TABLES[kind](np.random.default_rng(size), size), dtype=float)
    assert features.duplicated().any()
    assert find_copy_groups(features) is None


def test_replicating_a_partly_filled_grid_gives_copies():
    originals = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 2)).round(1)).drop_duplicates()
    codes = find_copy_groups(pd.concat([originals] * 2))
    assert np.mean(codes[: len(originals)] == codes[len(originals) :]) > 0.95


def test_missing_values_signed_zeros_and_categories_compare_equal():
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)))
    features["site"] = pd.Categorical(["a", None, "b"] * 10)
    features.loc[[1, 4], [0, 1]] = [[0.0, np.nan], [-0.0, -np.nan]]
    assert find_copy_groups(features).tolist() == [0, 1, 2, 3, 1, *range(4, 29)]


def test_modal_row_of_zero_inflated_features_is_not_a_copy():
    rng = np.random.default_rng(0)
    values = rng.exponential(size=(300, 2)) * (rng.random((300, 2)) < 0.6)
    assert find_copy_groups(pd.DataFrame(values)) is None


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(*[st.sampled_from([0.0, 1.0, 2.5, 7.0, 90.0, np.nan])] * 3), max_size=30))
def test_codes_join_only_equal_rows_in_order_of_first_appearance(rows):
    features = pd.DataFrame(rows * 2, columns=list("abc"), dtype=float)
    codes = find_copy_groups(features)
    codes = np.arange(len(features)) if codes is None else codes
    assert codes.tolist() == pd.factorize(codes)[0].tolist()
    assert (features.groupby(codes).nunique(dropna=False) == 1).all(axis=None)
