"""Properties of every optimizer, built in or from a plugin."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from twinexp.optimizers.driver import run_search
from twinexp.optimizers.registry import get_optimizer, list_optimizer_names
from twinexp.optimizers.space import Space

runpy.run_path(str(Path(__file__).parents[2] / "examples" / "my_optimizer.py"))

OPTIMIZER_NAMES = list_optimizer_names()
OPEN_ENDED_NAMES = [name for name in OPTIMIZER_NAMES if not get_optimizer(name).finite]
ITERATIVE_NAMES = [name for name in OPEN_ENDED_NAMES if "iterations" in get_optimizer(name).defaults]
MIXED_SPACE = Space.parse(
    {
        "real": {"low": -1, "high": 3},
        "log": {"low": 2**-8, "high": 2**8, "scale": "log"},
        "size": {"low": 1, "high": 7, "integer": True},
        "kind": ["a", "b", None],
        "copy": {"same_as": "log"},
    }
)
LINE_SPACE = Space.parse({"real": {"low": -1, "high": 3}})


def score_mixed_space(points):
    distance = (
        (points["real"] - 2.3) ** 2 + (np.log2(points["log"]) + 3) ** 2 / 16 + abs(points["size"] - 2) / 6
    )
    return 1 / (1 + distance + (points["kind"] != "b"))


def record_search(name, budget, seed=0, objective=score_mixed_space, space=MIXED_SPACE, **settings):
    """Return the result, and every parameter set that the objective received."""
    evaluated_points = []

    def record_and_score(points):
        rows = zip(*(column.tolist() for column in points.values()), strict=True)
        evaluated_points.extend(dict(zip(points, row, strict=True)) for row in rows)
        return objective(points)

    return run_search(
        name, settings, space, record_and_score, budget, np.random.default_rng(seed)
    ), evaluated_points


def score_params(params):
    return score_mixed_space({name: np.array([value]) for name, value in params.items()})[0]


@pytest.mark.parametrize("budget", [1, 7, 43])
@pytest.mark.parametrize("name", OPTIMIZER_NAMES)
def test_evaluations_are_counted_and_within_budget(name, budget):
    result, evaluated_points = record_search(name, budget)
    assert result.evaluations == len(evaluated_points) == len(result.history) <= budget
    if name in OPEN_ENDED_NAMES or name == "grid":
        assert (
            len(evaluated_points)
            == budget
            == get_optimizer(name).estimate_evaluation_count({}, MIXED_SPACE, budget)
        )


@pytest.mark.parametrize("name", OPTIMIZER_NAMES)
def test_points_stay_within_mixed_space(name):
    for point in record_search(name, 60)[1]:
        assert -1 <= point["real"] <= 3
        assert 2**-8 <= point["log"] == point["copy"] <= 2**8
        assert type(point["size"]) is int and 1 <= point["size"] <= 7
        assert point["kind"] in ("a", "b", None)


@pytest.mark.parametrize("name", OPTIMIZER_NAMES)
def test_history_matches_objective_calls_and_contains_best_point(name):
    result, evaluated_points = record_search(name, 40)
    history = result.history
    assert list(history) == ["evaluation", "seconds", "score", "params"]
    assert history.evaluation.tolist() == list(range(1, len(evaluated_points) + 1))
    assert [json.loads(params) for params in history.params] == evaluated_points
    assert history.score.tolist() == pytest.approx(
        [score_params(point) for point in evaluated_points], rel=1e-14
    )
    assert history.seconds.is_monotonic_increasing and history.seconds.between(0, result.seconds).all()
    assert json.loads(json.dumps(result.best)) in evaluated_points
    assert result.best_score == pytest.approx(score_params(result.best), rel=1e-14)


@pytest.mark.parametrize("name", OPTIMIZER_NAMES)
def test_seed_determines_points(name):
    first, repeated, other = (record_search(name, 25, seed)[1] for seed in (0, 0, 1))
    assert first == repeated
    assert first != other or name not in OPEN_ENDED_NAMES


@pytest.mark.parametrize("name", OPEN_ENDED_NAMES)
def test_tie_selects_earliest_point(name):
    result, evaluated_points = record_search(
        name, 30, objective=lambda points: np.round(score_mixed_space(points), 1)
    )
    assert result.best == evaluated_points[result.history.score.argmax()]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", [name for name in OPTIMIZER_NAMES if name != "none"])
def test_nan_score_is_never_selected(name):
    def score_with_nan_region(points):
        return np.where(points["real"] > 0.5, np.nan, points["real"] - 5)

    result, _ = record_search(name, 40, objective=score_with_nan_region, space=LINE_SPACE)
    assert result.history.score.isna().any()
    assert result.best["real"] <= 0.5
    assert result.best_score == result.best["real"] - 5


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", OPEN_ENDED_NAMES)
def test_constant_objective_uses_default_budget(name):
    result, _ = record_search(name, None, objective=lambda points: 0 * points["real"], space=LINE_SPACE)
    assert result.evaluations == 200


@pytest.mark.parametrize("name", ITERATIVE_NAMES)
def test_search_stops_at_first_of_iterations_and_budget(name):
    _, full_run = record_search(name, None, iterations=30)
    assert len(full_run) == pytest.approx(
        get_optimizer(name).estimate_evaluation_count({"iterations": 30}, MIXED_SPACE, None), rel=0.4
    )
    assert record_search(name, 10_000, iterations=30)[1] == full_run
    assert record_search(name, 33, iterations=30)[1] == full_run[:33]


@pytest.mark.parametrize("name", [name for name in OPEN_ENDED_NAMES if name != "random"])
def test_defaults_outperform_random_search_on_convex_objective(name):
    space = Space.parse({axis: {"low": 0, "high": 1} for axis in "xyz"})

    def score_cone(points):
        return 1 - np.sqrt((points["x"] - 0.8) ** 2 + (points["y"] - 0.3) ** 2 + (points["z"] - 0.6) ** 2) / 2

    def compute_median_score(name, run_count):
        return np.median(
            [record_search(name, None, seed, score_cone, space)[0].best_score for seed in range(run_count)]
        )

    assert compute_median_score(name, 1 if get_optimizer(name).requires else 9) > compute_median_score(
        "random", 9
    )
