"""The artificial bee colony, and the colony state that its variants share."""

from collections.abc import Generator
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search
from twinexp.optimizers.settings import MAX_POPULATION, Count, Iterations, Settings
from twinexp.optimizers.space import Space

# There is one food source for every two bees, and a move needs two sources.
ColonySize = Annotated[int, Field(ge=4, le=MAX_POPULATION)]
# Yields one point, and returns whether it improved its source.
Move = Generator[np.ndarray, Any, bool]


class Colony:
    """Food sources (points), with their scores and their counts of consecutive failed moves."""

    def __init__(self, search: Search, sources: np.ndarray, scores: np.ndarray) -> None:
        self.search = search
        self.sources = sources
        self.scores = scores
        self.failure_counts = np.zeros(len(sources), dtype=int)
        search.counts.update(scout=0)

    def try_coordinate(self, index: int, axis: int, coordinate: float) -> Move:
        """Evaluate source `index` with `coordinate` on `axis`, and keep the change if it scores higher."""
        point = self.sources[index].copy()
        point[axis] = min(max(coordinate, 0), 1)
        score = yield point
        if score <= self.scores[index]:
            self.failure_counts[index] += 1
            return False
        self.sources[index] = point
        self.scores[index] = score
        self.failure_counts[index] = 0
        return True

    def try_partner_move(self, index: int, partner_index: int, psi: float) -> Move:
        """Move a random coordinate of source `index` by `psi` times its difference from the partner's."""
        axis = int(self.search.rng.integers(self.search.dimensions))
        coordinate = self.sources[index, axis]
        difference = coordinate - self.sources[partner_index, axis]
        return self.try_coordinate(index, axis, coordinate + psi * difference)

    def sample_onlooker_indices(self) -> np.ndarray:
        """Draw a source index for each onlooker, with probability proportional to fitness."""
        fitness = self.search.fitness(self.scores)
        return self.search.rng.choice(len(fitness), size=len(fitness), p=fitness / fitness.sum())

    def run_scout_phase(self, limit: int) -> PointGenerator:
        """Replace the source with the most failed moves by a random point, if they exceed `limit`."""
        index = self.failure_counts.argmax()
        if self.failure_counts[index] > limit:
            self.sources[index] = self.search.random_points(1)[0]
            self.failure_counts[index] = 0
            self.scores[index] = yield self.sources[index]
            self.search.counts["scout"] += 1


def estimate_colony_length(settings: Settings, space: Space) -> float:
    """Return the number of evaluations without the scouts', which add at most one per iteration."""
    return float(settings["population"] // 2 * (1 + 2 * settings["iterations"]))


@optimizer("abc", length=estimate_colony_length)
def run_abc(
    search: Search, population: ColonySize = 10, iterations: Iterations = None, limit: Count = 15
) -> PointGenerator:
    """Artificial bee colony (Karaboga 2005).

    Parameters
    ----------
    population : int
        The number of bees, which is twice the number of food sources.
    iterations : int, optional
        The number of cycles of the employed, onlooker and scout phases.
    limit : int
        The number of consecutive failed moves above which a scout replaces a source.
    """
    rng = search.rng
    source_count = population // 2
    sources = search.random_points(source_count)
    scores = yield sources
    colony = Colony(search, sources, scores)

    def try_random_partner(index: int) -> Move:
        partner_index = (index + int(rng.integers(1, source_count))) % source_count
        return colony.try_partner_move(index, partner_index, rng.uniform(-1, 1))

    for _ in search.rounds(iterations):
        for index in range(source_count):
            yield from try_random_partner(index)
        for index in colony.sample_onlooker_indices():
            yield from try_random_partner(index)
        yield from colony.run_scout_phase(limit)
