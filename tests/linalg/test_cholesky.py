import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numba import njit
from numpy.testing import assert_allclose

from twinexp.linalg import cholesky
from twinexp.linalg.gram import compute_fold_grams

SEEDS = st.integers(0, 2**32)
SIZES = st.integers(1, 60)


@njit
def load_workspace(matrix):
    """Return a padded workspace with NaN in every entry that must not be read."""
    size = len(matrix)
    work = cholesky.allocate_workspace(size, cholesky.round_up_to_tile(size))
    for i in range(work.shape[0]):
        for j in range(work.shape[1]):
            work[i, j] = matrix[i, j] if i <= j < size else np.nan
    cholesky.pad_with_identity(work, size)
    return work


@njit
def solve_in_place(work, x):
    cholesky.solve_factored(work, x)


def make_positive_definite(size, seed):
    root = np.random.default_rng(seed).normal(size=(size, size + 5))
    return root @ root.T


@given(size=SIZES, seed=SEEDS)
@example(size=2 * cholesky.PANEL_DEPTH + 11, seed=0)
def test_factor_and_solve_agree_with_lapack(size, seed):
    matrix = make_positive_definite(size, seed)
    x = np.cos(np.arange(size))
    work = load_workspace(matrix)
    expected = np.linalg.solve(matrix, x)
    assert cholesky.factor_partially(work, size, size, 0.0) == 0
    assert_allclose(np.triu(work[:size, :size]), np.linalg.cholesky(matrix).T, atol=1e-10)
    solve_in_place(work, x)
    assert_allclose(x, expected, atol=1e-10)


@given(tile_count=st.integers(1, 8), trailing_size=SIZES, seed=SEEDS)
@example(tile_count=40, trailing_size=30, seed=0)
def test_partial_factorisation_leaves_schur_complement(tile_count, trailing_size, seed):
    pivot_count = tile_count * cholesky.round_up_to_tile(1)
    size = pivot_count + trailing_size
    matrix = make_positive_definite(size, seed)
    off_diagonal_block = matrix[:pivot_count, pivot_count:]
    schur = matrix[pivot_count:, pivot_count:] - off_diagonal_block.T @ np.linalg.solve(
        matrix[:pivot_count, :pivot_count], off_diagonal_block
    )
    one_step_work = load_workspace(matrix)
    two_step_work = load_workspace(matrix)
    cholesky.factor_partially(one_step_work, size, pivot_count, 0.0)
    cholesky.factor_partially(two_step_work, pivot_count, pivot_count, 0.0)
    cholesky.factor_trailing_block(two_step_work, size, pivot_count)
    for work in (one_step_work, two_step_work):
        assert_allclose(np.triu(work[pivot_count:size, pivot_count:size]), np.triu(schur), atol=1e-9)


@pytest.mark.parametrize("size", [1, 8, 16, 45])
def test_workspace_rows_start_on_cache_lines(size):
    for allocate in (cholesky.allocate_workspace, cholesky.allocate_workspace.py_func):
        work = allocate(size, size)
        assert work.ctypes.data % 64 == 0
        assert work.strides[0] % 128 == 64
        assert min(work.shape) >= size


@given(size=SIZES, seed=SEEDS)
def test_dependent_rows_are_skipped(size, seed):
    rows = np.random.default_rng(seed).integers(size, size=size)
    matrix = make_positive_definite(size, seed)[np.ix_(rows, rows)]
    work = load_workspace(matrix)
    assert cholesky.factor_partially(work, size, size, 1e-11) == size - len(set(rows))
    factor = np.triu(work[:size, :size])
    assert_allclose(factor.T @ factor, matrix, atol=1e-9)


@given(
    row_count=st.integers(1, 400),
    size=SIZES,
    fold_count=st.integers(1, 6),
    is_uniform=st.booleans(),
    seed=SEEDS,
)
def test_fold_grams_match_direct_products(row_count, size, fold_count, is_uniform, seed):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(row_count, size))
    design[0] *= 1e8  # an outlier, whose rounding error must not affect the folds that exclude it
    weights = (rng.random((fold_count, row_count)) < 0.8) * rng.uniform(
        0.5, 2, (fold_count, 1 if is_uniform else row_count)
    )
    for gram, fold_weights in zip(compute_fold_grams(design, weights), weights, strict=True):
        expected = design.T * fold_weights @ design
        assert_allclose(gram, expected, atol=1e-12 * expected.max())
