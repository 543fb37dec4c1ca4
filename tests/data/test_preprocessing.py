import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from twinexp.data.loading import load_datasets
from twinexp.data.preprocessing import Preprocessor, count_encoded_columns
from twinexp.data.spec import PreprocessSpec

SCALERS = {"minmax": MinMaxScaler, "standard": StandardScaler, "none": lambda: "passthrough"}


@given(st.integers(0, 999), st.sampled_from(list(SCALERS)), st.sampled_from(["mean", "median"]))
def test_numeric_preprocessing_matches_scikit_learn(seed, scale, impute):
    rng = np.random.default_rng(seed)
    X = rng.normal(3, 50, (40, 4))
    X[:, :2][rng.random((40, 2)) < 0.2] = np.nan
    X[-1] = np.nan
    features = pd.DataFrame(X, columns=list("abcd"))
    actual = Preprocessor.fit(features[:30], PreprocessSpec(scale=scale, impute=impute)).transform(features)
    expected = make_pipeline(SimpleImputer(strategy=impute), SCALERS[scale]()).fit(X[:30]).transform(X)
    np.testing.assert_allclose(actual, expected, atol=1e-12)
    np.testing.assert_array_equal(features, X)
    assert actual.flags.c_contiguous


@pytest.mark.parametrize("scale", ["minmax", "standard"])
def test_constant_and_empty_columns_stay_zero(scale):
    train = pd.DataFrame({"constant": [0.1, 0.1, 0.1, np.nan], "empty": np.nan})
    new = pd.DataFrame({"constant": [0.1, 1000], "empty": [np.nan, 5]})
    assert not Preprocessor.fit(train, PreprocessSpec(scale=scale)).transform(new).any()


def test_categories_come_from_training_rows_only():
    features = pd.DataFrame({"vote": [*"nyyy?", None], "site": [*"abcad", None]}, dtype="category")
    preprocessor = Preprocessor.fit(features[:4], PreprocessSpec())
    expected = [[1, 1, 0, 0], [0.75, 0, 0, 0], [0.75, 0.5, 0.25, 0.25]]  # known, unseen, missing
    assert preprocessor.transform(features[3:]).tolist() == expected
    ordinal = Preprocessor.fit(features[:4], PreprocessSpec(categorical="ordinal", scale="none"))
    assert ordinal.transform(features)[:, 1].tolist() == [0, 1, 2, 0, 0.75, 0.75]


@pytest.mark.parametrize(("name", "width"), [("votes", 16), ("german", 59), ("sonar", 60)])
def test_encoded_width_matches_count_and_dict_round_trips(name, width):
    features = load_datasets(name)[0].features
    preprocessor = Preprocessor.fit(features, PreprocessSpec())
    restored = Preprocessor.from_dict(json.loads(json.dumps(preprocessor.to_dict())))
    assert (
        count_encoded_columns(features, PreprocessSpec())
        == preprocessor.transform(features).shape[1]
        == width
    )
    np.testing.assert_array_equal(
        restored.transform(features.iloc[:, ::-1]), preprocessor.transform(features)
    )


def test_stored_keys_are_stable():
    features = pd.DataFrame({"x": [1.0, 3.0]})
    assert Preprocessor.fit(features, PreprocessSpec()).to_dict() == {
        "columns": ["x"],
        "categories": {},
        "onehot": True,
        "fill": [2.0],
        "offset": [1.0],
        "factor": [0.5],
    }
