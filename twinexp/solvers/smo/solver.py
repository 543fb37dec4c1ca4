"""The outer loop of SMO.

Problem
    maximise yᵀβ − ½ βᵀKβ subject to Σβ = 0, with each βᵢ between 0 and its signed bound yᵢCᵢ.
    Given Σβ = 0, K can be replaced with −H, where H is the matrix of `dissimilarities`.

Method
    Each round takes float32 `pair_steps` on a shrinking set of `active_variables`, with periodic
    `extrapolation`. The gradient of all variables is then updated in float64, and only that gradient can
    satisfy the stopping test. Pair steps stall on an ill-conditioned kernel, so once they have cost as much
    as an exact `subproblem` solve, the next round is such a solve.

Shapes
    β, the gradient y + Hβ and the signed bounds have shape (n,), including padding. Rows of the n × n
    matrix H are computed on demand.
"""

from typing import NamedTuple

import numpy as np

from twinexp.linalg.jit import jit_internal_ordered, jit_internal_ordered_allocating
from twinexp.linalg.vector import EPS, Array, square
from twinexp.solvers.smo.active_variables import (
    allocate_active_variables,
    shrink_active_variables,
    update_barriers,
)
from twinexp.solvers.smo.extrapolation import copy_iterate, extrapolate_from
from twinexp.solvers.smo.pair_steps import take_pair_steps
from twinexp.solvers.smo.problem import DualProblem, can_decrease, can_increase, load_full_row
from twinexp.solvers.smo.row_cache import clear_cache
from twinexp.solvers.smo.subproblem import estimate_subproblem_cost, solve_subproblem

# The largest KKT violation at a solution, as in libsvm.
TOLERANCE = 1e-3
# A last resort: the stall and precision tests below normally end a failing solve much earlier.
MAX_STEPS = 50_000_000

# A round ends when it has reduced the violation by this factor, so that shrunk variables are checked again,
_ROUND_REDUCTION = 0.003
# or to this value, slightly under TOLERANCE so that float32 rounding seldom costs another round,
_MIN_ROUND_TOLERANCE = 0.9 * TOLERANCE
# or after this many steps per variable, which limits the drift of the float32 gradient.
_MAX_ROUND_STEPS_PER_VARIABLE = 100
# The number of steps between attempts to shrink and to extrapolate, which amortises their cost.
_SHRINK_INTERVAL = 200
# In the cost model, a pair step costs this much plus one for each active variable.
_STEP_OVERHEAD = 150
# Each subproblem solve is deferred longer than the previous one, in case they do not help.
_BACKOFF_GROWTH = 1.2

# A solve fails after this many rounds without an increase in the dual objective,
_MAX_ROUNDS_WITHOUT_PROGRESS = 1000
# or after this many consecutive rounds with too large a rounding error in all gradient entries or in any one.
_MAX_IMPRECISE_ROUNDS = 40
# These limits exceed TOLERANCE because a solve with errors near it can still converge.
_MAX_ERROR_IN_ALL_ENTRIES = 2 * TOLERANCE
_MAX_ERROR_IN_ANY_ENTRY = 500 * TOLERANCE
# Most solves end within this many rounds, and so skip the cost of estimating the rounding errors.
_UNCHECKED_ROUNDS = 10


class _Optimality(NamedTuple):
    """The KKT conditions at one point."""

    violation: float  # the largest gradient where β can increase, minus the smallest where it can decrease
    midpoint: float  # of those two gradients
    offset: float  # the multiplier of Σβ = 0
    free_count: int
    doubled_objective: float
    is_finite: bool


class _RoundResult(NamedTuple):
    step_count: int
    cumulative_cost: int
    is_stalled: bool


@jit_internal_ordered_allocating
def solve_dual(problem: DualProblem) -> tuple[Array, float]:
    """Return β and the offset b of the decision function b − Σ βᵢH(xᵢ, x). b is NaN if the solve fails."""
    size = len(problem.signed_bounds)
    beta = np.zeros(size)
    previous_beta = np.zeros(size)  # the point at which `gradient` is up to date
    gradient = np.sign(problem.signed_bounds)
    clear_cache(problem.row_cache)
    step_count = 0
    cumulative_cost = 0  # of the pair steps since the last subproblem solve
    backoff_factor = 1.0
    is_stalled = False
    round_count = 0
    best_round = 0
    best_objective = 0.0
    imprecise_round_count = 0
    while step_count < MAX_STEPS:
        round_count += 1
        optimality = _measure_optimality(beta, gradient, problem.signed_bounds)
        if not optimality.is_finite:
            break
        if optimality.violation <= TOLERANCE:
            return beta, optimality.offset
        if optimality.doubled_objective > best_objective:
            best_round = round_count
            best_objective = optimality.doubled_objective
        if round_count > _UNCHECKED_ROUNDS and _is_gradient_imprecise(problem, beta):
            imprecise_round_count += 1
        else:
            imprecise_round_count = 0
        if round_count - best_round >= _MAX_ROUNDS_WITHOUT_PROGRESS:
            break
        if imprecise_round_count >= _MAX_IMPRECISE_ROUNDS:
            break

        if is_stalled:
            solve_subproblem(problem, beta, gradient - optimality.offset, optimality.free_count)
            cumulative_cost = 0
            backoff_factor *= _BACKOFF_GROWTH
            is_stalled = False
        else:
            result = _run_round(problem, beta, gradient, optimality, cumulative_cost, backoff_factor)
            step_count += result.step_count
            cumulative_cost = result.cumulative_cost
            is_stalled = result.is_stalled
        _update_gradient(problem, beta, previous_beta, gradient)
    return beta, np.nan


