"""Estimates the CPU time of a job on a dataset, from the start of its search and one refit."""

from contextlib import suppress
from typing import Any

import numpy as np

from twinexp.clock import get_cpu_seconds
from twinexp.engine.points import Points, group_points
from twinexp.evaluation.evaluator import JobEvaluator, Selection
from twinexp.evaluation.job import ALL_FOLDS
from twinexp.optimizers.space import Objective, Space

# These two limits keep a trial short enough for a dry run to try many methods and datasets.
_SEARCH_TIMEOUT_SECONDS = 0.04
_MAX_BATCH_SIZE = 8_000


def estimate_evaluator_seconds(evaluator: JobEvaluator) -> float:
    """Return the expected CPU time of the evaluator's job."""
    job = evaluator.job
    start_time = get_cpu_seconds()
    fold = next(evaluator.iterate_folds())
    seconds = get_cpu_seconds() - start_time

    timer = _SearchTimer(job.create_rng())
    if job.method.is_tuned:
        with suppress(_SearchTimeout):
            evaluator.select_parameters(fold, timer.wrap_objective)
        seconds += job.evaluations * timer.seconds_per_evaluation

    start_time = get_cpu_seconds()
    evaluator.score_fold(fold, Selection(job.method.fixed | timer.best_params))
    refit_seconds = get_cpu_seconds() - start_time
    fold_count = job.task.count_folds(job, 0) if job.fold == ALL_FOLDS else 1
    return seconds + refit_seconds * fold_count * len(job.repeats)


class _SearchTimeout(Exception):
    """Interrupts a search once enough of it has been timed."""


class _SearchTimer:
    """Times an objective and its optimizer separately.

    Points that share their expensive parameters are scored in one batch, as in a real search.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self.best_params: dict[str, Any] = {}
        self._best_score = -np.inf
        self._rng = rng
        self._proposed_count = 0
        self._scored_count = 0
        self._optimizer_seconds = 0.0
        self._objective_seconds = 0.0

    @property
    def seconds_per_evaluation(self) -> float:
        return self._objective_seconds / self._scored_count + self._optimizer_seconds / self._proposed_count

    def wrap_objective(self, objective: Objective, space: Space) -> Objective:
        """Return an objective that records times and raises `_SearchTimeout`."""
        expensive_names = [each.name for each in space.dimensions if each.name not in space.cheap]
        start_time = get_cpu_seconds()

        def score_points(points: Points) -> np.ndarray:
            self._optimizer_seconds = get_cpu_seconds() - start_time - self._objective_seconds
            batches = [indices for _, indices in group_points(points, expensive_names)]
            scores = np.empty(sum(map(len, batches)))
            self._proposed_count += len(scores)
            # In random order, because the time per point varies systematically along a grid.
            for batch_index in self._rng.permutation(len(batches)):
                batch = batches[batch_index]
                indices = batch[:_MAX_BATCH_SIZE]
                scores[indices] = self._score_batch(objective, points, indices)
                if get_cpu_seconds() - start_time > _SEARCH_TIMEOUT_SECONDS or len(batch) > _MAX_BATCH_SIZE:
                    raise _SearchTimeout
            return scores

        return score_points

    def _score_batch(self, objective: Objective, points: Points, indices: np.ndarray) -> np.ndarray:
        start_time = get_cpu_seconds()
        scores = objective({name: values[indices] for name, values in points.items()})
        self._objective_seconds += get_cpu_seconds() - start_time
        self._scored_count += len(indices)
        best_index = np.nan_to_num(scores, nan=-np.inf).argmax()
        if scores[best_index] > self._best_score:
            self._best_score = scores[best_index]
            self.best_params = {name: values.item(indices[best_index]) for name, values in points.items()}
        return scores
