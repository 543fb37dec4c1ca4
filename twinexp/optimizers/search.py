"""The interface between the driver and an optimizer: the search state and the generator protocol."""

from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twinexp.optimizers.space import Space

MAX_EVALUATIONS = 2_000_000  # of one search; bounds the memory of its history
# Sent to an optimizer in place of NaN. It is finite, so that sums and ratios of scores are too.
FAILED_SCORE = -1e100

# Yields points (m, d) and receives their scores (m,), or yields one point (d,) and receives a float.
# It may return an evaluated (point, score), which then replaces the best point as the result.
PointGenerator = Generator[np.ndarray, Any, Any]


@dataclass
class Search:
    """The state of one search, which is the first argument of an optimizer.

    An optimizer may add to `counts` and draw from `rng`. The driver updates the other attributes.

    Attributes
    ----------
    space : Space
        The searched parameters.
    rng : numpy.random.Generator
        The only source of randomness to use, so that a seed determines the result.
    budget : int or None
        The number of evaluations at which the driver stops the optimizer, or None if the optimizer
        terminates by itself.
    perfect_score : float
        The upper bound of the objective: 1 for accuracy, and 0 for a test function.
    nested : bool
        Whether the result is tested on rows that the search's scores do not use.
    spent : int
        The number of evaluations so far.
    best_score : float
        The highest score so far. It is -1e100 until a point has a score.
    best_point : ndarray of shape (d,)
        The earliest point with `best_score`. It is empty before the first evaluation.
    counts : collections.Counter
        Event counts by name, which the report shows in the table `behaviours`.
    """

    space: Space
    rng: np.random.Generator
    budget: int | None
    perfect_score: float = 1.0
    nested: bool = False
    spent: int = 0
    best_score: float = FAILED_SCORE
    best_point: np.ndarray = field(default_factory=lambda: np.empty(0))
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def dimensions(self) -> int:
        """The number d of coordinates of a point."""
        return len(self.space.dimensions)

    def random_points(self, count: int) -> np.ndarray:
        """Draw points uniformly from the unit cube.

        Parameters
        ----------
        count : int
            The number of points.

        Returns
        -------
        ndarray of shape (count, d)
            The points.
        """
        return self.rng.random((count, self.dimensions))

    def rounds(self, iterations: int | None = None) -> Iterator[float]:
        """Iterate over the main loop of an optimizer.

        Parameters
        ----------
        iterations : int, optional
            The number of iterations. By default the loop runs until the budget is spent.

        Yields
        ------
        float
            The progress in [0, 1): the completed fraction of `iterations`, or else of the budget.
        """
        if iterations is not None:
            yield from (iteration / iterations for iteration in range(iterations))
            return
        while self.budget is None or self.spent < self.budget:
            yield self.spent / (self.budget or MAX_EVALUATIONS)

    def fitness(self, scores: ArrayLike) -> np.ndarray:
        """Convert scores to Karaboga's fitness, which is positive and preserves their order.

        Parameters
        ----------
        scores : array-like
            Scores of any sign.

        Returns
        -------
        ndarray
            1 / (1 + cost) where cost = `perfect_score` - score is non-negative, and 1 + |cost| elsewhere.
        """
        costs = self.perfect_score - np.asarray(scores)
        fitness: np.ndarray = np.where(costs >= 0, 1 / (1 + np.abs(costs)), 1 + np.abs(costs))
        return fitness
