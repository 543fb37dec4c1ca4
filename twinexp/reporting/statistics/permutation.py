"""Permutation null distributions of rank statistics: exact for small tables, otherwise sampled.

Ranks are doubled throughout, so that the average rank of tied values is an integer.
"""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

_SEED = 0  # fixed, so that a report is reproducible
_RESAMPLE_COUNT = 9_999  # with the observed value, p is a multiple of 1e-4
# Sampling time is proportional to cells × resamples, so large tables get fewer resamples.
_LARGE_TABLE_RESAMPLE_COUNT = 999
_LARGE_TABLE_CELL_COUNT = 10_000
# Bounds on the time and memory of exact enumeration. Beyond them the distribution is sampled.
_MAX_EXACT_METHOD_COUNT = 8
_MAX_EXACT_TRANSITION_COUNT = 500_000
_MAX_EXACT_SIGN_COUNT = 200

type RankRows = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class NullDistribution:
    values: np.ndarray
    probabilities: np.ndarray | None = None  # None if `values` is a random sample

    @property
    def resample_count(self) -> int | None:
        """None for an exact distribution."""
        return len(self.values) if self.probabilities is None else None

    def compute_p_value(self, observed: float) -> float:
        """Return the probability of a value of at least `observed`."""
        in_tail = self.values >= observed
        if self.probabilities is None:
            # Counting the observed value as a resample keeps the level, and p above 0.
            return (int(in_tail.sum()) + 1) / (len(self.values) + 1)
        # Rounded, so that summation error cannot move p across the level or above 1.
        return float(f"{self.probabilities[in_tail].sum():.12g}")


@dataclass(frozen=True)
class RankSumNull:
    """Distributions of two statistics of the methods' centered rank sums."""

    sum_of_squares: NullDistribution
    range: NullDistribution


def compute_rank_sum_null(centered_ranks: np.ndarray) -> RankSumNull:
    """Permute within each row of a datasets × methods array of doubled ranks with row sums of 0."""
    # A row of all ties adds nothing. Sorting makes the sample independent of the order of rows and
    # columns, and the minimum makes it independent of the direction of the ranking.
    untied_rows = centered_ranks[centered_ranks.any(axis=1)]
    rows = min(tuple(sorted(map(tuple, np.sort(sign * untied_rows).tolist()))) for sign in (1, -1))
    return _compute_cached_null(rows, centered_ranks.shape[1])


@lru_cache(maxsize=16)  # the metrics of one report often have the same ties
def _compute_cached_null(rows: RankRows, method_count: int) -> RankSumNull:
    enumeration = _enumerate_rank_sums(rows, method_count)
    probabilities = None
    if enumeration is None:
        sums = _sample_rank_sums(rows)
    else:
        sums, probabilities = enumeration
    return RankSumNull(
        NullDistribution((sums**2).sum(axis=1), probabilities),
        NullDistribution(np.ptp(sums, axis=1), probabilities),
    )


def _enumerate_rank_sums(rows: RankRows, method_count: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Return every sorted vector of rank sums and its probability, or None above the work limit."""
    # Both statistics are symmetric in the methods, so sorted vectors suffice and one row can stay fixed.
    sums = np.array(rows[:1] or [(0,) * method_count], dtype=np.int64)
    probabilities = np.ones(1)
    if len(rows) > 1 and method_count > _MAX_EXACT_METHOD_COUNT:
        return None
    pending_count = sum(map(_count_permutations, rows[1:]))
    transition_count = 0
    for row in rows[1:]:
        # The number of vectors never decreases, so this is a lower bound on the total work.
        if transition_count + len(sums) * pending_count > _MAX_EXACT_TRANSITION_COUNT:
            return None
        permutations = np.array(sorted(set(itertools.permutations(row))))
        pending_count -= len(permutations)
        transition_count += len(sums) * len(permutations)
        candidates = np.sort((sums[:, None] + permutations).reshape(-1, method_count))
        weights = np.repeat(probabilities / len(permutations), len(permutations))
        sums, probabilities = _merge_duplicates(candidates, weights)
    return sums, probabilities


def _count_permutations(row: tuple[int, ...]) -> int:
    return math.factorial(len(row)) // math.prod(map(math.factorial, Counter(row).values()))


def _merge_duplicates(vectors: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows of `vectors`, and the total weight of each."""
    # Integer keys sort much faster than rows do. The zero row sum determines the last column.
    bound = int(np.abs(vectors).max())
    digits = vectors[:, :-1].T + bound
    keys = np.ravel_multi_index(tuple(digits), (2 * bound + 1,) * len(digits))
    distinct_keys, inverse = np.unique(keys, return_inverse=True)
    indices = np.empty(len(distinct_keys), dtype=np.intp)
    indices[inverse] = np.arange(len(keys))
    return vectors[indices], np.bincount(inverse, weights)


def _sample_rank_sums(rows: RankRows) -> np.ndarray:
    is_large = len(rows) * len(rows[0]) > _LARGE_TABLE_CELL_COUNT
    resample_count = _LARGE_TABLE_RESAMPLE_COUNT if is_large else _RESAMPLE_COUNT
    rng = np.random.default_rng(_SEED)
    sums = np.tile(rows[0], (resample_count, 1))
    permuted = np.empty_like(sums)
    for row in rows[1:]:
        permuted[:] = row
        sums += rng.permuted(permuted, axis=1, out=permuted)
    return sums


def compute_sign_flip_null(doubled_ranks: np.ndarray) -> NullDistribution:
    """Return the distribution of the absolute sum of `doubled_ranks` under random signs."""
    ranks = np.sort(doubled_ranks)
    total = int(ranks.sum())
    if len(ranks) > _MAX_EXACT_SIGN_COUNT:
        is_positive = np.random.default_rng(_SEED).integers(2, size=(_RESAMPLE_COUNT, len(ranks)), dtype=bool)
        return NullDistribution(np.abs(2 * np.einsum("ij,j", is_positive, ranks) - total))
    # scipy is exact with ties only by enumeration, which takes seconds at 13 datasets.
    counts = np.zeros(total + 1)  # of sign vectors, by the sum of their positive ranks
    counts[0] = 1
    for rank, partial_sum in zip(ranks, ranks.cumsum(), strict=True):
        counts[rank : partial_sum + 1] += counts[: partial_sum + 1 - rank]
    return NullDistribution(np.abs(2 * np.arange(total + 1) - total), counts / counts.sum())
