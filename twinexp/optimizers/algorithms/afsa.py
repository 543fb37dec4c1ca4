"""The artificial fish swarm algorithm."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search
from twinexp.optimizers.settings import Count, Iterations, NonNegative, Population, Positive, Settings
from twinexp.optimizers.space import Space

# A fish stops at its first better sample, so a turn typically uses this fraction of `tries`.
_TYPICAL_TRY_FRACTION = 0.7


@dataclass
class _FishSwarm:
    """The positions (population, d) and scores of the fish, with the settings of `run_afsa`."""

    search: Search
    positions: np.ndarray
    scores: np.ndarray
    visual: float
    step: float
    tries: int
    crowding: float

    def try_swarm_or_follow(self, index: int) -> Generator[np.ndarray, Any, str | None]:
        """Move fish `index` towards its neighbours if that raises its score. Return the behaviour or None."""
        position = self.positions[index]
        score = self.scores[index]
        neighbours = np.flatnonzero(np.linalg.norm(self.positions - position, axis=1) <= self.visual)
        neighbours = neighbours[neighbours != index]
        if not len(neighbours):
            return None

        candidates = {}
        centroid = self.positions[neighbours].mean(axis=0)
        centroid_score = yield centroid
        if self._is_better_and_uncrowded(centroid_score, score, len(neighbours)):
            candidates["swarm"] = self._step_towards(position, centroid)
        best_neighbour = neighbours[self.scores[neighbours].argmax()]
        if self._is_better_and_uncrowded(self.scores[best_neighbour], score, len(neighbours)):
            candidates["follow"] = self._step_towards(position, self.positions[best_neighbour])
        if not candidates:
            return None

        candidate_scores = yield np.array(list(candidates.values()))
        if candidate_scores.max() <= score:
            return None
        behaviour = list(candidates)[int(candidate_scores.argmax())]
        self.positions[index] = candidates[behaviour]
        self.scores[index] = candidate_scores.max()
        return behaviour

    def prey_or_move_randomly(self, index: int) -> Generator[np.ndarray, Any, str]:
        """Move fish `index` towards the first better sample, or else a random one. Return the behaviour."""
        position = self.positions[index]
        for _ in range(self.tries):
            target = self._sample_visible_point(position)
            target_score = yield target
            if target_score > self.scores[index]:
                behaviour = "prey"
                break
        else:
            target = self._sample_visible_point(position)
            behaviour = "random"
        self.positions[index] = self._step_towards(position, target)
        self.scores[index] = yield self.positions[index]
        return behaviour

    def _sample_visible_point(self, position: np.ndarray) -> np.ndarray:
        point: np.ndarray = position + self.visual * self.search.rng.uniform(-1, 1, len(position))
        return point.clip(0, 1)

    def _step_towards(self, position: np.ndarray, target: np.ndarray) -> np.ndarray:
        offset = target - position
        distance = np.linalg.norm(offset) or 1.0
        point: np.ndarray = position + self.step * self.search.rng.random() * offset / distance
        return point.clip(0, 1)

    def _is_better_and_uncrowded(self, target_score: float, score: float, neighbour_count: int) -> bool:
        if target_score <= score:
            return False
        if score < 0:  # the crowding test is a ratio, so it requires positive scores
            target_score, score = self.search.fitness([target_score, score])
        return target_score / neighbour_count > self.crowding * score


def _estimate_length(settings: Settings, space: Space) -> float:
    evaluations_per_turn = 1 + _TYPICAL_TRY_FRACTION * settings["tries"]
    return float(settings["population"] * (1 + settings["iterations"] * evaluations_per_turn))


@optimizer("afsa", length=_estimate_length)
def run_afsa(
    search: Search,
    population: Population = 4,
    iterations: Iterations = None,
    visual: Positive = 0.2,
    step: Positive = 0.2,
    tries: Count = 3,
    crowding: NonNegative = 0.618,
) -> PointGenerator:
    """Artificial fish swarm (Li, Shao and Qian 2002), with the control flow of Li and Ding 2019.

    Parameters
    ----------
    population : int
        The number of fish.
    iterations : int, optional
        The number of moves of each fish.
    visual : float
        The radius of a fish's neighbourhood.
    step : float
        The maximum length of a move.
    tries : int
        The maximum number of samples of the prey behaviour.
    crowding : float
        A fish approaches a target only if target score / neighbour count > `crowding` × its own score.
    """
    search.counts.update(swarm=0, follow=0, prey=0, random=0)
    positions = search.random_points(population)
    scores = yield positions
    swarm = _FishSwarm(search, positions, scores, visual=visual, step=step, tries=tries, crowding=crowding)
    for _ in search.rounds(iterations):
        for index in range(population):
            behaviour = yield from swarm.try_swarm_or_follow(index)
            if behaviour is None:
                behaviour = yield from swarm.prey_or_move_randomly(index)
            search.counts[behaviour] += 1
