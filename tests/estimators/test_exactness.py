"""The solvers reach the optimum on real data, at extreme parameter values, and with many rows."""

from itertools import product

import cvxpy
import numpy as np
import osqp
import pytest
from numpy.testing import assert_allclose

from twinexp import TWSVM, SolverError
from twinexp.estimators.registry import get_classifier
from twinexp.solvers.backends import sor

from .. import oracle
from ..samples import get_coefficients, make_blobs, sample_dataset


def append_constant_columns(X, y):
    return np.column_stack([X, np.zeros(len(X)), np.full(len(X), 0.7)]), y


def duplicate_rows_in_both_classes(X, y):
    return np.vstack([X, X[:12], X[:12]]), np.concatenate([y, y[:12], 1 - y[:12]])


DATASETS = {
    "votes": lambda row_count: sample_dataset("votes", row_count),
    "haberman, repeated rows": lambda row_count: duplicate_rows_in_both_classes(
        *sample_dataset("haberman", row_count)
    ),
    "liver, constant columns": lambda row_count: append_constant_columns(*sample_dataset("liver", row_count)),
    "sonar, more features than rows": lambda row_count: sample_dataset("sonar", 40),
    "wpbc, unscaled": lambda row_count: sample_dataset("wpbc", row_count, scaled=False),
    "pima, unscaled": lambda row_count: sample_dataset("pima", row_count, scaled=False),
}
KERNELS = [{"kernel": "linear"}, {"kernel": "poly"}, *({"sigma": s} for s in (1e-3, 0.1, 0.5, 2, 10, 100))]
PENALTIES = [{"c1": 1e-3, "c2": 256}, {"c1": 256, "c2": 1e-3}, {"c1": 0.1, "c2": 4}]
RIDGES = [1e-8, 1e-6, 1e-4, 0.1, 256]


def fit_planes(name, params, X, y):
    """Yield each plane's oracle problem, coefficients and dual variables."""
    model = get_classifier(name).build_estimator(params).fit(X, y)
    duals = np.zeros((2, len(X)))
    duals[:, model.support_] = model.dual_coef_
    basis = model.basis_vectors_ if "basis" in params else None
    for label, problem in enumerate(oracle.build_problems(name, params, X, y, basis)):
        w = get_coefficients(model)[label]
        v = -w if name in oracle.PROJECTED else np.append(w, model.intercept_[label])
        yield problem, v, duals[label, y != label]


def compute_relative_excesses(name, params, X, y):
    """Yield each plane's relative objective excess over cvxpy's, or NaN if cvxpy does not converge."""
    for problem, v, _ in fit_planes(name, params, X, y):
        optimum = problem.find_minimiser(unit=abs(problem.compute_objective(v)))
        yield (
            np.nan
            if optimum is None
            else (problem.compute_objective(v) - problem.compute_objective(optimum))
            / abs(problem.compute_objective(optimum))
        )


@pytest.mark.parametrize("data", DATASETS)
def test_twsvm_reaches_cvxpy_objective(data):
    X, y = DATASETS[data](60)
    excesses = []
    for (i, kernel), (j, ridge) in product(enumerate(KERNELS), enumerate([1e-8, 1e-4, 256])):
        params = kernel | PENALTIES[(i + j) % 3] | {"ridge": ridge}
        excesses += compute_relative_excesses("twsvm", params, X, y)
        assert not any(excess > 1e-6 for excess in excesses), params
    assert np.mean(np.abs(excesses) <= 1e-6) > 0.8, (
        "cvxpy converged on too few problems to serve as a reference"
    )


@pytest.mark.parametrize("data", DATASETS)
def test_twsvm_closes_the_duality_gap(data):
    """A zero duality gap certifies optimality without a reference solver, so it applies where cvxpy fails."""
    X, y = DATASETS[data](120)
    for kernel, penalties, ridge in product(KERNELS, PENALTIES, RIDGES):
        params = kernel | penalties | {"ridge": ridge}
        for problem, v, duals in fit_planes("twsvm", params, X, y):
            assert problem.compute_dual_objective(duals) == pytest.approx(
                problem.compute_objective(v), rel=1e-6, abs=0
            ), params


