"""SMO, checked against a reference QP solver and against KKT conditions on an independent kernel matrix."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy.spatial.distance import cdist

from twinexp.errors import SolverError
from twinexp.estimators.svm import training
from twinexp.kernels.functions import LINEAR, POLY, RBF, Kernel
from twinexp.solvers.smo import row_cache, solver
from twinexp.solvers.smo.solver import TOLERANCE


def make_overlapping_classes(row_count, feature_count=3, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(row_count) % 2
    return rng.normal(size=(row_count, feature_count)) + labels[:, None], labels


def compute_kernel_matrix(kernel, X):
    if kernel.kind == RBF:
        return np.exp(-kernel.gamma * cdist(X, X, "sqeuclidean"))
    return X @ X.T if kernel.kind == LINEAR else (kernel.gamma * X @ X.T + kernel.coef0) ** kernel.degree


def solve_binary_problem(kernel, X, labels, penalties):
    """Return the distinct points, their signed bounds and β."""
    rows = np.arange(len(X))
    trainer = training.PairwiseTrainer(X, labels, rows)
    subset = trainer.merge_duplicates(rows)
    model = trainer.train_model(kernel, subset, np.array(penalties, float))
    signed_bounds = subset.multiplicities * (np.array(penalties) * [1, -1])[model.labels]
    return trainer.points, signed_bounds, model.coefficients[0]


def assert_optimal(kernel, points, signed_bounds, beta):
    lower = np.minimum(signed_bounds, 0)
    upper = np.maximum(signed_bounds, 0)
    assert np.all((lower <= beta) & (beta <= upper))
    assert abs(beta.sum()) <= 1e-11 * upper.max()
    gradient = np.sign(signed_bounds) - compute_kernel_matrix(kernel, points) @ beta
    rounding_error = 2e-7 * np.linalg.norm(beta) if kernel.kind == RBF else 1e-5  # RBF rows are float32
    assert gradient[beta < upper].max() - gradient[beta > lower].min() <= TOLERANCE + rounding_error


@pytest.mark.parametrize("kind", [LINEAR, POLY, RBF])
@pytest.mark.parametrize("c", [0.01, 1, 1000])
def test_objective_matches_reference_qp_solver(kind, c):
    kernel = Kernel(kind, gamma=0.5, degree=2, coef0=1.0)
    points, signed_bounds, beta = solve_binary_problem(kernel, *make_overlapping_classes(70), [c, 2 * c])
    K = compute_kernel_matrix(kernel, points)
    x = cp.Variable(len(beta))
    dual = cp.Maximize(np.sign(signed_bounds) @ x - cp.quad_form(x, cp.psd_wrap(K)) / 2)
    constraints = [cp.sum(x) == 0, x >= np.minimum(signed_bounds, 0), x <= np.maximum(signed_bounds, 0)]
    expected = cp.Problem(dual, constraints).solve(solver="CLARABEL")
    assert np.abs(beta).sum() - beta @ K @ beta / 2 == pytest.approx(expected, rel=1e-5)


@given(
    kind=st.sampled_from([LINEAR, POLY, RBF]),
    row_count=st.integers(2, 400),
    feature_count=st.integers(1, 6),
    log_c=st.floats(-3, 3),
    log_gamma=st.floats(-4, 3),
    decimals=st.integers(0, 3),  # rounding creates duplicate rows, within and between classes
    seed=st.integers(0, 1000),
)
def test_solution_satisfies_kkt_conditions(kind, row_count, feature_count, log_c, log_gamma, decimals, seed):
    X, labels = make_overlapping_classes(row_count, feature_count, seed)
    kernel = Kernel(
        kind, gamma=10.0 ** (log_gamma if kind == RBF else min(log_gamma, -0.5)), degree=3, coef0=1.0
    )
    assert_optimal(kernel, *solve_binary_problem(kernel, X.round(decimals), labels, [10**log_c] * 2))


def test_unscaled_features_lose_no_precision():
    X, labels = make_overlapping_classes(200)
    kernel = Kernel(LINEAR, gamma=1.0, degree=1, coef0=0.0)
    assert_optimal(kernel, *solve_binary_problem(kernel, X * [1, 30, 500], labels, [1, 1]))


@pytest.mark.parametrize(
    ("kernel", "scales", "c"),
    [
        (
            Kernel(LINEAR, gamma=1.0, degree=1, coef0=0.0),
            [1, 30, 500],
            1000,
        ),  # pair steps alone would exceed MAX_STEPS
        (Kernel(POLY, gamma=1.0, degree=2, coef0=1.0), [1, 3, 10], 1000),
    ],
)
def test_duality_gap_closes_with_large_penalty_and_low_rank_kernel(kernel, scales, c):
    X, labels = make_overlapping_classes(600)
    points, signed_bounds, beta = solve_binary_problem(kernel, X * scales, labels, [c, c])
    assert np.all((beta * signed_bounds >= 0) & (np.abs(beta) <= c))
    assert abs(beta.sum()) <= 1e-11 * c
    outputs = compute_kernel_matrix(kernel, points) @ beta
    signs = np.sign(signed_bounds)
    offsets = (signs - outputs)[:, None]  # the best offset puts some point on its margin
    loss = c * np.maximum(1 - signs * (outputs + offsets), 0).sum(axis=1).min()
    assert np.abs(beta).sum() - beta @ outputs / 2 == pytest.approx(loss + beta @ outputs / 2, rel=1e-4)


def test_minimal_cache_gives_identical_solution(monkeypatch):
    kernel = Kernel(RBF, gamma=0.3, degree=1, coef0=0.0)
    data = make_overlapping_classes(500)
    beta = solve_binary_problem(kernel, *data, [100, 100])[2]
    monkeypatch.setattr(row_cache, "MAX_CACHE_BYTES", 1)
    assert np.array_equal(solve_binary_problem(kernel, *data, [100, 100])[2], beta)


def test_kernel_overflow_raises_solver_error():
    X, labels = make_overlapping_classes(20)
    with pytest.raises(SolverError, match="did not converge"):
        solve_binary_problem(Kernel(POLY, gamma=1.0, degree=200, coef0=1.0), X * 1e3, labels, [1, 1])


@pytest.fixture
def unlimited_steps(monkeypatch):
    """Recompile the solver without its step limit, so that only the early exits can end a failing solve."""
    monkeypatch.setattr(solver, "MAX_STEPS", 2**62)
    monkeypatch.setattr(training, "solve_dual", njit(error_model="numpy")(solver.solve_dual.py_func))
    monkeypatch.setattr(training, "solve_class_pairs", njit(training.solve_class_pairs.py_func))


def test_insufficient_precision_raises_before_step_limit(unlimited_steps):
    X, labels = make_overlapping_classes(200)
    heavy_tailed = X * np.exp(2 * np.random.default_rng(1).normal(size=(200, 1)))
    for kernel, features in [
        (
            Kernel(POLY, gamma=3000.0, degree=7, coef0=1.0),
            50 * X,
        ),  # dissimilarities overflow float32, so no step is taken
        (Kernel(POLY, gamma=100.0, degree=3, coef0=1.0), 50 * X),  # every gradient is imprecise
        (Kernel(POLY, gamma=1.0, degree=4, coef0=1.0), 10 * heavy_tailed),  # only the outliers' gradients are
    ]:
        with pytest.raises(SolverError, match="did not converge"):
            solve_binary_problem(kernel, features, labels, [1, 1])


def test_large_kernel_values_with_small_coefficients_converge():
    X, labels = make_overlapping_classes(60, feature_count=8)
    kernel = Kernel(POLY, gamma=1e4, degree=5, coef0=1.0)
    assert_optimal(kernel, *solve_binary_problem(kernel, X, labels, [1, 1]))