@jit_internal_ordered
def _measure_optimality(beta: Array, gradient: Array, signed_bounds: Array) -> _Optimality:
    max_gradient = -np.inf
    min_gradient = np.inf
    free_gradient_sum = 0.0
    free_count = 0
    doubled_objective = 0.0
    is_finite = True
    for k in range(len(beta)):
        is_finite &= abs(gradient[k]) < np.inf
        is_below_upper = can_increase(beta[k], signed_bounds[k])
        is_above_lower = can_decrease(beta[k], signed_bounds[k])
        max_gradient = max(max_gradient, gradient[k] if is_below_upper else -np.inf)
        min_gradient = min(min_gradient, gradient[k] if is_above_lower else np.inf)
        is_free = is_below_upper & is_above_lower
        free_gradient_sum += gradient[k] if is_free else 0.0
        free_count += is_free
        doubled_objective += abs(beta[k]) + beta[k] * gradient[k]
    midpoint = 0.5 * (max_gradient + min_gradient)
    offset = free_gradient_sum / free_count if free_count else midpoint
    return _Optimality(
        max_gradient - min_gradient, midpoint, offset, free_count, doubled_objective, is_finite
    )


@jit_internal_ordered_allocating
def _run_round(
    problem: DualProblem,
    beta: Array,
    gradient: Array,
    optimality: _Optimality,
    cumulative_cost: int,
    backoff_factor: float,
) -> _RoundResult:
    """Update `beta` by pair steps, starting with all variables active. `gradient` is not updated."""
    size = len(beta)
    active = allocate_active_variables(size)
    for k in range(size):
        active.indices[k] = k
        active.gradient[k] = gradient[k] - optimality.midpoint
        update_barriers(active, k, beta[k], problem.signed_bounds[k])
    tolerance = max(_MIN_ROUND_TOLERANCE, _ROUND_REDUCTION * optimality.violation)
    step_count = 0
    last_iterate = copy_iterate(active, beta)
    for _ in range(_MAX_ROUND_STEPS_PER_VARIABLE * size // _SHRINK_INTERVAL):
        active = shrink_active_variables(active, problem.active_row_cache)
        second_last_iterate = last_iterate
        last_iterate = copy_iterate(active, beta)
        steps_taken = take_pair_steps(problem, active, beta, tolerance, _SHRINK_INTERVAL)
        step_count += steps_taken + 1  # so that a round without steps also counts towards MAX_STEPS
        cumulative_cost += steps_taken * (len(active.indices) + _STEP_OVERHEAD)
        if steps_taken < _SHRINK_INTERVAL:
            break
        if cumulative_cost > backoff_factor * estimate_subproblem_cost(active, size):
            return _RoundResult(step_count, cumulative_cost, is_stalled=True)
        extrapolate_from(last_iterate, active, beta, problem.signed_bounds)
        extrapolate_from(second_last_iterate, active, beta, problem.signed_bounds)
    return _RoundResult(step_count, cumulative_cost, is_stalled=False)


@jit_internal_ordered.with_options(fastmath={"contract"})
def _update_gradient(problem: DualProblem, beta: Array, previous_beta: Array, gradient: Array) -> None:
    """Add H(β − previous_beta) to `gradient`, and copy `beta` to `previous_beta`."""
    for i in range(len(beta)):
        change = beta[i] - previous_beta[i]
        if change != 0.0:
            row = load_full_row(problem, i)
            for k in range(len(gradient)):
                gradient[k] += change * row[k]
            previous_beta[i] = beta[i]


@jit_internal_ordered_allocating
def _is_gradient_imprecise(problem: DualProblem, beta: Array) -> bool:
    """Test the rounding error of each gradient entry k, estimated from the norm of its terms βᵢHᵢₖ."""
    squared_norms = np.zeros(len(beta))
    for i in range(len(beta)):
        if beta[i] != 0.0:
            row = load_full_row(problem, i)
            for k in range(len(squared_norms)):
                squared_norms[k] += square(beta[i] * row[k])
    min_squared_norm = np.inf
    max_squared_norm = 0.0
    for squared_norm in squared_norms:
        min_squared_norm = min(min_squared_norm, squared_norm)
        max_squared_norm = max(max_squared_norm, squared_norm)
    min_error: float = EPS * np.sqrt(min_squared_norm)
    max_error: float = EPS * np.sqrt(max_squared_norm)
    return min_error > _MAX_ERROR_IN_ALL_ENTRIES or max_error > _MAX_ERROR_IN_ANY_ENTRY