@pytest.mark.parametrize(
    ("data", "name", "params"),
    [
        ("haberman, repeated rows", "twsvm", {"sigma": 10}),  # Q is numerically singular
        ("haberman, repeated rows", "pintsvm", {"sigma": 10, "tau": 0.3}),
        ("liver, constant columns", "twsvm", {"kernel": "poly"}),  # f sums terms of 1e7
        ("pima, unscaled", "twsvm", {"kernel": "poly"}),
    ],
)
def test_the_duality_gap_closes_for_any_row_order(data, name, params):
    """Row order changes the rounding, as the vector width does."""
    X, y = DATASETS[data](120)
    params = params | {"c1": 256, "c2": 256, "ridge": 1e-8}
    for seed in range(60):
        rows = np.random.default_rng(seed).permutation(len(X))[: len(X) - seed % 2 * seed]
        for problem, v, duals in fit_planes(name, params, X[rows], y[rows]):
            assert problem.compute_dual_objective(duals) == pytest.approx(
                problem.compute_objective(v), rel=1e-6, abs=0
            ), seed


@pytest.mark.parametrize("data", DATASETS)
@pytest.mark.parametrize("name", ["lstsvm", "lsptsvm"])
def test_least_squares_reaches_lapack_objective(data, name):
    X, y = DATASETS[data](60)
    for kernel, ridge in product(KERNELS, RIDGES):
        params = kernel | PENALTIES[0] | dict.fromkeys(["ridge"] if name == "lstsvm" else ["c3", "c4"], ridge)
        for problem, v, _ in fit_planes(name, params, X, y):
            root = np.sqrt(problem.settings["c"])
            targets = np.repeat([0, -root], [len(problem.R), len(problem.G)])
            optimum = np.linalg.lstsq(np.vstack([problem.R, root * problem.G]), targets, rcond=0)[0]
            assert problem.compute_objective(v) == pytest.approx(
                problem.compute_objective(optimum), rel=1e-6, abs=0
            ), params


@pytest.mark.parametrize("data", DATASETS)
def test_gepsvm_minimises_the_rayleigh_quotient(data):
    X, y = DATASETS[data](60)
    for kernel, delta in product(KERNELS, RIDGES):
        for problem, v, _ in fit_planes("gepsvm", kernel | {"delta": delta}, X, y):
            whitened = np.linalg.solve(np.linalg.qr(problem.R, mode="r").T, problem.G.T)
            assert problem.compute_objective(v) * np.linalg.norm(whitened, 2) ** 2 == pytest.approx(1), (
                kernel,
                delta,
            )


def test_pintsvm_closes_the_duality_gap_on_separable_rows():
    params = {"c1": 10, "c2": 10, "ridge": 1e-4, "tau": 0.3, "sigma": 0.1}
    for problem, v, duals in fit_planes("pintsvm", params, *sample_dataset("sonar", 60)):
        assert problem.compute_dual_objective(duals) == pytest.approx(
            problem.compute_objective(v), rel=1e-6, abs=0
        )


def make_large_dataset(kind, row_count=2500):
    rng = np.random.default_rng(0)
    if kind == "real":
        return sample_dataset("magic", row_count, scaled=False)
    if kind == "binary":  # 32 distinct rows, so hundreds lie exactly on the margin
        X = rng.integers(2, size=(row_count, 5)).astype(float)
        return X, (X[:, :3].sum(axis=1) + rng.normal(0, 0.7, row_count) > 1.5).astype(int)
    if kind == "skewed":
        X = rng.normal(size=(row_count, 4))
        return X, (X[:, 0] + rng.normal(0, 0.3, row_count) > 2.3).astype(int)
    return rng.random((row_count, 4)), rng.integers(2, size=row_count)


