import json
import shutil
from unittest.mock import Mock

import pytest

import twinexp
from twinexp.errors import InputError
from twinexp.record import Results
from twinexp.reporting.build import render_report
from twinexp.runner.output_files import list_output_names, rebuild_report


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


@pytest.mark.parametrize("name", ["folds.csv", "accuracy.tex", "report.html"])
def test_untracked_file_is_rejected_before_any_job_starts(project, name):
    project.output_directory.mkdir()
    (project.output_directory / name).write_text("user content")
    with pytest.raises(InputError, match=name):
        project.run_experiment(fresh=True)
    assert read_files(project.output_directory) == {name: b"user content"}
    assert project.list_search_pids() == []


def test_edited_report_is_not_overwritten(project):
    project.run_experiment()
    (project.output_directory / "report.html").write_text("edited")
    for write_report in (project.run_experiment, lambda: rebuild_report(project.output_directory)):
        with pytest.raises(InputError, match=r"report\.html"):
            write_report()
    assert (project.output_directory / "report.html").read_text() == "edited"


def test_stale_files_are_deleted_and_untracked_files_are_kept(project):
    project.config["predictions"] = True
    project.run_experiment()
    notes = [
        project.output_directory / "notes.txt",
        project.output_directory / ".twinexp" / "cells" / "notes.txt",
    ]
    for path in notes:
        path.write_text("user content")
    assert (project.output_directory / "predictions.csv").exists()
    project.config["predictions"] = False
    project.run_experiment(fresh=True)
    assert not (project.output_directory / "predictions.csv").exists()
    assert [path.read_text() for path in notes] == ["user content", "user content"]


def test_other_experiment_with_same_name_is_rejected(project):
    project.run_experiment()
    original_files = read_files(project.output_directory)
    project.config |= {"budget": 2, "datasets": ["../a.csv"], "plugins": ["../plugin.py"]}
    project.config_path = project.directory / "other" / "study.yaml"
    project.config_path.parent.mkdir()
    with pytest.raises(InputError, match="another experiment"):
        project.run_experiment(fresh=True)
    assert read_files(project.output_directory) == original_files
    assert len(project.list_cache_files()) == 4


def test_cache_of_other_interrupted_experiment_is_kept(project, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("twinexp.runner.experiment.assemble_results", Mock(side_effect=KeyboardInterrupt))
        project.run_experiment()
    project.config["budget"] = 2
    project.config_path = project.directory / "other.yaml"
    with pytest.raises(InputError, match="another experiment"):
        project.run_experiment(fresh=True)
    assert len(project.list_cache_files()) == 4


def test_dict_config_may_extend_but_not_replace_results(project, monkeypatch):
    monkeypatch.chdir(project.directory)
    twinexp.run(project.config, project.output_directory)
    project.config["methods"]["Untuned"] = {"optimizer": "none"}
    assert twinexp.run(project.config, project.output_directory).run["computed_cells"] == 4
    with pytest.raises(InputError, match="another experiment"):
        twinexp.run(project.config | {"budget": 2}, project.output_directory)


def test_moved_project_keeps_ownership(project, tmp_path_factory):
    project.run_experiment()
    moved = shutil.copytree(project.directory, tmp_path_factory.mktemp("moved"), dirs_exist_ok=True)
    results = twinexp.run(moved / "study.yaml", moved / "out", overrides=["budget=2"])
    assert set(results.searches["evaluations"]) == {2}


def test_reference_directory_is_rejected(project):
    with pytest.raises(InputError, match="make reference"):
        project.run_experiment(out=project.directory / "results" / "reference" / "study")
    assert not (project.directory / "results").exists()


def test_file_is_rejected_as_output_directory(project):
    with pytest.raises(InputError, match="Cannot use"):
        project.run_experiment(out=project.directory / "a.csv")


def test_newer_manifest_format_is_rejected(project):
    project.run_experiment()
    (project.output_directory / ".twinexp" / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="newer twinexp"):
        project.run_experiment()


def test_record_is_written_when_rendering_fails(project, monkeypatch):
    project.run_experiment()
    project.config["budget"] = 2
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("twinexp.reporting.build.render_report", lambda results: 1 / 0)
        project.run_experiment()
    assert set(Results.load(project.output_directory).searches["evaluations"]) == {2}
    assert not (project.output_directory / "report.html").exists()  # it was rendered from the previous record
    record = read_files(project.output_directory)
    rebuild_report(project.output_directory)
    assert read_files(project.output_directory).items() > record.items()


def test_output_names_cover_every_file_of_full_report(project):
    metrics = ["accuracy", "f1", "ties"]
    project.config |= {
        "datasets": ["xor", "gaussians", "a.csv"],
        "classifier": "oftsvm",
        "methods": {"A": {"optimizer": "afsa"}, "B": {"optimizer": "pso"}, "C": {"optimizer": "none"}},
        "metrics": metrics,
        "protocol": {"folds": 2, "inner_folds": 2},
        "claims": [{"method": "A", "beats": "B"}],
        "surfaces": True,
        "predictions": True,
    }
    results = project.run_experiment()
    assert results.failures.empty
    assert set(results.encode_files()) | set(render_report(results)) <= set(list_output_names(metrics))
