"""The data of one binary C-SVM dual problem, and its box constraints."""

from typing import NamedTuple

from twinexp.kernels.functions import Kernel
from twinexp.linalg.jit import jit_inline, jitable
from twinexp.linalg.vector import Array
from twinexp.solvers.smo.dissimilarities import DistanceTable, cache_dissimilarity_row
from twinexp.solvers.smo.row_cache import Index, RowCache, get_cached_row

# The number of float32 values in a cache line and in an AVX-512 register. Padding the variables to a
# multiple of it keeps cached rows aligned, and leaves no scalar remainder loop.
PADDING_MULTIPLE = 16


class DualProblem(NamedTuple):
    """A dual with n variables. n is a multiple of PADDING_MULTIPLE, and padding variables have bound 0."""

    table: DistanceTable
    kernel: Kernel
    points: Array  # (n,) each variable's index in `table`
    signed_bounds: Array  # (n,) yᵢCᵢ
    int32_range: Array  # 0, 1, 2, ... at least to n: an int64 loop counter would halve the SIMD width
    row_cache: RowCache  # rows of H
    active_row_cache: RowCache  # rows of H, restricted to the active variables


@jitable
def compute_padded_size(size: int) -> int:
    return (size + PADDING_MULTIPLE - 1) // PADDING_MULTIPLE * PADDING_MULTIPLE


@jit_inline
def get_lower_bound(signed_bound: float) -> float:
    return min(signed_bound, 0.0)


@jit_inline
def get_upper_bound(signed_bound: float) -> float:
    return max(signed_bound, 0.0)


@jit_inline
def can_increase(beta: float, signed_bound: float) -> bool:
    return beta < get_upper_bound(signed_bound)


@jit_inline
def can_decrease(beta: float, signed_bound: float) -> bool:
    return beta > get_lower_bound(signed_bound)


@jit_inline
def load_full_row(problem: DualProblem, i: Index) -> Array:
    """Return a view of row i of H, which stays valid until another row is loaded."""
    if problem.row_cache.offsets[i] < 0:
        cache_dissimilarity_row(problem.table, problem.kernel, problem.points, problem.row_cache, i)
    return get_cached_row(problem.row_cache, i, len(problem.points))