@pytest.mark.parametrize("kind", ["real", "binary", "skewed", "noise"])
@pytest.mark.parametrize("name", ["twsvm", "pintsvm", "ptsvm"])
def test_linear_model_reaches_cvxpy_objective_on_many_rows(kind, name):
    params = oracle.get_unequal_parameters(name) | {"kernel": "linear", "c1": 0.3, "c2": 256}
    assert_allclose(list(compute_relative_excesses(name, params, *make_large_dataset(kind))), 0, atol=1e-6)


@pytest.mark.parametrize("kind", ["real", "binary", "skewed", "noise"])
def test_reduced_kernel_closes_the_duality_gap_on_many_rows(kind):
    for penalties, ridge in product(PENALTIES, [1e-8, 1e-4, 1]):
        params = penalties | {"ridge": ridge, "basis": 40}
        for problem, v, duals in fit_planes("twsvm", params, *make_large_dataset(kind)):
            assert problem.compute_dual_objective(duals) == pytest.approx(
                problem.compute_objective(v), rel=1e-6, abs=0
            ), params


def test_large_penalty_on_noise_gives_constant_plane():
    X, y = make_large_dataset("noise")
    model = TWSVM(kernel="linear", c1=256, c2=0.01, rule="norm").fit(X, y)
    assert not model.coef_[0].any() and model.intercept_[0] == pytest.approx(-1)
    assert (model.predict(X) == 1).all()


@pytest.mark.parametrize("solver", ["sor", "osqp", "cvxpy"])
@pytest.mark.parametrize("name", [name for name in oracle.NAMES if name != "gepsvm"])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_named_solver_matches_auto(solver, name, kernel):
    X, y = make_blobs(40)
    params = oracle.get_unequal_parameters(name) | {
        "kernel": kernel,
        "class_weight": "balanced",
        "weighting": "loss",
    }
    expected = get_classifier(name).build_estimator(params).fit(X, y)
    actual = get_classifier(name).build_estimator(params | {"solver": solver}).fit(X, y)
    assert_allclose(actual.plane_distances(X), expected.plane_distances(X), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("solver", ["sor", "osqp", "cvxpy"])
@pytest.mark.parametrize(
    ("data", "scaled", "kernel"),
    [
        ("haberman", True, {"sigma": 1}),
        ("liver", True, {"sigma": 1}),
        ("wpbc", False, {"kernel": "poly", "gamma": 1e-3}),
        ("wpbc", False, {"kernel": "linear"}),
    ],
)
def test_named_solver_matches_auto_or_raises_if_ill_conditioned(solver, data, scaled, kernel, monkeypatch):
    monkeypatch.setattr(sor, "_MAX_OPERATIONS", 1e9)  # the default takes seconds to exhaust
    X, y = sample_dataset(data, 60, scaled)
    params = kernel | {"c1": 256, "c2": 256, "ridge": 1e-8}
    try:
        actual = TWSVM(solver=solver, **params).fit(X, y)
    except SolverError as error:
        assert solver in str(error).lower()
    else:
        expected = TWSVM(**params).fit(X, y)
        assert_allclose(actual.plane_distances(X), expected.plane_distances(X), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("solver", ["sor", "osqp", "cvxpy"])
def test_solver_raises_at_iteration_limit(solver, monkeypatch):
    setup = osqp.OSQP.setup
    solve = cvxpy.Problem.solve
    monkeypatch.setattr(osqp.OSQP, "setup", lambda *args, **kwargs: setup(*args, **kwargs | {"max_iter": 2}))
    monkeypatch.setattr(cvxpy.Problem, "solve", lambda *args, **kwargs: solve(*args, **kwargs, max_iter=2))
    monkeypatch.setattr(sor, "_MAX_OPERATIONS", 1000.0)
    with pytest.raises(SolverError, match=f"'{solver}' did not converge"):
        TWSVM(solver=solver).fit(*make_blobs())
