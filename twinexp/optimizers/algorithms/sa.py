"""Simulated annealing."""

from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import FAILED_SCORE, PointGenerator, Search
from twinexp.optimizers.settings import Iterations, NonNegative, Population, Positive


@optimizer("sa", length=lambda settings, space: settings["samples"] + settings["iterations"])
def run_simulated_annealing(
    search: Search,
    iterations: Iterations = None,
    samples: Population = 30,
    temperature: NonNegative = 0.3,
    cooling: Positive = 0.001,
    step: Positive = 0.3,
    final_step: Positive = 0.05,
) -> PointGenerator:
    """Simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983), with geometric cooling.

    Parameters
    ----------
    iterations : int, optional
        The number of proposals.
    samples : int
        The number of initial random points, of which the best is the starting point.
    temperature : float
        The initial temperature, in standard deviations of the samples' scores, so that one value suits
        objectives of any scale.
    cooling : float
        The ratio of the final temperature to the initial one.
    step, final_step : float
        The standard deviation of a proposal, which is interpolated geometrically during the search.
    """
    rng = search.rng
    sample_scores = yield search.random_points(samples)
    valid_scores = sample_scores[sample_scores > FAILED_SCORE]
    initial_temperature = temperature * valid_scores.std() if len(valid_scores) else 0.0
    point = search.best_point
    score = search.best_score
    for progress in search.rounds(iterations):
        deviation = step * (final_step / step) ** progress
        candidate = (point + rng.normal(0, deviation, len(point))).clip(0, 1)
        candidate_score = yield candidate
        # The Metropolis criterion accepts a loss with probability exp(-loss / current_temperature).
        current_temperature = initial_temperature * cooling**progress
        if score - candidate_score <= current_temperature * rng.exponential():
            point = candidate
            score = candidate_score
            search.counts["accepted"] += 1
