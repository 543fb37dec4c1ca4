"""Test functions, for comparing optimizers without an estimator.

Each takes offsets from the optimum, of shape (m, d), and returns m values. Its minimum is 0, at offset 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twinexp.errors import InputError, format_suggestion
from twinexp.optimizers.dimensions import Range
from twinexp.optimizers.space import Objective, Points, Space

MIN_DIMENSIONS = 2  # Rosenbrock's function couples adjacent coordinates
MAX_DIMENSIONS = 1_000  # bounds the memory of a population


def compute_sphere(offsets: np.ndarray) -> np.ndarray:
    values: np.ndarray = (offsets * offsets).sum(axis=1)
    return values


def compute_rosenbrock(offsets: np.ndarray) -> np.ndarray:
    x = offsets + 1  # the standard form has its minimum at x = 1
    values: np.ndarray = (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + offsets[:, :-1] ** 2).sum(axis=1)
    return values


def compute_ackley(offsets: np.ndarray) -> np.ndarray:
    dimension_count = offsets.shape[1]
    root_mean_square = np.sqrt(compute_sphere(offsets) / dimension_count)
    mean_cosine = np.cos(2 * np.pi * offsets).sum(axis=1) / dimension_count
    # The standard form, rearranged so that rounding cannot make it negative.
    values: np.ndarray = -20 * np.expm1(-0.2 * root_mean_square) - np.e * np.expm1(mean_cosine - 1)
    return values


def compute_griewank(offsets: np.ndarray) -> np.ndarray:
    cosines = np.cos(offsets / np.sqrt(np.arange(1, offsets.shape[1] + 1)))
    values: np.ndarray = compute_sphere(offsets) / 4000 + (1 - cosines.prod(axis=1))
    return values


class BenchmarkFunction(NamedTuple):
    """A test function whose domain is [-bound, bound] in every dimension."""

    compute: Callable[[np.ndarray], np.ndarray]
    bound: float


BENCHMARK_FUNCTIONS = {
    "sphere": BenchmarkFunction(compute_sphere, bound=100.0),
    "rosenbrock": BenchmarkFunction(compute_rosenbrock, bound=30.0),
    "ackley": BenchmarkFunction(compute_ackley, bound=32.0),
    "griewank": BenchmarkFunction(compute_griewank, bound=600.0),
}


class _HypercubeSpace(Space):
    """Identical linear ranges, decoded in one operation because decoding dominates an evaluation."""

    def decode(self, points: np.ndarray) -> Points:
        low, high = self.dimensions[0].list_extremes()
        return dict(zip(self.names, low + points.T * (high - low), strict=True))


@dataclass(frozen=True)
class _NegatedFunction:
    """The objective of a test function whose minimum is moved to `optimum`."""

    function: Callable[[np.ndarray], np.ndarray]
    optimum: np.ndarray
    perfect_score: float = 0.0

    def __call__(self, points: Points) -> np.ndarray:
        return -self.function(np.array(list(points.values())).T - self.optimum)


def make_function_problem(name: str, dimensions: int) -> tuple[Space, Objective]:
    """Return the domain of the test function `name`, and an objective that is its negated value."""
    if name not in BENCHMARK_FUNCTIONS:
        raise InputError(f"Unknown test function '{name}'. {format_suggestion(name, BENCHMARK_FUNCTIONS)}")
    if not MIN_DIMENSIONS <= dimensions <= MAX_DIMENSIONS:
        raise InputError(
            f"`dimensions` of a test function must be from {MIN_DIMENSIONS} to {MAX_DIMENSIONS:,}, "
            f"got {dimensions:,}."
        )
    function, bound = BENCHMARK_FUNCTIONS[name]
    axes = np.arange(1, dimensions + 1)
    # A golden-ratio sequence keeps the optimum off the centre and the diagonal, which some searches favour.
    optimum = bound * (axes * (np.sqrt(5) - 1) / 2 % 1 - 0.5)
    space = _HypercubeSpace(tuple(Range(f"x{axis}", -bound, bound) for axis in axes))
    return space, _NegatedFunction(function, optimum)
