"""The inner loop of SMO, with second-order working set selection (Fan, Chen and Lin, 2005).

A step increases the variable i that has the largest gradient, and decreases by the same amount the variable j
that maximises the gain (gᵢ − gⱼ)² / Hᵢⱼ. Both searches are float32 loops that the compiler vectorises.
"""

import numpy as np

from twinexp.linalg.jit import jit_inline, jit_internal_ordered
from twinexp.linalg.vector import Array
from twinexp.solvers.smo.active_variables import (
    UNBLOCKED,
    ActiveVariables,
    find_gradient_extremes,
    get_barrier,
)
from twinexp.solvers.smo.problem import (
    PADDING_MULTIPLE,
    DualProblem,
    get_lower_bound,
    get_upper_bound,
    load_full_row,
)
from twinexp.solvers.smo.row_cache import (
    allocate_row,
    gather_sorted_entries,
    get_cached_row,
    reserve_capacity,
)

# Replaces the zero curvature between coincident points, as τ does in libsvm.
_MIN_DISSIMILARITY = np.float32(1e-12)


@jit_internal_ordered.with_options(fastmath={"contract"})
def take_pair_steps(
    problem: DualProblem, active: ActiveVariables, beta: Array, tolerance: float, max_steps: int
) -> int:
    """Step until the active variables' KKT violation is within `tolerance`, and return the step count."""
    indices, gradient, increase_barrier, decrease_barrier = active
    size = len(indices)
    signed_bounds = problem.signed_bounds
    int32_range = problem.int32_range
    cache = problem.row_cache if size == len(signed_bounds) else problem.active_row_cache
    index_mask = PADDING_MULTIPLE - 1
    while index_mask < size - 1:
        index_mask = 2 * index_mask + 1
    i = find_gradient_extremes(active)[0]
    for step_count in range(max_steps):
        reserve_capacity(cache, 2 * size)  # so that loading row j cannot evict row i
        if cache.offsets[i] < 0:
            _cache_active_row(problem, indices, i)
        row_i = get_cached_row(cache, i, size)
        max_gradient = gradient[i]
        best_key = np.int32(0)
        violation_bits = np.int32(0)
        for k in range(size):
            slope = max_gradient - (gradient[k] + decrease_barrier[k])
            violation_bits = max(violation_bits, _bitcast_to_int32(slope))
            gain = slope * abs(slope) / max(np.float32(row_i[k]), _MIN_DISSIMILARITY)
            best_key = max(best_key, _pack_argmax_key(gain, int32_range[k], index_mask))
        if violation_bits <= _bitcast_to_int32(np.float32(tolerance)):
            return step_count
        j = int(best_key & index_mask)
        if cache.offsets[j] < 0:
            _cache_active_row(problem, indices, j)
        row_j = get_cached_row(cache, j, size)

        increasing = indices[i]
        decreasing = indices[j]
        upper_bound = get_upper_bound(signed_bounds[increasing])
        lower_bound = get_lower_bound(signed_bounds[decreasing])
        upper_slack = upper_bound - beta[increasing]
        lower_slack = beta[decreasing] - lower_bound
        newton_step = (max_gradient - gradient[j]) / (2.0 * max(row_i[j], _MIN_DISSIMILARITY))
        step = min(newton_step, upper_slack, lower_slack)
        beta[increasing] = upper_bound if step == upper_slack else beta[increasing] + step
        beta[decreasing] = lower_bound if step == lower_slack else beta[decreasing] - step
        increase_barrier[i] = get_barrier(beta[increasing] < upper_bound)
        decrease_barrier[i] = UNBLOCKED
        increase_barrier[j] = UNBLOCKED
        decrease_barrier[j] = get_barrier(beta[decreasing] > lower_bound)

        # Variable j can now increase. Shifting its gradient to zero keeps the maximum non-negative.
        step_float32 = np.float32(step)
        shift = gradient[j] + step_float32 * np.float32(row_i[j])
        best_key = np.int32(j)
        for k in range(size):
            gradient[k] = gradient[k] + step_float32 * np.float32(row_i[k] - row_j[k]) - shift
            key = _pack_argmax_key(gradient[k] - increase_barrier[k], int32_range[k], index_mask)
            best_key = max(best_key, key)
        i = int(best_key & index_mask)
    return max_steps


@jit_inline
def _bitcast_to_int32(value: np.float32) -> np.int32:
    """Return the bits of `value`. They order as non-negative floats do, and an integer maximum vectorises."""
    return np.float32(value).view(np.int32)


@jit_inline
def _pack_argmax_key(value: np.float32, index: int, index_mask: int) -> np.int32:
    """Replace the low bits of `value` with `index`, so that one maximum also gives the argmax."""
    return np.int32(_bitcast_to_int32(value) & np.int32(~index_mask) | np.int32(index))


@jit_internal_ordered
def _cache_active_row(problem: DualProblem, active_indices: Array, k: int) -> None:
    full_row = load_full_row(problem, np.int64(active_indices[k]))
    size = len(active_indices)
    if size < len(full_row):
        allocate_row(problem.active_row_cache, k, size)
        gather_sorted_entries(full_row, active_indices, get_cached_row(problem.active_row_cache, k, size))
