import numpy as np
import pytest

from twinexp import optimizer
from twinexp.errors import SolverError
from twinexp.optimizers import registry
from twinexp.optimizers.driver import run_search
from twinexp.optimizers.space import Space

LINE_SPACE = Space.parse({"x": {"low": 0, "high": 1}})


@pytest.fixture(autouse=True)
def isolate_registry(monkeypatch):
    registry.list_optimizer_names()
    monkeypatch.setattr(registry.OPTIMIZERS, "entries", dict(registry.OPTIMIZERS.entries))


def search_line(name, budget=None, objective=lambda points: points["x"], **options):
    return run_search(name, {}, LINE_SPACE, objective, budget, np.random.default_rng(0), **options)


def test_points_are_clipped_and_copied_to_history():
    @optimizer("out-of-bounds")
    def yield_out_of_bounds(search):
        points = np.array([[-3.0], [0.25], [7.0]])
        scores = yield points
        points[:] = 0.5
        scores[:] = 9

    result = search_line("out-of-bounds")
    assert result.history.params.tolist() == ['{"x": 0.0}', '{"x": 0.25}', '{"x": 1.0}']
    assert result.history.score.tolist() == [0, 0.25, 1]
    assert result.best == {"x": 1}


def test_returned_point_replaces_best_point():
    @optimizer("first-point", finite=True)
    def return_first_point(search):
        scores = yield np.array([[0.2], [0.9]])
        return np.array([0.2]), scores[0]

    result = search_line("first-point", budget=2)
    assert (result.best, result.best_score) == ({"x": 0.2}, 0.2)


@pytest.mark.parametrize("points", [np.empty((0, 1)), np.zeros((2, 3)), np.array([np.nan])])
def test_invalid_points_raise(points):
    @optimizer("invalid")
    def yield_invalid_points(search):
        while True:
            yield points

    with pytest.raises(ValueError, match="optimizer"):
        search_line("invalid")


def test_search_with_only_nan_scores_raises():
    with pytest.raises(SolverError, match="None of the 5 points"):
        search_line("random", 5, lambda points: points["x"] * np.nan)


def test_improvements_only_history_keeps_new_bests_and_last_row():
    scores = np.array([np.nan, 1, 1, 0, np.nan, 3, 2, 2])
    history = search_line(
        "random", 8, lambda points: scores, improvements_only=True, with_params=False
    ).history
    assert history.evaluation.tolist() == [2, 6, 8]
    assert set(history.params) == {""}


def test_finite_optimizer_evaluates_points_with_equal_active_parameters_once():
    @optimizer("duplicates", finite=True)
    def yield_duplicates(search):
        replies.append((yield np.array([[0.1, 0.0], [0.9, 0.0], [0.9, 1.0]])))
        replies.append((yield np.array([0.3, 0.0])))

    def score_gamma(points):
        return np.where(points["kernel"] == "rbf", points["gamma"], 0.2)

    replies = []
    space = Space.parse({"gamma": {"low": 0, "high": 1}, "kernel": ["linear", "rbf"]}).restrict_to_active(
        ["kernel"], lambda choices: {"gamma"} if choices["kernel"] == "linear" else set()
    )
    result = run_search("duplicates", {}, space, score_gamma, None, np.random.default_rng(0))
    assert result.history.params.tolist() == ['{"kernel": "linear"}', '{"gamma": 0.9, "kernel": "rbf"}']
    assert replies[0].tolist() == [0.2, 0.2, 0.9]
    assert replies[1] == 0.2
