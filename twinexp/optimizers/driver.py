"""Runs an optimizer: enforces the budget, tracks the best point, and records the history."""

from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from twinexp.clock import get_cpu_seconds
from twinexp.errors import InputError, SolverError
from twinexp.optimizers.history import History
from twinexp.optimizers.registry import get_optimizer
from twinexp.optimizers.search import FAILED_SCORE, MAX_EVALUATIONS, PointGenerator, Search
from twinexp.optimizers.settings import Settings
from twinexp.optimizers.space import Objective, Space

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class SearchResult:
    """The outcome of `run_search`. Most field names are columns of searches.csv.

    Attributes
    ----------
    best : dict
        The selected value of each parameter that is active at the selected point.
    best_score : float
        The score of the selected point.
    evaluations : int
        The number of points evaluated.
    seconds : float
        The CPU time of the search.
    history : pandas.DataFrame
        See `History.build_table`.
    counts : dict of str to int
        The optimizer's event counts.
    searched : dict
        See `History.summarise_values`.
    failed : int
        The number of evaluations that returned NaN.
    """

    best: dict[str, Any]
    best_score: float
    evaluations: int
    seconds: float
    history: pd.DataFrame
    counts: dict[str, int]
    searched: dict[str, Any]
    failed: int


def run_search(
    name: str,
    settings: Settings,
    space: Space,
    objective: Objective,
    budget: int | None,
    rng: np.random.Generator,
    *,
    nested: bool = False,
    improvements_only: bool = False,
    with_params: bool = True,
) -> SearchResult:
    """Maximise `objective` over `space`.

    Parameters
    ----------
    name : str
        The name of a registered optimizer.
    settings : mapping
        The optimizer's settings. Absent ones take their defaults.
    space : Space
        The parameters to search.
    objective : callable
        Scores a batch of parameter sets. If its upper bound is not 1, it has an attribute `perfect_score`.
    budget : int or None
        The maximum number of evaluations. None selects the optimizer's default.
    rng : numpy.random.Generator
        The optimizer's source of randomness.
    nested : bool, default False
        Whether the result is tested on rows that `objective` does not use.
    improvements_only : bool, default False
        Whether the history keeps only each new best score and the last evaluation.
    with_params : bool, default True
        Whether the history records parameter values.

    Returns
    -------
    SearchResult
        The selected parameters and the history.

    Raises
    ------
    InputError
        If the space is empty, or `name`, `settings` or `budget` is invalid.
    SolverError
        If every evaluation returns NaN.
    """
    if not space.dimensions:
        raise InputError("The search space is empty, so there is nothing to tune.")
    entry = get_optimizer(name)
    settings = entry.validate_settings(settings)
    entry.estimate_evaluation_count(settings, space, budget)  # raises if the search exceeds the limit
    for package in entry.requires:
        import_module(package)  # excludes the import from the search's time

    search = Search(
        space,
        rng,
        budget=entry.resolve_budget(settings, budget),
        perfect_score=getattr(objective, "perfect_score", 1),
        nested=nested,
    )
    history = History(space, with_params)
    # An optimizer that only the budget stops could loop forever on duplicates that cost no evaluation.
    skips_duplicates = entry.finite and bool(space.conditions)
    driver = _Driver(search, objective, history, skips_duplicates)
    with closing(entry.function(search, **settings)) as generator:
        selection = driver.run_generator(generator)
    seconds = get_cpu_seconds() - driver.start_seconds

    if search.best_score <= FAILED_SCORE:
        raise SolverError(f"None of the {search.spent} points that '{name}' tried could be scored.")
    point, score = selection or (search.best_point, search.best_score)
    return SearchResult(
        best=_decode_active_parameters(space, point),
        best_score=float(score),
        evaluations=search.spent,
        seconds=seconds,
        history=history.build_table(improvements_only),
        counts={event: int(count) for event, count in search.counts.items()},
        searched=history.summarise_values(),
        failed=history.count_failures(),
    )


