"""A primal active-set method for box-constrained convex quadratic programs.

Problem
    minimise ½ xᵀQx + gᵀx subject to lower <= x <= upper, where the Hessian Q is positive semidefinite and
    often so ill-conditioned that first-order methods stall.

Method
    Each iteration takes a Newton step in the free variables, up to the first blocking bound. After a full
    step, the bound variables with the largest scaled KKT violations are freed. The Cholesky factor UᵀU of
    the reduced Hessian is updated as variables enter and leave the free set. A linearly dependent variable
    gets a pivot at rounding level, so that the step follows the null space of Q to the nearest bound.

Shapes
    For n variables, vectors have shape (n,). `hessian` holds both triangles of Q in its leading n × n block.
    `factor` is scratch space from `cholesky.allocate_workspace`, at least n × n rounded up to whole tiles.
"""

import numpy as np

from twinexp.linalg.cholesky import (
    apply_givens_rotation,
    factor_partially,
    pad_with_identity,
    solve_lower,
    solve_upper,
)
from twinexp.linalg.jit import jit_entry, jit_internal, jit_internal_allocating
from twinexp.linalg.vector import EPS, Array, add_rows, dot, gather_entries

# The largest KKT violation at a solution, apart from rounding error. For a plane, it is an error in a margin.
TOLERANCE = 1e-12
# Safety factor on the estimated rounding error of the gradient.
_ROUNDING_ERROR_FACTOR = 4
# A guard against cycling. A solve normally takes a few iterations per variable.
_MAX_ITERATIONS_PER_VARIABLE = 100
# Relative to the diagonal entry: below this pivot, a variable of the starting point is linearly dependent,
_DEPENDENT_PIVOT = 1e-11
# and the pivot of a variable that is freed later is raised to at least this, the level of rounding error.
_MIN_RELATIVE_PIVOT = 1e-14
# These prevent division by zero when Q has a zero row.
_MIN_ABSOLUTE_PIVOT = 1e-100
_MIN_DIAGONAL_ENTRY = 1e-300


@jit_entry
def minimise_box_qp(
    hessian: Array, gradient: Array, lower: Array, upper: Array, x: Array, factor: Array
) -> bool:
    """Move the feasible point `x` to the minimiser, and update `gradient` from g to Qx + g.

    Returns False if the iteration limit is reached or `x` is not finite.
    """
    size = len(x)
    free_indices = np.empty(size, np.intp)
    is_free = np.zeros(size, np.bool_)
    previous_x = np.zeros(size)  # the point at which `gradient` is up to date
    whitened_gradient = np.empty(size)  # U⁻ᵀ times the gradient of the free variables
    scratch = np.empty(size)
    index_scratch = np.empty(size, np.intp)
    scaled_violations = np.empty(size)
    scales = np.empty(size)
    max_curvature = 0.0
    for j in range(size):
        scales[j] = 1 / np.sqrt(max(hessian[j, j], _MIN_DIAGONAL_ENTRY))
        max_curvature = max(max_curvature, hessian[j, j])
    squared_step_sum = _update_gradient(hessian, gradient, x, previous_x, index_scratch, scratch)
    free_count = _factor_initial_free_set(hessian, lower, upper, x, factor, free_indices)
    for k in range(free_count):
        is_free[free_indices[k]] = True
        whitened_gradient[k] = gradient[free_indices[k]]
    solve_lower(factor, free_count, whitened_gradient[:free_count])

    batch_size = 1  # the number of variables to free at once, which doubles while no step is blocked
    for _ in range(_MAX_ITERATIONS_PER_VARIABLE * (size + 1)):
        free_set = free_indices[:free_count]
        blocking_index = _take_newton_step(factor, free_set, whitened_gradient, scratch, lower, upper, x)
        if blocking_index >= 0:
            is_free[free_indices[blocking_index]] = False
            _remove_free_variable(factor, free_set, whitened_gradient, blocking_index)
            free_count -= 1
            batch_size = 1
            continue
        squared_step_sum += _update_gradient(hessian, gradient, x, previous_x, index_scratch, scratch)
        tolerance = TOLERANCE + _ROUNDING_ERROR_FACTOR * EPS * max_curvature * np.sqrt(squared_step_sum)
        for j in range(size):
            should_decrease = (gradient[j] > tolerance) & (x[j] > lower[j])
            should_increase = (gradient[j] < -tolerance) & (x[j] < upper[j])
            is_violating = (should_decrease | should_increase) & ~is_free[j]
            scaled_violations[j] = abs(gradient[j]) * scales[j] if is_violating else 0.0
        for freed_count in range(batch_size):
            entering = _find_argmax(scaled_violations)
            if scaled_violations[entering] == 0:
                if freed_count == 0:
                    return bool(np.isfinite(squared_step_sum))
                break
            scaled_violations[entering] = 0.0
            is_free[entering] = True
            free_indices[free_count] = entering
            free_count += 1
            free_set = free_indices[:free_count]
            _append_free_variable(
                hessian[entering], gradient[entering], factor, free_set, whitened_gradient, scratch
            )
        batch_size = min(2 * batch_size, size)
    return False


