"""Quantum-behaved particle swarm optimization."""

import numpy as np

from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search
from twinexp.optimizers.settings import Iterations, NonNegative, Population


@optimizer("qpso")
def run_qpso(
    search: Search,
    population: Population = 10,
    iterations: Iterations = None,
    beta_start: NonNegative = 1.0,
    beta_end: NonNegative = 0.5,
) -> PointGenerator:
    """Quantum-behaved particle swarm (Sun et al. 2004).

    Parameters
    ----------
    population : int
        The number of particles.
    iterations : int, optional
        The number of moves of each particle.
    beta_start, beta_end : float
        The contraction-expansion coefficient, which is interpolated linearly during the search.
    """
    rng = search.rng
    positions = search.random_points(population)
    best_positions = positions.copy()
    best_scores = yield positions
    for progress in search.rounds(iterations):
        beta = beta_start + (beta_end - beta_start) * progress
        attractors = best_positions + rng.random(positions.shape) * (search.best_point - best_positions)
        scales = beta * np.abs(best_positions.mean(axis=0) - positions)
        # A Laplace variate has the distribution of the published ±ln(1/U).
        positions = (attractors + scales * rng.laplace(size=positions.shape)).clip(0, 1)

        scores = yield positions
        is_improved = scores > best_scores
        best_positions[is_improved] = positions[is_improved]
        best_scores[is_improved] = scores[is_improved]
