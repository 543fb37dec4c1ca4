"""The update rules of each algorithm, tested by sending fixed scores to its generator."""

import itertools

import numpy as np
import pytest

from twinexp.errors import InputError
from twinexp.optimizers.algorithms import gsa
from twinexp.optimizers.algorithms.abc import Colony
from twinexp.optimizers.algorithms.bbabc import sample_partner_by_rank
from twinexp.optimizers.algorithms.ipso import compute_relative_difference
from twinexp.optimizers.driver import run_search
from twinexp.optimizers.registry import get_optimizer
from twinexp.optimizers.search import Search
from twinexp.optimizers.space import Space


def make_unit_space(dimensions, **entry):
    return Space.parse({f"x{axis}": {"low": 0, "high": 1, **entry} for axis in range(dimensions)})


class ConstantRng:
    """A stub random generator: every U(0, 1) is 0.5, and every U(−a, a) is a/2."""

    def random(self, size=None):
        return 0.5 if size is None else np.full(size, 0.5)

    def uniform(self, low, high, size):
        return np.full(size, high / 2)


class ManualDriver:
    """Starts an optimizer at `initial_points`. A call sends scores and returns the next points."""

    def __init__(self, name, initial_points, rng=None, **settings):
        start = np.array(initial_points, dtype=float)
        self.search = Search(make_unit_space(start.shape[1]), rng or np.random.default_rng(0), budget=10**6)
        self.search.random_points = lambda count: start[:count].copy()
        self.generator = get_optimizer(name).function(self.search, **{"population": len(start), **settings})
        self.points = next(self.generator).copy()

    def __call__(self, scores):
        if np.max(scores) > self.search.best_score:
            self.search.best_score = np.max(scores)
            self.search.best_point = np.atleast_2d(self.points)[np.argmax(scores)]
        self.points = self.generator.send(np.array(scores, dtype=float) if np.ndim(scores) else scores).copy()
        return self.points


def record_search(name, space, score=lambda x: -((x - 0.3) ** 2).sum(axis=1), budget=None, **settings):
    batches = []

    def objective(points):
        batches.append(np.column_stack(list(points.values())))
        return score(batches[-1])

    result = run_search(name, settings, space, objective, budget, np.random.default_rng(0))
    return np.concatenate(batches), result, len(batches)


def test_grid_is_one_batch_with_costly_parameters_slowest():
    space = make_unit_space(3, steps=9).adapt_to_data({}, cheap=frozenset({"x0", "x1"}))
    points, _, batch_count = record_search("grid", space)
    assert points[:, [2, 0, 1]].tolist() == [
        list(p) for p in itertools.product(np.linspace(0, 1, 9), repeat=3)
    ]
    assert batch_count == 1


def test_budget_subsamples_grid_evenly():
    points, _, _ = record_search("grid", make_unit_space(3, steps=17), budget=27)
    assert set(map(tuple, points)) == set(itertools.product([0.125, 0.5, 0.875], repeat=3))
    points, _, _ = record_search("grid", make_unit_space(3, steps=17), budget=200)
    assert len(np.unique(points, axis=0)) == 200
    for column in points.T:
        assert np.unique(column, return_counts=True)[1] == pytest.approx([200 / 6] * 6, abs=4)


def test_grid_above_limit_requires_budget():
    with pytest.raises(InputError, match="1,000,000,000,000 points"):
        record_search("grid", make_unit_space(4, steps=1000))
    assert len(record_search("grid", make_unit_space(9, steps=1000), budget=50)[0]) == 50


AFSA_SETTINGS = {"rng": ConstantRng(), "visual": 0.25, "step": 0.1, "tries": 2}
FISH_POSITIONS = [[0.5, 0.5], [0.7, 0.5], [0.3, 0.6]]


@pytest.mark.parametrize(("candidate_scores", "behaviour"), [([0.4, 0.3], "swarm"), ([0.3, 0.4], "follow")])
def test_afsa_selects_better_of_swarm_and_follow(candidate_scores, behaviour):
    afsa = ManualDriver("afsa", FISH_POSITIONS, **AFSA_SETTINGS)
    assert afsa([0.2, 0.9, 0.1]) == pytest.approx([0.5, 0.55])  # the neighbours' centroid
    assert afsa(0.8) == pytest.approx(np.array([[0.5, 0.55], [0.55, 0.5]]))
    afsa(candidate_scores)
    assert +afsa.search.counts == {behaviour: 1}


def test_afsa_moves_towards_first_better_sample_when_crowded():
    afsa = ManualDriver("afsa", FISH_POSITIONS, **AFSA_SETTINGS)
    afsa([0.8, 0.9, 0.1])
    assert afsa(0.95) == pytest.approx([0.625, 0.625])  # 0.95 / 2 neighbours is below 0.618 × 0.8
    assert afsa(0.81) == pytest.approx([0.5 + 0.05 / 2**0.5] * 2)
    afsa(0.1)
    assert +afsa.search.counts == {"prey": 1}


