"""Differential evolution."""

from typing import Annotated

import numpy as np
from pydantic import Field

from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search
from twinexp.optimizers.settings import MAX_POPULATION, Fraction, Iterations, Positive

_DONOR_COUNT = 3  # a mutant combines three members other than the one that it may replace


@optimizer("de")
def run_de(
    search: Search,
    population: Annotated[int, Field(ge=_DONOR_COUNT + 1, le=MAX_POPULATION)] = 10,
    iterations: Iterations = None,
    weight: Positive = 0.6,
    crossover: Fraction = 0.9,
) -> PointGenerator:
    """Differential evolution, rand/1/bin (Storn and Price 1997).

    Parameters
    ----------
    population : int
        The number of members.
    iterations : int, optional
        The number of generations after the first.
    weight : float
        The factor of the difference vector in a mutant.
    crossover : float
        The probability that a trial takes a coordinate from its mutant. It takes at least one.
    """
    rng = search.rng
    indices = np.arange(population)
    other_indices = (indices[:, None] + indices[1:]) % population
    members = search.random_points(population)
    scores = yield members
    for _ in search.rounds(iterations):
        donor_indices = rng.permuted(other_indices, axis=1)[:, :_DONOR_COUNT]
        bases, minuends, subtrahends = members[donor_indices.T]
        mutants = bases + weight * (minuends - subtrahends)
        is_crossed = rng.random(members.shape) < crossover
        is_crossed[indices, rng.integers(search.dimensions, size=population)] = True
        trials = np.where(is_crossed, mutants, members).clip(0, 1)

        trial_scores = yield trials
        is_accepted = trial_scores >= scores
        members[is_accepted] = trials[is_accepted]
        scores[is_accepted] = trial_scores[is_accepted]
