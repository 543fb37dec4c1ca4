"""An output directory keeps its owner when an upgrade changes the resolved config and the input hashes."""

import json
import shutil
from pathlib import Path

import pytest

import twinexp
from twinexp.errors import InputError
from twinexp.evaluation.job import Job
from twinexp.experiment.definition import Experiment
from twinexp.record import Results
from twinexp.runner.output_files import rebuild_report, write_comparison

FIXTURES = Path(__file__).parents[1] / "stored" / "version1"
CONFIGS = json.loads((FIXTURES / "experiments.json").read_text())
SAME_FOLDS = CONFIGS["same-folds"]


def simulate_upgrade(monkeypatch):
    resolve_config = Experiment.to_resolved_dict
    compute_input_hash = Job.input_hash.func

    def resolve_with_new_key(experiment):
        config = resolve_config(experiment)
        return config | {"protocol": config["protocol"] | {"new_key": 1}}

    monkeypatch.setattr(Experiment, "to_resolved_dict", resolve_with_new_key)
    monkeypatch.setattr(Job, "input_hash", property(lambda job: f"new {compute_input_hash(job)}"))


@pytest.fixture
def format1_results(project, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, project.directory / "version1"))
    simulate_upgrade(monkeypatch)
    return Path("results")


def test_same_dict_is_accepted_after_an_upgrade(project, monkeypatch):
    monkeypatch.chdir(project.directory)
    twinexp.run(project.config, project.output_directory)
    simulate_upgrade(monkeypatch)
    with pytest.raises(InputError, match="another experiment"):
        twinexp.run(project.config | {"budget": 2}, project.output_directory)
    assert (
        twinexp.run(dict(reversed(project.config.items())), project.output_directory).run["computed_cells"]
        == 4
    )


@pytest.mark.parametrize("name", CONFIGS)
def test_format1_directory_accepts_its_config(format1_results, name):
    twinexp.run(CONFIGS[name], format1_results / name, jobs=1)
    assert Results.load(format1_results / name).run["format"] == 2
    assert not list(format1_results.rglob("*backup*"))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("same-folds", {"datasets": [{"use": "xor", "rows": 60}]}),
        ("same-folds", {"classifier": "lstsvm"}),
        ("same-folds", {"classifier": {"name": "twsvm", "kernel": "linear"}}),
        ("same-folds", {"space": {"c1": [0.1, 2], "c2": {"same_as": "c1"}}}),
        ("same-folds", {"space": {"c1": [0.1, 1]}}),
        ("same-folds", {"protocol": SAME_FOLDS["protocol"] | {"folds": 3}}),
        ("same-folds", {"protocol": {"folds": 2, "repeats": 2, "tuning": "same-folds"}}),
        ("same-folds", {"metrics": ["gmean"]}),
        ("functions", {"budget": 40}),
        ("functions", {"functions": {"names": ["sphere"], "dimensions": 2}}),
        ("functions", {"methods": {"PSO": {"optimizer": "ga"}, "DE": {"optimizer": "de"}}}),
    ],
)
def test_format1_directory_rejects_different_config(format1_results, name, changes):
    with pytest.raises(InputError, match="another experiment"):
        twinexp.run(CONFIGS[name] | changes, format1_results / name)


def test_record_without_manifest_is_repaired_and_edits_are_backed_up(project):
    expected = project.get_result_rows(project.run_experiment())
    shutil.rmtree(project.output_directory / ".twinexp")
    (project.output_directory / "folds.csv").write_text("edited\n")
    (project.output_directory / "report.html").write_text("edited too")
    project.run_experiment()
    assert project.get_result_rows() == expected
    assert (project.output_directory / "folds.backup-1.csv").read_text() == "edited\n"
    assert (project.output_directory / "report.backup-1.html").read_text() == "edited too"


def test_comparison_does_not_replace_a_rebuilt_report(project):
    project.run_experiment()
    shutil.rmtree(project.output_directory / ".twinexp")
    (project.output_directory / "report.html").unlink()
    rebuild_report(project.output_directory)
    with pytest.raises(InputError, match="another experiment"):
        write_comparison({"comparison.md": b"table"}, project.output_directory)
