"""The variables that pair steps can select, and the shrinking heuristic that reduces their number."""

from typing import NamedTuple

import numpy as np

from twinexp.linalg.jit import jit_inline, jit_internal_ordered, jit_internal_ordered_allocating
from twinexp.linalg.vector import Array, allocate_aligned
from twinexp.solvers.smo.problem import can_decrease, can_increase, compute_padded_size
from twinexp.solvers.smo.row_cache import RowCache, clear_cache

# Adding or subtracting a barrier excludes a variable's gradient from a search, without a branch.
UNBLOCKED = np.float32(0)
BLOCKED = np.float32(np.inf)
# Shrinking invalidates the cached rows, so it is deferred until at most this fraction would remain.
_MAX_RETAINED_FRACTION = 0.6


class ActiveVariables(NamedTuple):
    """Packed arrays over the active variables. Padding entries are blocked in both directions."""

    indices: Array  # uint32 indices into β
    gradient: Array  # float32, shifted by a constant that keeps the free variables' entries near zero
    increase_barrier: Array  # BLOCKED at the upper bound, otherwise UNBLOCKED
    decrease_barrier: Array  # BLOCKED at the lower bound, otherwise UNBLOCKED


@jit_inline
def get_barrier(is_feasible: bool) -> np.float32:
    return UNBLOCKED if is_feasible else BLOCKED


@jit_inline
def update_barriers(active: ActiveVariables, k: int, beta: float, signed_bound: float) -> None:
    active.increase_barrier[k] = get_barrier(can_increase(beta, signed_bound))
    active.decrease_barrier[k] = get_barrier(can_decrease(beta, signed_bound))


@jit_inline
def is_padding(active: ActiveVariables, k: int) -> bool:
    return bool(min(active.increase_barrier[k], active.decrease_barrier[k]) == BLOCKED)


@jit_internal_ordered
def find_gradient_extremes(active: ActiveVariables) -> tuple[int, np.float32, np.float32]:
    """Return the gradient's argmax and max where β can increase, and its min where β can decrease."""
    _, gradient, increase_barrier, decrease_barrier = active
    max_position = 0
    max_gradient = np.float32(-np.inf)
    min_gradient = np.float32(np.inf)
    for k in range(len(gradient)):
        if gradient[k] - increase_barrier[k] > max_gradient:
            max_position = k
            max_gradient = gradient[k]
        min_gradient = min(min_gradient, gradient[k] + decrease_barrier[k])
    return max_position, max_gradient, min_gradient


@jit_internal_ordered_allocating
def allocate_active_variables(size: int) -> ActiveVariables:
    """Return `size` padding entries."""
    gradient = allocate_aligned(size, np.float32)
    increase_barrier = allocate_aligned(size, np.float32)
    decrease_barrier = allocate_aligned(size, np.float32)
    gradient[:] = np.float32(0)
    increase_barrier[:] = BLOCKED
    decrease_barrier[:] = BLOCKED
    return ActiveVariables(np.zeros(size, np.uint32), gradient, increase_barrier, decrease_barrier)


@jit_internal_ordered_allocating
def shrink_active_variables(active: ActiveVariables, active_row_cache: RowCache) -> ActiveVariables:
    """Remove the bound variables that are in no violating pair, if there are enough of them."""
    _, max_gradient, min_gradient = find_gradient_extremes(active)
    indices, gradient, increase_barrier, decrease_barrier = active
    is_retained = np.empty(len(indices), np.bool_)
    retained_count = 0
    for k in range(len(indices)):
        may_increase = gradient[k] - increase_barrier[k] >= min_gradient
        may_decrease = gradient[k] + decrease_barrier[k] <= max_gradient
        is_retained[k] = may_increase | may_decrease
        retained_count += is_retained[k]
    shrunk_size = compute_padded_size(retained_count)
    if retained_count == 0 or shrunk_size > _MAX_RETAINED_FRACTION * len(indices):
        return active
    clear_cache(active_row_cache)
    shrunk = allocate_active_variables(shrunk_size)
    position = 0
    for k in range(len(indices)):
        if is_retained[k]:
            shrunk.indices[position] = indices[k]
            shrunk.gradient[position] = gradient[k]
            shrunk.increase_barrier[position] = increase_barrier[k]
            shrunk.decrease_barrier[position] = decrease_barrier[k]
            position += 1
    return shrunk
