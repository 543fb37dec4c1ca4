"""Particle swarm optimization, and the swarm state that its variants share."""

import numpy as np

from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search
from twinexp.optimizers.settings import Iterations, NonNegative, Population, Positive


class Swarm:
    """The positions, velocities and personal bests of the particles, with one row for each."""

    def __init__(self, search: Search, population: int, max_velocity: float) -> None:
        self.search = search
        self.max_velocity = max_velocity
        self.positions = search.random_points(population)
        self.velocities = search.rng.uniform(-max_velocity, max_velocity, self.positions.shape)
        self.best_positions = self.positions.copy()
        self.best_scores = np.full(population, -np.inf)

    def move_particles(
        self, inertia: np.ndarray | float, eta1: float, eta2: float, step_factor: np.ndarray | float = 1.0
    ) -> None:
        """Update velocities and positions. An array argument has the shape (population, 1)."""
        cognitive_draws, social_draws = self.search.rng.random((2, *self.positions.shape))
        cognitive_terms = eta1 * cognitive_draws * (self.best_positions - self.positions)
        social_terms = eta2 * social_draws * (self.search.best_point - self.positions)
        accelerations = cognitive_terms + social_terms
        self.velocities = (inertia * self.velocities + accelerations).clip(
            -self.max_velocity, self.max_velocity
        )
        self.positions = (self.positions + step_factor * self.velocities).clip(0, 1)

    def update_personal_bests(self, scores: np.ndarray) -> None:
        """Keep each current position whose entry in `scores` exceeds the particle's best score."""
        np.copyto(self.best_positions, self.positions, where=(scores > self.best_scores)[:, None])
        self.best_scores = np.maximum(self.best_scores, scores)


@optimizer("pso")
def run_pso(
    search: Search,
    population: Population = 10,
    iterations: Iterations = None,
    inertia: NonNegative = 0.6,
    eta1: NonNegative = 1.5,
    eta2: NonNegative = 1.5,
    max_velocity: Positive = 0.3,
) -> PointGenerator:
    """Particle swarm (Kennedy and Eberhart 1995), with an inertia weight.

    Parameters
    ----------
    population : int
        The number of particles.
    iterations : int, optional
        The number of moves of each particle.
    inertia : float
        The weight of the previous velocity.
    eta1, eta2 : float
        The acceleration coefficients towards the particle's best point and towards the swarm's.
    max_velocity : float
        The bound on each component of a velocity.
    """
    swarm = Swarm(search, population, max_velocity)
    scores = yield swarm.positions
    swarm.update_personal_bests(scores)
    for _ in search.rounds(iterations):
        swarm.move_particles(inertia, eta1, eta2)
        scores = yield swarm.positions
        swarm.update_personal_bests(scores)
