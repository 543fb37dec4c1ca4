"""The data and folds that both sides of a comparison get."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.datasets import make_classification
from sklearn.preprocessing import minmax_scale

from benchmarks.timing import Folds, Params
from twinexp.data.loading import load_datasets
from twinexp.data.preprocessing import Preprocessor
from twinexp.data.spec import DatasetSpec, PreprocessSpec
from twinexp.evaluation.splitters import StratifiedFolds
from twinexp.kernels.functions import compute_width_anchors

AFSA_DATASETS = ("sonar", "haberman", "heart-c", "wpbc", "heart-statlog", "votes", "ionosphere", "liver")
MAIN_MODELS = ("twsvm", "lstsvm")
KERNEL_TITLES = {"rbf": "Kernel", "linear": "Linear"}
FOLD_COUNT = 10
_MAX_INFORMATIVE_FEATURES = 10
_BALANCED_FRACTION = 0.5


@dataclass(frozen=True)
class Problem:
    name: str
    X: np.ndarray
    y: np.ndarray
    folds: Folds

    def make_typical_params(self, kernel: str, **overrides: Any) -> Params:
        """Return a model's default parameters, with gamma at 1 / the rows' mean squared distance."""
        params: Params = {"kernel": kernel}
        if kernel == "rbf":
            params["gamma"] = compute_width_anchors(self.X)["gamma"]
        return params | overrides

    def select_first_fold(self) -> Self:
        return replace(self, folds=self.folds[:1])

    def split_at(self, train_row_count: int, first_test_row: int) -> Self:
        """Return the problem with one fold, which trains on the leading rows and tests on the trailing."""
        return replace(self, folds=[(np.arange(train_row_count), np.arange(first_test_row, len(self.y)))])


def load_problem(name: str, **dataset_keys: Any) -> Problem:
    """Load and preprocess a bundled dataset."""
    (dataset,) = load_datasets(DatasetSpec(use=name, **dataset_keys))
    X = Preprocessor.fit(dataset.features, PreprocessSpec()).transform(dataset.features)
    return _make_problem(name, X, dataset.labels)


def load_problems(names: Sequence[str], quick: bool) -> list[Problem]:
    """Load small bundled datasets, or if `quick` only the first."""
    if quick:
        names = names[:1]
    return [load_problem(name) for name in names]


def generate_problem(
    row_count: int, feature_count: int, minority_fraction: float = _BALANCED_FRACTION
) -> Problem:
    X, y = make_classification(
        row_count,
        feature_count,
        n_informative=min(feature_count, _MAX_INFORMATIVE_FEATURES),
        n_redundant=0,
        weights=[1 - minority_fraction],
        random_state=0,
    )
    name = f"{row_count:,} × {feature_count:,}"
    if minority_fraction != _BALANCED_FRACTION:
        name += f", {minority_fraction:.0%} minority"
    return _make_problem(name, minmax_scale(X), y)


def _make_problem(name: str, X: np.ndarray, y: np.ndarray) -> Problem:
    return Problem(name, X, y, list(StratifiedFolds(FOLD_COUNT, seed=0).split(X, y)))
