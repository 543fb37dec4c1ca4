import pickle

import pytest

from twinexp.experiment.loading import load_experiment
from twinexp.runner.planning import plan_jobs

CONFIG = {
    "datasets": ["haberman", "iris"],
    "classifier": "twsvm",
    "optimizer": "random",
    "budget": 7,
    "methods": {"A": {}, "B": {"optimizer": "none"}},
    "protocol": {"folds": 3, "repeats": 2},
}


def plan_config(*overrides, **changes):
    return plan_jobs(load_experiment(CONFIG | changes, overrides))


def collect_hashes(*overrides, **changes):
    return {job.input_hash for job in plan_config(*overrides, **changes)}


def test_nested_folds_and_repeats_are_separate_jobs():
    jobs = plan_config()
    assert len(jobs) == len({job.input_hash for job in jobs}) == 2 * 2 * 2 * 3
    assert {(job.method_name, job.evaluations) for job in jobs} == {("A", 7), ("B", 0)}
    assert jobs[0].cost > jobs[-1].cost > 0 and jobs[0].memory > 0


def test_same_folds_job_holds_every_repeat():
    jobs = plan_config("protocol.tuning=same-folds")
    assert [(job.fold, list(job.repeats)) for job in jobs] == [(-1, [0, 1])] * 4


def test_names_order_and_captions_change_no_input_hash():
    renamed = {
        "datasets": [{"use": "iris", "name": "Flowers"}, "haberman"],
        "methods": {"Plain": {"optimizer": "none"}, "Tuned": {}},
        "title": "Another",
    }
    assert collect_hashes(**renamed) == collect_hashes()
    assert collect_hashes(space={"c1": [1, 2], "c2": [3]}) == collect_hashes(space={"c2": [3], "c1": [1, 2]})


def test_more_repeats_keep_the_jobs_of_the_first_ones():
    assert collect_hashes() < collect_hashes("protocol.repeats=3")


@pytest.mark.parametrize(
    "override",
    [
        "protocol.seed=1",
        "protocol.folds=4",
        "protocol.inner_folds=3",
        "protocol.tuning=train",
        "protocol.label_noise=0.1",
        "preprocess.scale=standard",
        "classifier.ridge=1e-3",
        "metrics=[accuracy, f1]",
        "predictions=true",
        "budget=8",
        "optimizer=pso",
        "space={c1: [1, 2]}",
        "datasets.0={use: haberman, positive: 1}",
        "datasets.0={use: haberman, drop: 0}",
    ],
)
def test_result_affecting_key_changes_the_input_hash(override):
    assert plan_config(override)[0].input_hash != plan_config()[0].input_hash


def test_random_streams_differ_by_problem_repeat_and_fold_only():
    draws = {(job.dataset_name, job.repeat, job.fold, job.create_rng().random()) for job in plan_config()}
    assert len(draws) == len({draw for *_, draw in draws}) == 12
    reported = plan_config("metrics=[accuracy, f1]", "predictions=true", "protocol.repeats=3")
    assert draws < {(job.dataset_name, job.repeat, job.fold, job.create_rng().random()) for job in reported}


def test_job_survives_pickling():
    assert pickle.loads(pickle.dumps(plan_config()[0])).input_hash == plan_config()[0].input_hash