@jit_entry
def refine_box_qp(
    hessian: Array, negative_gradient: Array, lower: Array, upper: Array, x: Array, step: Array, factor: Array
) -> bool:
    """Move `x` to the minimiser, given the negative gradient at `x`, and return whether it converged.

    The unknown is the step from `x`, so that a small correction keeps its relative precision. `step` holds a
    warm start on entry, and the step taken on return.
    """
    size = len(x)
    gradient = np.empty(size)
    min_step = np.empty(size)
    max_step = np.empty(size)
    for j in range(size):
        gradient[j] = -negative_gradient[j]
        min_step[j] = lower[j] - x[j]
        max_step[j] = upper[j] - x[j]
        step[j] = min(max(step[j], min_step[j]), max_step[j])
    converged = minimise_box_qp(hessian, gradient, min_step, max_step, step, factor)
    for j in range(size):
        value = min(max(x[j] + step[j], lower[j]), upper[j])
        # A variable that reaches a bound must equal it exactly.
        if step[j] == min_step[j]:
            value = lower[j]
        elif step[j] == max_step[j]:
            value = upper[j]
        x[j] = value
    return converged


@jit_internal
def _find_argmax(values: Array) -> int:
    max_index = 0
    max_value = values[0]
    for j in range(len(values)):
        if values[j] > max_value:
            max_index = j
            max_value = values[j]
    return max_index


@jit_internal
def _update_gradient(
    hessian: Array, gradient: Array, x: Array, previous_x: Array, changed_indices: Array, changes: Array
) -> float:
    """Add Q(x − previous_x) to `gradient`, copy `x` to `previous_x`, and return the step's squared norm.

    `changed_indices` and `changes` are scratch space.
    """
    changed_count = 0
    for j in range(len(x)):
        changed_indices[changed_count] = j
        changes[changed_count] = x[j] - previous_x[j]
        changed_count += x[j] != previous_x[j]
        previous_x[j] = x[j]
    add_rows(gradient, hessian, changed_indices[:changed_count], changes)
    return dot(changes[:changed_count], changes)


@jit_internal_allocating
def _factor_initial_free_set(
    hessian: Array, lower: Array, upper: Array, x: Array, factor: Array, free_indices: Array
) -> int:
    """Free a linearly independent subset of the interior variables, factor it, and return its size."""
    free_count = 0
    for j in range(len(x)):
        if lower[j] < x[j] < upper[j]:
            free_indices[free_count] = j
            free_count += 1
    while True:
        for i in range(free_count):
            gather_entries(factor[i][i:free_count], hessian[free_indices[i]], free_indices[i:])
        pad_with_identity(factor, free_count)
        if factor_partially(factor, free_count, free_count, _DEPENDENT_PIVOT) == 0:
            return free_count
        independent_count = 0
        for i in range(free_count):
            free_indices[independent_count] = free_indices[i]
            independent_count += factor[i, i] > 0
        free_count = independent_count


@jit_internal
def _take_newton_step(
    factor: Array,
    free_set: Array,
    whitened_gradient: Array,
    direction: Array,
    lower: Array,
    upper: Array,
    x: Array,
) -> int:
    """Step towards the minimiser over the free variables, and update `whitened_gradient`.

    Returns the blocking variable's index in `free_set`, or -1 after a full step. `direction` is scratch.
    """
    for k in range(len(free_set)):
        direction[k] = -whitened_gradient[k]
    solve_upper(factor, len(free_set), direction[: len(free_set)])
    step_length = 1.0
    blocking_index = -1
    blocking_bound = 0.0
    for k in range(len(free_set)):
        j = np.uintp(free_set[k])
        trial_value = x[j] + step_length * direction[k]
        if (trial_value > upper[j]) | (trial_value < lower[j]):
            blocking_bound = upper[j] if direction[k] > 0 else lower[j]
            step_length = (blocking_bound - x[j]) / direction[k]
            blocking_index = k
    for k in range(len(free_set)):
        j = np.uintp(free_set[k])
        x[j] = min(max(x[j] + step_length * direction[k], lower[j]), upper[j])
        whitened_gradient[k] *= 1 - step_length
    if blocking_index >= 0:
        x[free_set[blocking_index]] = blocking_bound
    return blocking_index


@jit_internal
def _append_free_variable(
    hessian_row: Array,
    gradient_entry: float,
    factor: Array,
    free_set: Array,
    whitened_gradient: Array,
    scratch: Array,
) -> None:
    """Extend `factor` and `whitened_gradient` to the last variable in `free_set`."""
    last = len(free_set) - 1
    column = scratch[:last]
    diagonal = hessian_row[free_set[last]]
    gather_entries(column, hessian_row, free_set)
    solve_lower(factor, last, column)
    for k in range(last):
        factor[k, last] = column[k]
    pivot = max(diagonal - dot(column, column), _MIN_RELATIVE_PIVOT * abs(diagonal), _MIN_ABSOLUTE_PIVOT)
    sqrt_pivot = np.sqrt(pivot)
    factor[last, last] = sqrt_pivot
    whitened_gradient[last] = (gradient_entry - dot(column, whitened_gradient)) / sqrt_pivot


@jit_internal
def _remove_free_variable(factor: Array, free_set: Array, whitened_gradient: Array, index: int) -> None:
    """Delete `free_set[index]` and its column of `factor`, then retriangularise by Givens rotations."""
    last = len(free_set) - 1
    for i in range(len(free_set)):
        row = factor[i][max(index, i - 1) : last + 1]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(index, last):
        free_set[i] = free_set[i + 1]
        cosine, sine = apply_givens_rotation(factor[i][i:last], factor[i + 1][i:last])
        upper_entry = whitened_gradient[i]
        lower_entry = whitened_gradient[i + 1]
        whitened_gradient[i] = cosine * upper_entry + sine * lower_entry
        whitened_gradient[i + 1] = cosine * lower_entry - sine * upper_entry