class _Driver:
    """Evaluates the points that one optimizer yields, and updates its `Search` and `History`."""

    def __init__(
        self, search: Search, objective: Objective, history: History, skips_duplicates: bool
    ) -> None:
        self._search = search
        self._objective = objective
        self._history = history
        self._skips_duplicates = skips_duplicates
        self._max_evaluations = search.budget or MAX_EVALUATIONS
        self._cached_scores: dict[bytes, float] = {}  # of points with an inactive coordinate
        self.start_seconds = get_cpu_seconds()

    def run_generator(self, generator: PointGenerator) -> tuple[np.ndarray, float] | None:
        """Return the generator's return value, or None if the budget is exhausted first."""
        dimension_count = self._search.dimensions
        evaluate_batch = self._evaluate_distinct if self._skips_duplicates else self._evaluate_within_budget
        reply: np.ndarray | float | None = None
        while True:
            try:
                points = generator.send(reply)
            except StopIteration as stop:
                selection: tuple[np.ndarray, float] | None = stop.value
                return selection
            scores = evaluate_batch(_convert_to_batch(points, dimension_count))
            if scores is None:
                return None
            reply = scores if np.ndim(points) == 2 else float(scores[0])

    def _evaluate_distinct(self, points: np.ndarray) -> np.ndarray | None:
        """Like `_evaluate_within_budget`, but evaluate once the points that differ only where inactive."""
        is_pinned = self._search.space.pin_inactive(points)
        cache_keys = {int(index): points[index].tobytes() for index in np.flatnonzero(is_pinned)}
        first_indices: dict[bytes, int] = {}
        for index, key in cache_keys.items():
            if key not in self._cached_scores:
                first_indices.setdefault(key, index)
        is_new = ~is_pinned
        is_new[list(first_indices.values())] = True

        new_scores = self._evaluate_within_budget(points[is_new])
        if new_scores is None:
            return None
        scores = np.empty(len(points))
        scores[is_new] = new_scores
        self._cached_scores.update({key: scores[index] for key, index in first_indices.items()})
        scores[is_pinned] = [self._cached_scores[key] for key in cache_keys.values()]
        return scores

    def _evaluate_within_budget(self, points: np.ndarray) -> np.ndarray | None:
        """Return the scores. If the budget does not cover all points, evaluate a prefix and return None."""
        remaining_count = self._max_evaluations - self._search.spent
        if len(points) <= remaining_count:
            return self._evaluate_points(points) if len(points) else np.empty(0)
        if remaining_count:
            self._evaluate_points(points[:remaining_count])
        return None

    def _evaluate_points(self, points: np.ndarray) -> np.ndarray:
        """Evaluate and record a non-empty batch. Return its scores, with `FAILED_SCORE` for NaN."""
        search = self._search
        raw_scores = np.array(self._objective(search.space.decode(points)), dtype=float).reshape(len(points))
        self._history.add_batch(points, raw_scores, get_cpu_seconds() - self.start_seconds)
        scores: np.ndarray = np.fmax(raw_scores, FAILED_SCORE)
        best_index = scores.argmax()
        if scores[best_index] > search.best_score or not search.spent:
            search.best_score = float(scores[best_index])
            search.best_point = points[best_index].copy()
        search.spent += len(points)
        return scores


def _convert_to_batch(points: np.ndarray, dimension_count: int) -> np.ndarray:
    """Return a copy of shape (m, d), clipped to the unit cube."""
    batch = np.array(points, dtype=float, ndmin=2)
    if batch.ndim != 2 or batch.shape[1] != dimension_count or not len(batch):
        raise ValueError(
            f"An optimizer must yield one or more points of {dimension_count} coordinates, "
            f"got an array of shape {np.shape(points)}."
        )
    if np.isnan(batch).any():
        raise ValueError("The optimizer yielded a point with a NaN coordinate.")
    return batch.clip(0, 1, out=batch)


def _decode_active_parameters(space: Space, point: np.ndarray) -> dict[str, Any]:
    batch = _convert_to_batch(point, len(space.dimensions))
    inactive_names = {name for name, mask in space.find_inactive(batch).items() if mask[0]}
    return {
        name: values.tolist()[0] for name, values in space.decode(batch).items() if name not in inactive_names
    }
