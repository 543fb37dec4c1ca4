"""Conversion of dense row weights to sparse form."""

import numpy as np

from twinexp.linalg.jit import jit_internal_allocating
from twinexp.linalg.vector import Array


@jit_internal_allocating
def find_weighted_rows(weights: Array) -> tuple[Array, Array]:
    """Return the indices of the rows with a positive weight, and those weights."""
    rows = np.empty(len(weights), np.intp)
    positive_weights = np.empty(len(weights))
    count = 0
    for row in range(len(weights)):
        rows[count] = row
        positive_weights[count] = weights[row]
        count += weights[row] > 0
    return rows[:count], positive_weights[:count]
