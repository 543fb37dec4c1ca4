"""Exact optimisation of the dual over a large working set, for when pair steps converge slowly.

The other variables stay fixed. An augmented Lagrangian term replaces Σβ = 0, with the current offset as its
multiplier, which leaves a box-constrained QP for `solvers.active_set`.
"""

import numpy as np

from twinexp.linalg.cholesky import allocate_workspace
from twinexp.linalg.jit import jit_inline, jit_internal_ordered, jit_internal_ordered_allocating
from twinexp.linalg.vector import Array
from twinexp.solvers.active_set import refine_box_qp
from twinexp.solvers.smo.active_variables import UNBLOCKED, ActiveVariables
from twinexp.solvers.smo.problem import (
    PADDING_MULTIPLE,
    DualProblem,
    can_decrease,
    can_increase,
    get_lower_bound,
    get_upper_bound,
    load_full_row,
)
from twinexp.solvers.smo.row_cache import gather_sorted_entries

# Limits the Hessian and its Cholesky factor to 8 MB each.
MAX_WORKING_SET_SIZE = 1024
# The working set has space for 1.5 times the free variables, and for this many more.
_EXTRA_WORKING_SET_SIZE = 100
# A bound variable is selected if its slope is within a threshold of violating the KKT conditions. The
# threshold decreases geometrically, at most to the solver's tolerance, until the working set is small enough.
_MAX_SLOPE_THRESHOLD = 1e3
_MIN_SLOPE_THRESHOLD = 1e-3
_SLOPE_THRESHOLD_DECAY = 0.7
# The weight of the penalty on Σβ, relative to the mean dissimilarity.
_RELATIVE_PENALTY = 1000.0
# The cost model, in units of one variable's share of a pair step: the next round restarts with all variables,
_RESTART_COST = 6
# each Hessian entry is gathered and centred,
_HESSIAN_ENTRY_COST = 15
# and each working variable takes Cholesky updates that are quadratic in the number of free variables.
_FACTOR_UPDATE_COST = 0.03


@jit_internal_ordered
def estimate_subproblem_cost(active: ActiveVariables, variable_count: int) -> float:
    """Estimate the cost of `solve_subproblem`, which is infinite if the working set would be too large."""
    free_count = 0
    for k in range(len(active.indices)):
        free_count += active.increase_barrier[k] + active.decrease_barrier[k] == UNBLOCKED
    size = min(_choose_working_set_size(free_count), variable_count)
    if size > MAX_WORKING_SET_SIZE:
        return np.inf
    restart_cost = _RESTART_COST * variable_count * variable_count
    return restart_cost + size * (_HESSIAN_ENTRY_COST * size + _FACTOR_UPDATE_COST * free_count * free_count)


@jit_internal_ordered_allocating
def solve_subproblem(problem: DualProblem, beta: Array, slopes: Array, free_count: int) -> None:
    """Move a working set of `beta` to its joint optimum. `slopes` is the gradient minus the offset."""
    target_size = min(_choose_working_set_size(free_count), MAX_WORKING_SET_SIZE)
    working_set = _select_working_set(beta, problem.signed_bounds, slopes, target_size)
    size = len(working_set)
    hessian = np.empty((size, size))
    x = np.empty(size)
    lower = np.empty(size)
    upper = np.empty(size)
    working_slopes = np.empty(size)
    for k, i in enumerate(working_set):
        gather_sorted_entries(load_full_row(problem, np.int64(i)), working_set, hessian[k])
        x[k] = beta[i]
        lower[k] = get_lower_bound(problem.signed_bounds[i])
        upper[k] = get_upper_bound(problem.signed_bounds[i])
        working_slopes[k] = slopes[i]
    _convert_to_penalised_hessian(hessian)
    step = np.zeros(size)
    factor = allocate_workspace(size, size + PADDING_MULTIPLE)
    if refine_box_qp(hessian, working_slopes, lower, upper, x, step, factor):
        _restore_zero_sum(x, lower, upper, step)
        for k, i in enumerate(working_set):
            beta[i] = x[k]


@jit_inline
def _choose_working_set_size(free_count: int) -> int:
    return _EXTRA_WORKING_SET_SIZE + 3 * free_count // 2


@jit_internal_ordered_allocating
def _select_working_set(beta: Array, signed_bounds: Array, slopes: Array, target_size: int) -> Array:
    """Return the indices of the free and violating variables, and of those closest to violating."""
    indices = np.empty(len(beta), np.uint32)
    count = target_size + 1
    threshold = _MAX_SLOPE_THRESHOLD
    while count > target_size and threshold > _MIN_SLOPE_THRESHOLD:
        count = 0
        for k in range(len(beta)):
            may_increase = can_increase(beta[k], signed_bounds[k]) & (slopes[k] > -threshold)
            may_decrease = can_decrease(beta[k], signed_bounds[k]) & (slopes[k] < threshold)
            indices[count] = k
            count += may_increase | may_decrease
        threshold *= _SLOPE_THRESHOLD_DECAY
    return indices[: min(count, MAX_WORKING_SET_SIZE)]


@jit_internal_ordered_allocating
def _convert_to_penalised_hessian(matrix: Array) -> None:
    """Overwrite dissimilarities with the centred kernel matrix plus a constant, which penalises Σβ."""
    size = len(matrix)
    means = np.zeros(size)
    for i in range(size):
        for j in range(size):
            means[j] += matrix[i, j] * (1 / size)
    penalty = 0.0
    for i in range(size):
        penalty += _RELATIVE_PENALTY * means[i] / size
    for i in range(size):
        for j in range(size):
            matrix[i, j] = means[i] + means[j] - matrix[i, j] + penalty


@jit_internal_ordered
def _restore_zero_sum(x: Array, lower: Array, upper: Array, step: Array) -> None:
    """Subtract the sum of `step` from `x` within the bounds, from the free variables first."""
    residual = 0.0
    for k in range(len(x)):
        residual += step[k]
    for include_bound_variables in (False, True):
        for k in range(len(x)):
            if include_bound_variables or lower[k] < x[k] < upper[k]:
                unclipped = x[k] - residual
                x[k] = min(max(unclipped, lower[k]), upper[k])
                residual = x[k] - unclipped
