"""A real-coded genetic algorithm."""

import numpy as np

from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search
from twinexp.optimizers.settings import Fraction, Iterations, NonNegative, Population, Positive


@optimizer("ga")
def run_ga(
    search: Search,
    population: Population = 12,
    iterations: Iterations = None,
    crossover: Fraction = 0.9,
    mutation: Fraction = 0.3,
    tournament: Population = 2,
    blend: NonNegative = 0.5,
    spread: Positive = 0.1,
) -> PointGenerator:
    """Real-coded genetic algorithm: tournament selection, blend crossover, Gaussian mutation, elitism.

    Parameters
    ----------
    population : int
        The number of members.
    iterations : int, optional
        The number of generations after the first.
    crossover : float
        The probability that a child blends two parents instead of copying one.
    mutation : float
        The probability that a coordinate is mutated.
    tournament : int
        The number of random members of which the best becomes a parent.
    blend : float
        How far a child may lie outside its parents' interval, as a fraction of that interval.
    spread : float
        The standard deviation of a mutation.
    """
    rng = search.rng
    members = search.random_points(population)
    scores = yield members
    for _ in search.rounds(iterations):
        elite = members[scores.argmax()]
        elite_score = scores.max()

        entrant_indices = rng.integers(population, size=(2 * population, tournament))
        parent_indices = entrant_indices[np.arange(2 * population), scores[entrant_indices].argmax(axis=1)]
        first_parents = members[parent_indices[:population]]
        second_parents = members[parent_indices[population:]]

        is_crossed = rng.random((population, 1)) < crossover
        blend_factors = is_crossed * rng.uniform(-blend, 1 + blend, members.shape)
        children = first_parents + blend_factors * (second_parents - first_parents)
        is_mutated = rng.random(children.shape) < mutation
        members = (children + is_mutated * rng.normal(0, spread, children.shape)).clip(0, 1)

        scores = yield members
        if scores.max() < elite_score:
            worst_index = scores.argmin()
            members[worst_index] = elite
            scores[worst_index] = elite_score