def test_afsa_moves_randomly_after_all_tries_fail():
    settings = {"population": 4, "iterations": 5, "visual": 1e-3, "tries": 5}
    points, result, _ = record_search("afsa", make_unit_space(3), lambda x: np.ones(len(x)), **settings)
    assert len(points) == 4 + 4 * 5 * (5 + 1)
    assert result.counts == {"swarm": 0, "follow": 0, "prey": 0, "random": 20}
    sample_offsets = points[4:9] - points[0]
    assert abs(sample_offsets).max() <= 1e-3 and sample_offsets.min() < 0 < sample_offsets.max()


def test_afsa_applies_crowding_to_negative_scores():
    afsa = ManualDriver("afsa", FISH_POSITIONS, **AFSA_SETTINGS)
    afsa([-100, -99, -200])
    assert afsa(-99) == pytest.approx([0.625, 0.625])


def test_pso_applies_velocity_update():
    pso = ManualDriver("pso", [[0.1], [0.7]], ConstantRng(), inertia=0.8, eta1=2, eta2=1, max_velocity=0.2)
    assert pso([0, 1]).ravel() == pytest.approx(
        [0.1 + 0.2, 0.7 + 0.08]
    )  # the first is clipped to max_velocity
    assert pso([-1, 1]).ravel() == pytest.approx([0.3 + 0.16 - 0.2 + 0.2, 0.78 + 0.064 - 0.08 - 0.04])


def test_ipso_without_perturbation_and_feedback_equals_pso():
    shared = {"inertia": 0.7, "eta1": 2, "eta2": 2, "max_velocity": 0.1}
    ipso_points = record_search("ipso", make_unit_space(2), perturbation=False, feedback=False, **shared)[0]
    assert np.array_equal(ipso_points, record_search("pso", make_unit_space(2), **shared)[0])


ZERO_ACCELERATION_SETTINGS = {
    "rng": ConstantRng(),
    "eta1": 0,
    "eta2": 0,
    "max_velocity": 0.2,
    "iterations": 5,
}


def test_ipso_inertia_decreases_with_progress_and_score_gap():
    ipso = ManualDriver("ipso", [[0.0], [0.0]], feedback=False, **ZERO_ACCELERATION_SETTINGS)
    first = ipso([3, 1]).ravel()
    second = ipso([0, 0]).ravel()
    assert first == pytest.approx([0.1 * (0.4 + 0.25), 0.1 * (0.4 + 0.25 * 0.5)])
    assert second - first == pytest.approx(first * [0.4 + 0.25 * 0.8, 0.4 + 0.25 * 0.8 * 0.5])


def test_ipso_gain_lengthens_next_three_steps():
    ipso = ManualDriver("ipso", [[0.0], [0.0]], perturbation=False, inertia=1, **ZERO_ACCELERATION_SETTINGS)
    path = np.array([ipso(scores).ravel() for scores in ([1, 1], [3, 0], [0, 0], [0, 0], [0, 0])])
    step_factors = np.diff(path, axis=0) / 0.1
    assert step_factors[:, 0] == pytest.approx(1 + 0.5 * np.array([4, 2, 1, 0]) / 7)
    assert step_factors[:, 1] == pytest.approx(1)
    assert compute_relative_difference(0, np.array([0.0, -2.0])).tolist() == [0, 1]


@pytest.mark.parametrize("max_elements", [gsa.MAX_BLOCK_ELEMENTS, 1])
def test_gsa_weights_by_mass_and_decays_attractor_count_and_gravity(max_elements, monkeypatch):
    monkeypatch.setattr(gsa, "MAX_BLOCK_ELEMENTS", max_elements)
    driver = ManualDriver("gsa", [[0.1], [0.5], [0.9]], ConstantRng(), iterations=4, g0=0.2, decay=2)
    x = np.array([0.1, 0.5, 0.9])
    v = 0.2 * 0.5 * np.array([1, 0.75, -0.25])  # masses 0, 1/4 and 3/4
    assert driver([1, 2, 4]).ravel() == pytest.approx(x + v)
    driver([1, 1, 1])
    before = driver.points.ravel()
    last = driver([1, 1, 1]).ravel()
    acceleration = 0.5 / 3 * np.array([1, -1, -2])  # halfway, only two of the three attract
    assert last - before == pytest.approx(0.5 * (before - x - v) + 0.2 * np.exp(-1) * acceleration)


def test_ga_selects_by_score_and_keeps_elite():
    ga = ManualDriver("ga", [[0.1], [0.5], [0.9]], crossover=0, mutation=0, tournament=50)
    assert set(ga([1, 3, 2]).ravel()) == {0.5}
    ga = ManualDriver("ga", [[0.1], [0.5], [0.9]], crossover=0, mutation=1, tournament=50, spread=0.01)
    ga([1, 3, 2])
    for _ in range(200):  # the mutants would drift away if the best were lost
        assert ga([0, 0, 0]) == pytest.approx(0.5, abs=0.05)


