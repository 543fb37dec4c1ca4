"""Improved particle swarm optimization."""

import numpy as np

from twinexp.optimizers.algorithms.pso import Swarm
from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search
from twinexp.optimizers.settings import Fraction, Iterations, NonNegative, Population, Positive

# The perturbed inertia weight stays within the customary interval [0.4, 0.9].
_MIN_INERTIA = 0.4
_INERTIA_SPAN = 0.5


def compute_relative_difference(first: np.ndarray | float, second: np.ndarray) -> np.ndarray:
    """Return (first - second) / (|first| + |second|), and 0 where both are 0."""
    magnitudes = np.abs(first) + np.abs(second)
    magnitudes[magnitudes == 0] = 1
    differences: np.ndarray = (first - second) / magnitudes
    return differences


@optimizer("ipso", reconstruction=True)
def run_ipso(
    search: Search,
    population: Population = 10,
    iterations: Iterations = None,
    perturbation: bool = True,
    feedback: bool = True,
    inertia: NonNegative = 0.8,
    eta1: NonNegative = 1.5,
    eta2: NonNegative = 1.5,
    max_velocity: Positive = 0.3,
    mu: Fraction = 0.5,
) -> PointGenerator:
    """Particle swarm with decaying perturbation and gain feedback (Gu and Wang).

    Parameters
    ----------
    population, iterations, eta1, eta2, max_velocity
        As in `run_pso`.
    perturbation : bool
        Whether each particle draws its inertia weight, from an interval that shrinks during the search.
    feedback : bool
        Whether a particle's last three score gains lengthen its step.
    inertia : float
        The inertia weight if `perturbation` is false.
    mu : float
        The discount factor of earlier gains.
    """
    gain_weights = np.array([1, mu, mu**2]) / (1 + mu + mu**2)
    recent_gains = np.zeros((len(gain_weights), population))  # the latest first
    inertia_weights: np.ndarray | float = inertia
    swarm = Swarm(search, population, max_velocity)
    scores = yield swarm.positions
    swarm.update_personal_bests(scores)
    for progress in search.rounds(iterations):
        if perturbation:
            score_gaps = compute_relative_difference(search.best_score, swarm.best_scores)
            perturbations = (1 - progress) * search.rng.random(population) * (1 - score_gaps)
            inertia_weights = _MIN_INERTIA + _INERTIA_SPAN * perturbations[:, None]
        step_factors = 1 + (gain_weights @ recent_gains)[:, None]
        swarm.move_particles(inertia_weights, eta1, eta2, step_factors)

        scores = yield swarm.positions
        if feedback:
            recent_gains[1:] = recent_gains[:-1]
            recent_gains[0] = np.maximum(0, compute_relative_difference(scores, swarm.best_scores))
        swarm.update_personal_bests(scores)
