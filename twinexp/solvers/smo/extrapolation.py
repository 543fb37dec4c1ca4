"""Acceleration of SMO by the method of parallel tangents.

With a large C the dual is ill-conditioned, and successive pair steps nearly cancel. Their sum is a better
search direction. The gradient is affine in β, so a line search along it needs no kernel row.
"""

from typing import NamedTuple

import numpy as np

from twinexp.linalg.jit import jit_internal_ordered, jit_internal_ordered_allocating
from twinexp.linalg.vector import Array
from twinexp.solvers.smo.active_variables import ActiveVariables, is_padding, update_barriers
from twinexp.solvers.smo.problem import get_lower_bound, get_upper_bound

# The step length also multiplies the rounding error of the float32 gradient.
_MAX_STEP_LENGTH = 1000.0


class Iterate(NamedTuple):
    """A float64 copy of the active variables' values and gradient."""

    beta: Array
    gradient: Array


@jit_internal_ordered_allocating
def copy_iterate(active: ActiveVariables, beta: Array) -> Iterate:
    size = len(active.indices)
    iterate = Iterate(np.empty(size), np.empty(size))
    for k in range(size):
        iterate.beta[k] = beta[active.indices[k]]
        iterate.gradient[k] = active.gradient[k]
    return iterate


@jit_internal_ordered
def extrapolate_from(earlier: Iterate, active: ActiveVariables, beta: Array, signed_bounds: Array) -> None:
    """Maximise the dual along the direction from `earlier` to `beta`, by an exact line search in the box."""
    gradient = active.gradient
    if len(earlier.beta) != len(gradient):  # the variables have been shrunk since
        return
    slope = 0.0
    curvature = 0.0
    step_length = _MAX_STEP_LENGTH
    direction_sum = 0.0
    max_component = 0.0
    max_position = 0
    for k, i in enumerate(active.indices):
        component = beta[i] - earlier.beta[k]
        if component != 0.0 and not is_padding(active, k):
            bound = get_upper_bound(signed_bounds[i]) if component > 0 else get_lower_bound(signed_bounds[i])
            step_length = min(step_length, (bound - beta[i]) / component)
            if step_length <= 0.0:
                return
            slope += component * gradient[k]
            curvature += component * (earlier.gradient[k] - gradient[k])
            direction_sum += component
            if abs(component) > max_component:
                max_component = abs(component)
                max_position = k
    if not slope > 0.0:
        return
    if curvature > 0.0:
        step_length = min(step_length, slope / curvature)
    for k, i in enumerate(active.indices):
        if not is_padding(active, k):
            component = beta[i] - earlier.beta[k]
            if k == max_position:  # cancel the rounding error in Σβ = 0, which would otherwise compound
                component -= direction_sum
            value = beta[i] + step_length * component
            beta[i] = min(max(value, get_lower_bound(signed_bounds[i])), get_upper_bound(signed_bounds[i]))
            gradient[k] += step_length * (gradient[k] - earlier.gradient[k])
            update_barriers(active, k, beta[i], signed_bounds[i])
