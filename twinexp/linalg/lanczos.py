"""The largest eigenpair of a symmetric positive semidefinite matrix, by the Lanczos method."""

import numpy as np

from twinexp.linalg.jit import jit_entry, jit_internal_allocating
from twinexp.linalg.vector import Array, add_rows, add_scaled, dot, square

# The residual norm of a converged Ritz pair, relative to its Ritz value.
_RESIDUAL_TOLERANCE = 1e-13
# An off-diagonal entry this small, relative to the first diagonal entry, means an invariant subspace.
_BREAKDOWN_TOLERANCE = 1e-14
# A convergence check costs several iterations, so checks start here and are spaced geometrically.
_FIRST_CHECK_ITERATION = 10
# Bisection narrows the eigenvalue's interval to 2⁻⁵⁰ of its width, which is near float64 precision.
_BISECTION_STEPS = 50
# The shift is that close to the eigenvalue, so inverse iteration converges in a few steps.
_INVERSE_ITERATION_STEPS = 3
# Keeps the interval non-empty for a zero matrix.
_MIN_UPPER_BOUND = 1e-300


@jit_entry
def find_top_eigenvector(matrix: Array, size: int) -> tuple[float, Array]:
    """Return the largest eigenvalue of `matrix[:size, :size]`, and a unit eigenvector of shape (size,).

    The Krylov basis is fully reorthogonalised. Both triangles of `matrix` are read.
    """
    basis = np.empty((size, size))
    diagonal = np.empty(size)
    off_diagonal = np.empty(size)
    residual = np.empty(size)
    all_rows = np.arange(size)
    for j in range(size):
        residual[j] = 1 + np.sin(1.0 + j * j)  # deterministic, and unlikely to be orthogonal to the solution
    norm = np.sqrt(dot(residual, residual))
    basis_size = 0
    next_check = _FIRST_CHECK_ITERATION
    while True:
        for j in range(size):
            basis[basis_size, j] = residual[j] / norm
            residual[j] = 0.0
        add_rows(residual, matrix, all_rows, basis[basis_size])
        diagonal[basis_size] = dot(residual, basis[basis_size])
        basis_size += 1
        for _ in range(2):  # one Gram-Schmidt pass leaves rounding errors that grow
            for k in range(basis_size):
                add_scaled(residual, -dot(residual, basis[k]), basis[k])
        norm = np.sqrt(dot(residual, residual))
        off_diagonal[basis_size - 1] = norm
        is_invariant = basis_size == size or not norm > _BREAKDOWN_TOLERANCE * abs(diagonal[0])
        if is_invariant or basis_size == next_check:
            ritz_value, coordinates = _solve_tridiagonal_eigenproblem(
                diagonal[:basis_size], off_diagonal[:basis_size]
            )
            if is_invariant or norm * abs(coordinates[-1]) <= _RESIDUAL_TOLERANCE * ritz_value:
                ritz_vector = np.zeros(size)
                add_rows(ritz_vector, basis, all_rows[:basis_size], coordinates)
                return ritz_value, ritz_vector
            next_check += next_check // 2


@jit_internal_allocating
def _solve_tridiagonal_eigenproblem(diagonal: Array, off_diagonal: Array) -> tuple[float, Array]:
    """Return the largest eigenpair of a symmetric tridiagonal matrix T.

    Bisection finds the smallest shift for which the LDLᵀ pivots of shift·I − T are all positive. Inverse
    iteration with those pivots then gives the eigenvector.
    """
    size = len(diagonal)
    lower_bound = 0.0
    upper_bound = _MIN_UPPER_BOUND
    for k in range(size):  # twice the Gershgorin bound
        upper_bound = max(upper_bound, 2 * (abs(diagonal[k]) + off_diagonal[k] + off_diagonal[k - 1]))
    pivots = np.ones(size)
    trial_pivots = np.empty(size)
    for _ in range(_BISECTION_STEPS):
        shift = (lower_bound + upper_bound) / 2
        is_definite = True
        for k in range(size):
            shifted_entry = shift - diagonal[k]
            schur_term = square(off_diagonal[k - 1]) / trial_pivots[k - 1] if k else 0.0
            trial_pivots[k] = shifted_entry - schur_term
            is_definite &= trial_pivots[k] > 0
        if is_definite:
            upper_bound = shift
            pivots, trial_pivots = trial_pivots, pivots
        else:
            lower_bound = shift
    vector = np.ones(size)
    for _ in range(_INVERSE_ITERATION_STEPS):
        for k in range(1, size):
            vector[k] += off_diagonal[k - 1] * vector[k - 1] / pivots[k - 1]
        for k in range(size - 1, -1, -1):
            entry = vector[k]
            coupling = off_diagonal[k] * vector[k + 1] if k < size - 1 else 0.0
            vector[k] = (entry + coupling) / pivots[k]
        norm = np.sqrt(dot(vector, vector))
        for k in range(size):
            vector[k] /= norm
    return upper_bound, vector
