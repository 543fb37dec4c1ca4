import sys

import pytest

import twinexp
from twinexp.experiment.loading import load_experiment
from twinexp.runner import keys
from twinexp.runner.dry_run import estimate_experiment


def get_computed_count(results):
    return results.run["computed_cells"]


def test_results_are_independent_of_worker_count_and_config_order(project):
    project.write_dataset("b.csv", seed=1)
    methods = {"PSO": {"optimizer": "pso"}, "Twin": {"classifier": "twsvm", "optimizer": "random"}}
    project.config |= {"datasets": ["a.csv", "b.csv"], "methods": methods}
    serial = project.run_experiment(jobs=1)
    project.config |= {"datasets": ["b.csv", "a.csv"], "methods": dict(reversed(methods.items()))}
    parallel = project.run_experiment(jobs=3, out=project.directory / "other")
    assert (len(serial.folds), get_computed_count(parallel), parallel.run["jobs"]) == (16, 16, 3)
    assert project.get_result_rows(serial) == project.get_result_rows(parallel)


def test_unchanged_experiment_neither_computes_nor_renders(project):
    first = project.run_experiment()
    report = (project.output_directory / "report.html").read_bytes()
    second = project.run_experiment()
    assert len(project.list_search_pids()) == 4
    assert second.folds.equals(first.folds)
    assert (project.output_directory / "report.html").read_bytes() == report
    (project.output_directory / "report.html").unlink()
    assert get_computed_count(project.run_experiment()) == 0
    assert (project.output_directory / "report.html").exists()


def test_only_new_jobs_are_computed(project):
    project.run_experiment()
    project.write_dataset("b.csv", seed=1)
    project.config["datasets"] = ["b.csv", {"path": "a.csv", "name": "Renamed"}]
    project.config["methods"] = {"Also renamed": {"optimizer": "faulty"}}
    results = project.run_experiment()
    assert get_computed_count(results) == 4
    assert list(results.folds["dataset"].unique()) == ["b", "Renamed"]
    assert set(results.history["method"]) == {"Also renamed"}


def test_equal_jobs_are_computed_once(project):
    project.config["methods"]["Duplicate"] = {"optimizer": "faulty"}
    assert len(project.run_experiment().folds) == 8
    assert len(project.list_search_pids()) == 4


def test_edited_dataset_invalidates_cache(project):
    project.run_experiment()
    project.write_dataset("a.csv", seed=5)
    assert project.get_result_rows(project.run_experiment()) == project.compute_expected_rows()
    assert len(project.list_cache_files()) == 8


def test_edited_plugin_invalidates_only_its_jobs(project):
    project.config["methods"]["Built in"] = {"optimizer": "random"}
    before = project.run_experiment()
    plugin = project.directory / "plugin.py"
    plugin.write_text(plugin.read_text().replace("yield search", "yield 0.5 * search"))
    after = project.run_experiment()
    assert get_computed_count(after) == 4
    assert not after.history["params"].equals(before.history["params"])


@pytest.mark.parametrize("edited", ["user_model.py", "user_helper.py"])
def test_edited_imported_module_invalidates_cache(project, monkeypatch, edited):
    (project.directory / "user_helper.py").write_text("DEPTH = 1\n")
    (project.directory / "user_model.py").write_text(
        "from user_helper import DEPTH\n"
        "from sklearn.tree import DecisionTreeClassifier\n"
        "class Tree(DecisionTreeClassifier): pass\n"
    )
    monkeypatch.syspath_prepend(project.directory)
    project.config["methods"] = {"Tree": {"classifier": "user_model:Tree", "optimizer": "none"}}
    try:
        project.run_experiment()
        with (project.directory / edited).open("a") as file:
            file.write("DEPTH = 2\n")
        assert get_computed_count(project.run_experiment()) == 4
    finally:
        del sys.modules["user_model"], sys.modules["user_helper"]


@pytest.mark.parametrize("component", ["twinexp source", "numpy"])
def test_changed_environment_invalidates_cache(project, monkeypatch, component):
    project.run_experiment()
    environment = keys.describe_environment() | {component: "other"}
    monkeypatch.setattr(keys, "describe_environment", lambda: environment)
    assert get_computed_count(project.run_experiment()) == 4


def test_fresh_recomputes_all_jobs(project):
    project.run_experiment()
    assert get_computed_count(project.run_experiment(fresh=True)) == 4
    assert len(project.list_search_pids()) == 8


def test_corrupt_cache_entries_are_recomputed(project):
    expected = project.get_result_rows(project.run_experiment())
    truncated, flipped, swapped, intact = project.list_cache_files()
    truncated.write_bytes(truncated.read_bytes()[:100])
    content = bytearray(flipped.read_bytes())
    content[-8] ^= 1
    flipped.write_bytes(content)
    swapped.write_bytes(intact.read_bytes())
    results = project.run_experiment()
    assert get_computed_count(results) == 3
    assert project.get_result_rows(results) == expected


def test_dry_run_counts_pending_jobs_and_writes_nothing(project):
    estimate = estimate_experiment(
        load_experiment(project.write_config()), jobs=2, out=project.output_directory
    )
    assert (estimate.job_count, estimate.cached_count, estimate.evaluation_count, estimate.worker_count) == (
        4,
        0,
        16,
        2,
    )
    assert estimate.seconds > 0
    assert not project.output_directory.exists()
    project.run_experiment()
    project.config["methods"]["Untuned"] = {"optimizer": "none"}
    estimate = estimate_experiment(
        load_experiment(project.write_config()), jobs=2, out=project.output_directory
    )
    assert (estimate.job_count, estimate.cached_count, estimate.evaluation_count) == (8, 4, 0)
    assert str(estimate).startswith("8 jobs, 4 ")


def test_each_distinct_dict_gets_its_own_directory(project, monkeypatch):
    monkeypatch.chdir(project.directory)
    for budget in (2, 4, 4):
        results = twinexp.run(project.config | {"budget": budget})
        assert set(results.searches["evaluations"]) == {budget}
    assert len(project.list_search_pids()) == 8
    assert len(list((project.directory / "results").iterdir())) == 2
