"""Splitters with scikit-learn's interface, and their selection from the protocol.

`y` holds class codes from 0. `groups` holds a non-negative integer per row, or is None. No split has
rows of one group in both its training part and its test part. `X` is ignored.

scikit-learn is imported inside the methods, so that reading a run's results does not load it.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from twinexp.data.dataset import Dataset
from twinexp.errors import InputError
from twinexp.evaluation.protocol import Protocol

TRAIN_ONLY = -1  # the fold index of a row that is never tested
_ROW_COUNT_DECIMALS = 6  # 0.29 * 100 is 28.999... in floating point, and must give 29 rows


class Split(NamedTuple):
    """Row indices of a training part and a test part, each in ascending order."""

    train: np.ndarray
    test: np.ndarray


class Splitter(ABC):
    """A cross-validation splitter, which scikit-learn also accepts as `cv`."""

    @abstractmethod
    def split(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Iterator[Split]:
        """Generate the splits.

        Parameters
        ----------
        X : object
            Ignored.
        y : ndarray of shape (rows,)
            Class codes.
        groups : ndarray of shape (rows,), optional
            Group codes.

        Yields
        ------
        Split

        Raises
        ------
        InputError
            If the rows cannot be split in this way.
        """

    def get_n_splits(self, X: Any = None, y: Any = None, groups: np.ndarray | None = None) -> int:
        """Return the number of splits that `split` yields for the same arguments."""
        return 1


class PartitionSplitter(Splitter):
    """A splitter that tests each row at most once. A subclass implements `assign_folds`."""

    @abstractmethod
    def assign_folds(self, y: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        """Assign each row to a test fold.

        Parameters
        ----------
        y, groups : ndarray
            As for `split`.

        Returns
        -------
        ndarray of shape (rows,)
            Fold indices from 0, or `TRAIN_ONLY`.
        """

    @abstractmethod
    def estimate_train_size(self, y: np.ndarray, groups: np.ndarray | None = None) -> int:
        """Return the approximate row count of the largest training part, without splitting."""

    def split(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Iterator[Split]:
        fold_of_row = self.assign_folds(y, groups)
        for fold in range(fold_of_row.max() + 1):
            yield select_split(fold_of_row, fold, groups)


@dataclass(frozen=True)
class StratifiedFolds(PartitionSplitter):
    """Shuffled, stratified k-fold. With fewer groups than `fold_count`, each group is one fold."""

    fold_count: int
    seed: int

    def get_n_splits(self, X: Any = None, y: Any = None, groups: np.ndarray | None = None) -> int:
        if groups is None:
            return self.fold_count
        return min(self.fold_count, int(np.count_nonzero(np.bincount(groups))))

    def estimate_train_size(self, y: np.ndarray, groups: np.ndarray | None = None) -> int:
        return len(y) - len(y) // self.get_n_splits(groups=groups)

    def assign_folds(self, y: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        if self.fold_count > len(y):
            raise InputError(f"{self.fold_count} folds need at least {self.fold_count} rows, got {len(y)}.")
        if groups is None:
            return self._assign_stratified(y, self.fold_count)
        # StratifiedGroupKFold takes minutes on many groups, and ignores the seed if their sizes differ.
        group_of_row = _renumber_groups(groups)
        strata = _assign_strata(y, group_of_row)
        if len(strata) < 2:
            raise InputError(f"cross-validation needs at least 2 groups, got {len(strata)}.")
        return self._assign_stratified(strata, min(self.fold_count, len(strata))).take(group_of_row)

    def _assign_stratified(self, strata: np.ndarray, fold_count: int) -> np.ndarray:
        from sklearn.model_selection import StratifiedKFold

        folds = np.empty(len(strata), dtype=np.int64)
        if fold_count > np.bincount(strata).max():
            # StratifiedKFold rejects this case, which includes leave-one-out. Assign round-robin by class.
            shuffled = np.random.default_rng(self.seed).permutation(len(strata))
            sorted_by_class = shuffled[np.argsort(strata[shuffled], kind="stable")]
            folds[sorted_by_class] = np.arange(len(strata)) % fold_count
            return folds
        splitter = StratifiedKFold(fold_count, shuffle=True, random_state=self.seed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")  # such folds are pooled
            for fold, (_, test) in enumerate(splitter.split(strata, strata)):
                folds[test] = fold
        return folds


@dataclass(frozen=True)
class _Holdout(PartitionSplitter):
    train_fraction: float

    def estimate_train_size(self, y: np.ndarray, groups: np.ndarray | None = None) -> int:
        return round(len(y) * self.train_fraction)

    def _count_training_units(self, total: int, unit: str) -> int:
        count = int(round(self.train_fraction * total, _ROW_COUNT_DECIMALS))
        if not 0 < count < total:
            raise InputError(f"train_fraction {self.train_fraction} of {total} {unit} leaves a part empty.")
        return count


@dataclass(frozen=True)
class StratifiedHoldout(_Holdout):
    """One shuffled, stratified split. `train_fraction` is of the groups if there are any."""

    seed: int

    def assign_folds(self, y: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        if groups is None:
            return self._assign_stratified(y, "rows")
        group_of_row = _renumber_groups(groups)
        return self._assign_stratified(_assign_strata(y, group_of_row), "groups").take(group_of_row)

    def _assign_stratified(self, strata: np.ndarray, unit: str) -> np.ndarray:
        from sklearn.model_selection import StratifiedShuffleSplit

        train_size = self._count_training_units(len(strata), unit)
        splitter = StratifiedShuffleSplit(1, train_size=train_size, random_state=self.seed)
        try:
            train, _ = next(splitter.split(strata, strata))
        except ValueError as error:
            raise InputError(f"No stratified holdout is possible. {error}") from error
        folds = np.zeros(len(strata), dtype=np.int64)
        folds[train] = TRAIN_ONLY
        return folds


@dataclass(frozen=True)
class OrderedHoldout(_Holdout):
    """One split that trains on the first rows, or on the whole groups with the lowest codes."""

    def assign_folds(self, y: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        if groups is None:
            groups = np.arange(len(y))
        is_training_group = np.bincount(groups).cumsum() <= self._count_training_units(len(y), "rows")
        return np.where(is_training_group, TRAIN_ONLY, 0)[groups]


@dataclass(frozen=True)
class GivenHoldout(PartitionSplitter):
    """One split that tests the last `test_row_count` rows, which come from a dataset's `test` file."""

    test_row_count: int

    def estimate_train_size(self, y: np.ndarray, groups: np.ndarray | None = None) -> int:
        return len(y) - self.test_row_count

    def assign_folds(self, y: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        return np.where(np.arange(len(y)) < len(y) - self.test_row_count, TRAIN_ONLY, 0)


@dataclass(frozen=True, eq=False)
class GivenFolds(PartitionSplitter):
    """The folds of a `protocol.splits` file. Unlike PredefinedSplit, this takes `groups` into account."""

    fold_of_row: np.ndarray

    def get_n_splits(self, X: Any = None, y: Any = None, groups: np.ndarray | None = None) -> int:
        return int(self.fold_of_row.max()) + 1

    def estimate_train_size(self, y: np.ndarray, groups: np.ndarray | None = None) -> int:
        fold_sizes = np.bincount(self.fold_of_row[self.fold_of_row != TRAIN_ONLY])
        return len(y) - int(fold_sizes.min())

    def assign_folds(self, y: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        return self.fold_of_row


class Resubstitution(Splitter):
    """One split that trains and tests on all rows, for `tuning: train`. It alone ignores `groups`."""

    def split(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Iterator[Split]:
        yield Split(np.arange(len(y)), np.arange(len(y)))


def select_outer_splitter(
    data: Dataset, protocol: Protocol, repeat: int, given_folds: np.ndarray | None = None
) -> PartitionSplitter:
    """Return the splitter of the reported folds. `given_folds` has the shape (repeats, rows)."""
    if given_folds is not None:
        return GivenFolds(given_folds[repeat])
    if data.test_row_count:
        return GivenHoldout(data.test_row_count)
    if protocol.split == "cv":
        return StratifiedFolds(protocol.folds, protocol.derive_seed(repeat))
    if protocol.shuffle:
        return StratifiedHoldout(protocol.train_fraction, protocol.derive_seed(repeat))
    return OrderedHoldout(protocol.train_fraction)


def select_inner_splitter(protocol: Protocol, repeat: int) -> Splitter:
    """Return the splitter that a search applies to a training part."""
    if protocol.tuning == "train":
        return Resubstitution()
    return StratifiedFolds(protocol.inner_folds, protocol.derive_seed(repeat))


def select_split(fold_of_row: np.ndarray, fold: int, groups: np.ndarray | None = None) -> Split:
    """Return one fold's split. If the fold divides a group, its other rows are excluded from training."""
    is_test = fold_of_row == fold
    is_held_out = is_test if groups is None else np.isin(groups, groups[is_test])
    return Split(np.flatnonzero(~is_held_out), np.flatnonzero(is_test))


def _renumber_groups(groups: np.ndarray) -> np.ndarray:
    """Return consecutive group codes, in the same order. A training part has only some of the codes."""
    new_codes: np.ndarray = (np.bincount(groups) > 0).cumsum() - 1
    return new_codes.take(groups)


def _assign_strata(y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return, for each group, the class of which it holds the largest fraction. This spreads rare classes."""
    class_count = y.max() + 1
    pairs, row_counts = np.unique(groups * class_count + y, return_counts=True)
    pair_groups, pair_classes = np.divmod(pairs, class_count)
    class_fractions = row_counts / np.bincount(y)[pair_classes]
    order = np.lexsort((-class_fractions, pair_groups))
    first_pair_of_group = np.unique(pair_groups[order], return_index=True)[1]
    strata: np.ndarray = pair_classes[order][first_pair_of_group]
    return strata