def test_ga_blends_parents_at_crossover_rate():
    ga = ManualDriver("ga", [[0.4], [0.6]] * 500, crossover=0.65, mutation=0)
    children = ga(np.zeros(1000)).ravel()
    assert 0.3 <= children.min() < 0.31 and 0.69 < children.max() <= 0.7
    assert np.isin(children, [0.4, 0.6]).mean() == pytest.approx(1 - 0.65 / 2, abs=0.05)


@pytest.mark.parametrize("name", ["abc", "bbabc"])
def test_colony_changes_one_coordinate_and_uses_one_scout_per_cycle(name):
    constant_settings = {"score": lambda x: np.ones(len(x)), "population": 10, "iterations": 8}
    points, result, _ = record_search(name, make_unit_space(3), limit=1000, **constant_settings)
    assert (len(points), result.counts) == (5 + 8 * 10, {"scout": 0})
    employed = points[5:].reshape(8, 10, 3)[:, :5]
    assert ((employed != points[:5]).sum(axis=2) == 1).all()
    points, result, _ = record_search(name, make_unit_space(3), limit=1, **constant_settings)
    assert (len(points), result.counts) == (5 + 8 * 11, {"scout": 8})


def test_onlookers_sample_in_proportion_to_fitness():
    search = Search(make_unit_space(1), np.random.default_rng(0), None)
    assert search.fitness([0.75, 1, 3]).tolist() == [0.8, 1, 3]
    colony = Colony(search, np.zeros((2, 1)), np.array([1.0, -2.0]))
    assert np.mean([colony.sample_onlooker_indices() for _ in range(1000)]) == pytest.approx(0.2, abs=0.03)


def test_bbabc_draws_partners_by_rank():
    rng = np.random.default_rng(0)
    draws = [
        sample_partner_by_rank(rng, np.array([0.1, 0.9, 0.5, 0.7]), excluded_index=2) for _ in range(2000)
    ]
    assert np.bincount(draws) / 2000 == pytest.approx(np.array([1, 4, 0, 3]) / 8, abs=0.03)


def test_bbabc_step_sizes_and_onlookers_have_expected_distributions():
    bbabc = ManualDriver("bbabc", [[0.5], [0.55]], population=4, limit=10**6)
    cycles = np.array([bbabc([1, 0]), *(bbabc(-1.0) for _ in range(3999))]).reshape(-1, 4)
    psi = (cycles[:, 0] - 0.5) / 0.05
    assert (abs(psi).mean(), abs(psi).std(), psi.mean()) == pytest.approx((0.5, 0.1, 0), abs=0.04)
    onlookers = cycles[:, 2:][cycles[:, 2:] != 0.5]  # at the best source the draw has no spread
    assert (onlookers.mean(), onlookers.std()) == pytest.approx((0.525, 0.05), abs=0.006)


def test_bbabc_adapts_step_size_to_successes():
    bbabc = ManualDriver("bbabc", [[0.5], [0.500001]], population=4, limit=10**6)
    point = bbabc([0, 0])
    source = 0.5
    score = 0.0
    step_sizes = []
    for _ in range(60):
        step_sizes.append(abs((point[0] - source) / (source - 0.500001)))
        is_success = step_sizes[-1] < np.min(step_sizes[:-1], initial=0.5)
        if is_success:
            source = point[0]
            score += 1e-3
        for reply in (score if is_success else -1.0, -1.0, -1.0, -1.0):
            point = bbabc(reply)
    assert np.mean(step_sizes[-20:]) < 0.2


def test_qpso_scale_is_proportional_to_distance_from_mean_best():
    qpso = ManualDriver("qpso", [[0.5]] * 999 + [[0.6]], beta_start=0.8)
    moved = qpso([1] + [0] * 999).ravel()
    assert abs(moved[:-1] - 0.5).mean() == pytest.approx(0.8 * 1e-4, rel=0.1)


@pytest.mark.parametrize(("temperature", "acceptance_rate"), [(0, 0), (1, np.exp(-1)), (2, np.exp(-0.5))])
def test_sa_accepts_loss_by_metropolis_criterion(temperature, acceptance_rate):
    search = Search(make_unit_space(1), np.random.default_rng(0), 10**6, best_score=1, best_point=np.zeros(1))
    generator = get_optimizer("sa").function(search, samples=2, temperature=temperature)
    next(generator)
    generator.send(np.array([-1.0, 1.0]))
    for _ in range(2000):
        generator.send(-float(search.counts["accepted"]))  # always 1 below the current score
    assert search.counts["accepted"] / 2000 == pytest.approx(acceptance_rate, abs=0.04)


def test_de_builds_trials_from_three_other_members_and_rejects_worse():
    start = np.random.default_rng(1).uniform(0.4, 0.6, (5, 3))
    de = ManualDriver("de", start, weight=0.5, crossover=1)
    de(np.ones(5))
    for i, trial in enumerate(de(np.zeros(5))):
        triples = itertools.permutations(np.delete(start, i, axis=0), 3)
        assert any(np.allclose(trial, a + 0.5 * (b - c)) for a, b, c in triples)
    assert ((ManualDriver("de", start, crossover=0)(np.ones(5)) != start).sum(axis=1) == 1).all()
