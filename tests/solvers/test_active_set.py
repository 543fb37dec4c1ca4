import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import lsq_linear

from twinexp.linalg.cholesky import allocate_workspace
from twinexp.solvers.active_set import minimise_box_qp

SEEDS = st.integers(0, 2**32)


def solve_qp(hessian, linear_term, lower, upper, start):
    x = start.copy()
    gradient = linear_term.copy()
    assert minimise_box_qp(hessian, gradient, lower, upper, x, allocate_workspace(len(x) + 8, len(x) + 8))
    assert (lower <= x).all() and (x <= upper).all()
    return x, gradient


@settings(max_examples=400)
@given(
    size=st.integers(1, 70),
    rank=st.integers(1, 80),
    decades=st.sampled_from([0, 3, 8]),
    has_duplicates=st.booleans(),
    start=st.sampled_from(["lower", "upper", "inside"]),
    seed=SEEDS,
)
def test_solution_satisfies_kkt_conditions(size, rank, decades, has_duplicates, start, seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(size, rank)) * np.logspace(0, -decades, rank)
    if has_duplicates:
        root = root[rng.integers(size // 3 + 1, size=size)] * (rng.random((size, 1)) > 0.1)
    hessian = root @ root.T
    linear_term = -np.ones(size) if rng.random() < 0.5 else rng.normal(size=size)
    upper = 10 ** rng.uniform(-3, 2) * rng.integers(0, 4, size)  # includes variables with lower == upper
    lower = -rng.choice([0, 0.4]) * upper
    starts = {"lower": lower, "upper": upper, "inside": rng.uniform(lower, upper)}
    x, gradient = solve_qp(hessian, linear_term, lower, upper, starts[start])
    assert_allclose(gradient, hessian @ x + linear_term, atol=1e-9)
    assert (gradient[x > lower] < 1e-8).all() and (gradient[x < upper] > -1e-8).all()


@given(size=st.integers(1, 40), seed=SEEDS)
def test_agrees_with_bounded_least_squares(size, seed):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=(size + 3, size))
    b = 3 * rng.normal(size=size + 3)
    lower = -rng.random(size)
    upper = rng.random(size)
    x, _ = solve_qp(a.T @ a, -a.T @ b, lower, upper, np.zeros(size))
    assert_allclose(x, lsq_linear(a, b, (lower, upper), method="bvls", tol=1e-14).x, atol=1e-8)
