import numpy as np
import pytest
from scipy.optimize import rosen

from twinexp.optimizers import functions


def test_functions_match_standard_formulas():
    z = np.random.default_rng(0).normal(0, 3, (20, 4))
    root_mean_square = np.sqrt((z**2).mean(axis=1))
    mean_cosine = np.cos(2 * np.pi * z).mean(axis=1)
    cosine_product = np.prod([np.cos(z[:, i] / (i + 1) ** 0.5) for i in range(4)], axis=0)
    assert functions.compute_sphere(z) == pytest.approx(np.linalg.norm(z, axis=1) ** 2)
    assert functions.compute_rosenbrock(z) == pytest.approx(rosen(z.T + 1))
    assert functions.compute_ackley(z) == pytest.approx(
        20 + np.e - 20 * np.exp(-0.2 * root_mean_square) - np.exp(mean_cosine)
    )
    assert functions.compute_griewank(z) == pytest.approx(1 + (z**2).sum(axis=1) / 4000 - cosine_product)


@pytest.mark.parametrize(
    ("name", "bound"), [("sphere", 100), ("rosenbrock", 30), ("ackley", 32), ("griewank", 600)]
)
def test_optimum_is_inside_domain_and_off_centre(name, bound):
    space, objective = functions.make_function_problem(name, 12)
    assert space.list_extremes()["x1"] == [-bound, bound]
    best = 0.5 + objective.optimum / (2 * bound)
    optimum_score, centre_score = objective(space.decode(np.array([best, np.full(12, 0.5)])))
    assert abs(best - 0.5).max() <= 0.25
    assert -1e-12 < optimum_score <= 0 and centre_score < -1
