"""The gravitational search algorithm."""

import numpy as np

from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search
from twinexp.optimizers.settings import Iterations, NonNegative, Population, Positive

EPSILON = np.finfo(float).eps  # prevents division by zero between coincident agents
MAX_BLOCK_ELEMENTS = 2**22  # limits an array of pairwise offsets to 32 MB


@optimizer("gsa")
def run_gsa(
    search: Search,
    population: Population = 10,
    iterations: Iterations = None,
    g0: Positive = 0.5,
    decay: NonNegative = 2.0,
) -> PointGenerator:
    """Gravitational search (Rashedi, Nezamabadi-pour and Saryazdi 2009).

    Parameters
    ----------
    population : int
        The number of agents.
    iterations : int, optional
        The number of moves of each agent.
    g0 : float
        The initial gravitational constant.
    decay : float
        Its exponential decay rate over the search. The published value, 20, needs hundreds of iterations.
    """
    rng = search.rng
    positions = search.random_points(population)
    velocities = np.zeros_like(positions)
    scores = yield positions
    for progress in search.rounds(iterations):
        attractor_count = round(population - (population - 1) * progress)
        attractor_indices = np.argsort(-scores, kind="stable")[:attractor_count]
        accelerations = _compute_accelerations(rng, positions, _compute_masses(scores), attractor_indices)
        gravity = g0 * np.exp(-decay * progress)
        velocities = rng.random(positions.shape) * velocities + gravity * accelerations
        positions = (positions + velocities).clip(0, 1)
        scores = yield positions


def _compute_masses(scores: np.ndarray) -> np.ndarray:
    """Return masses that sum to 1, in proportion to each score's excess over the lowest."""
    excesses = scores - scores.min()
    if not excesses.any():
        return np.full(len(scores), 1 / len(scores))
    masses: np.ndarray = excesses / excesses.sum()
    return masses


def _compute_accelerations(
    rng: np.random.Generator, positions: np.ndarray, masses: np.ndarray, attractor_indices: np.ndarray
) -> np.ndarray:
    """Return each agent's randomly weighted acceleration towards the attractors, at unit gravity."""
    block_size = max(1, MAX_BLOCK_ELEMENTS // positions.size)
    accelerations = np.zeros_like(positions)
    for start in range(0, len(attractor_indices), block_size):
        block_indices = attractor_indices[start : start + block_size]
        offsets = positions[block_indices, None] - positions  # (attractor j, agent i, dimension d)
        distances = np.sqrt(np.einsum("jid,jid->ji", offsets, offsets))
        strengths = masses[block_indices, None] / (distances + EPSILON)
        accelerations += np.einsum("jid,ji,jid->id", rng.random(offsets.shape), strengths, offsets)
    return accelerations
