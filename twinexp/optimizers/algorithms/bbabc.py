"""The bare-bones artificial bee colony."""

import numpy as np

from twinexp.optimizers.algorithms.abc import Colony, ColonySize, estimate_colony_length
from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search
from twinexp.optimizers.settings import Count, Iterations

# The step size |psi| is drawn from a normal distribution whose mean adapts, and is clipped to (0, 1].
_INITIAL_MEAN_STEP = 0.5
_STEP_DEVIATION = 0.1
_MIN_STEP = 1e-12


def sample_partner_by_rank(rng: np.random.Generator, scores: np.ndarray, excluded_index: int) -> int:
    """Draw a source index with weight (source count - rank), where the best source has rank 0."""
    weights = np.empty(len(scores))
    weights[np.argsort(-scores, kind="stable")] = np.arange(len(scores), 0, -1)
    weights[excluded_index] = 0
    return int(rng.choice(len(scores), p=weights / weights.sum()))


@optimizer("bbabc", reconstruction=True, length=estimate_colony_length)
def run_bbabc(
    search: Search, population: ColonySize = 10, iterations: Iterations = None, limit: Count = 15
) -> PointGenerator:
    """Bare-bones artificial bee colony (Gao, Chan, Huang and Liu 2015).

    The settings are those of `run_abc`.
    """
    rng = search.rng
    sources = search.random_points(population // 2)
    scores = yield sources
    colony = Colony(search, sources, scores)
    mean_step = _INITIAL_MEAN_STEP
    for _ in search.rounds(iterations):
        successful_steps = []
        for index in range(len(sources)):
            step = min(max(rng.normal(mean_step, _STEP_DEVIATION), _MIN_STEP), 1.0)
            psi = step if rng.random() < 0.5 else -step
            partner_index = sample_partner_by_rank(rng, colony.scores, index)
            has_improved = yield from colony.try_partner_move(index, partner_index, psi)
            if has_improved:
                successful_steps.append(step)

        for index in colony.sample_onlooker_indices():
            axis = int(rng.integers(search.dimensions))
            coordinate = colony.sources[index, axis]
            best_coordinate = colony.sources[colony.scores.argmax(), axis]
            candidate = rng.normal((coordinate + best_coordinate) / 2, abs(coordinate - best_coordinate))
            yield from colony.try_coordinate(index, axis, candidate)

        yield from colony.run_scout_phase(limit)
        if successful_steps:
            mean_step = float(np.mean(successful_steps))
