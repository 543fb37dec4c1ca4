import gzip
import json
import shutil
from pathlib import Path

import pytest

from twinexp.errors import InputError
from twinexp.record import Results
from twinexp.resources import REFERENCE_DIRECTORY

FORMAT1_RESULTS = Path(__file__).parents[1] / "stored" / "version1" / "results"
TABLE_FILES = ["folds.csv", "searches.csv", "history.csv.gz", "predictions.csv"]


def edit_text(path, transform):
    is_compressed = path.suffix == ".gz"
    content = transform(gzip.decompress(path.read_bytes()) if is_compressed else path.read_bytes())
    path.write_bytes(gzip.compress(content) if is_compressed else content)


def drop_last_line(content):
    return b"".join(content.splitlines(keepends=True)[:-1])


def convert_to_crlf(directory):
    for path in [*directory.glob("*.csv"), directory / "run.json"]:
        edit_text(path, lambda content: content.replace(b"\n", b"\r\n"))


def assert_rejected(directory, name):
    with pytest.raises(InputError, match=rf"{name}.*`twinexp run`"):
        Results.load(directory)


@pytest.fixture
def finished_project(project):
    project.config["predictions"] = True
    project.run_experiment()
    return project


@pytest.fixture
def format1_directory(tmp_path):
    return shutil.copytree(FORMAT1_RESULTS / "nested", tmp_path / "nested")


@pytest.mark.parametrize("name", [*TABLE_FILES, "run.json"])
@pytest.mark.parametrize("is_missing", [False, True])
def test_truncated_or_missing_file_is_rejected_then_repaired(finished_project, name, is_missing):
    path = finished_project.output_directory / name
    expected = finished_project.get_result_rows()
    path.write_bytes(path.read_bytes()[:200])
    if is_missing:
        path.unlink()
    assert_rejected(finished_project.output_directory, name)
    assert finished_project.run_experiment().run["computed_cells"] == 0
    assert finished_project.get_result_rows() == expected
    assert not list(finished_project.output_directory.glob("*backup*"))


@pytest.mark.parametrize("name", ["folds.csv", "run.json"])
def test_each_edit_is_rejected_then_backed_up(finished_project, capsys, name):
    path = finished_project.output_directory / name
    expected = finished_project.get_result_rows()
    edits = {}
    for number in (1, 2):
        edit_text(path, lambda content, number=number: content.replace(b"Custom", b"Edit %d" % number))
        backup_path = path.with_stem(f"{path.stem}.backup-{number}")
        edits[backup_path] = path.read_bytes()
        assert_rejected(finished_project.output_directory, name)
        finished_project.run_experiment(quiet=True)
        assert backup_path.name in capsys.readouterr().err
    assert {path: path.read_bytes() for path in edits} == edits
    assert finished_project.get_result_rows() == expected


def test_files_of_two_runs_are_rejected(finished_project):
    earlier_run = (finished_project.output_directory / "run.json").read_bytes()
    finished_project.run_experiment(overrides=["budget=2"])
    (finished_project.output_directory / "run.json").write_bytes(earlier_run)
    assert_rejected(finished_project.output_directory, "folds.csv")


def test_converted_line_endings_are_accepted(finished_project):
    expected = finished_project.get_result_rows()
    convert_to_crlf(finished_project.output_directory)
    assert finished_project.get_result_rows() == expected
    finished_project.run_experiment(fresh=True)
    assert not list(finished_project.output_directory.glob("*backup*"))


def test_format1_edit_is_detected_by_the_manifest(format1_directory):
    convert_to_crlf(format1_directory)
    assert len(Results.load(format1_directory).folds) == 18
    edit_text(format1_directory / "folds.csv", lambda content: content.replace(b",0.", b",0.1", 1))
    assert_rejected(format1_directory, "folds.csv")


@pytest.mark.parametrize("name", TABLE_FILES)
@pytest.mark.parametrize("truncate", [drop_last_line, lambda content: content[:-2]])
def test_format1_truncation_is_detected_without_a_manifest(format1_directory, name, truncate):
    shutil.rmtree(format1_directory / ".twinexp")
    edit_text(format1_directory / name, truncate)
    assert_rejected(format1_directory, name)


def test_format1_record_with_failed_job_is_accepted(format1_directory):
    shutil.rmtree(format1_directory / ".twinexp")
    (format1_directory / "predictions.csv").unlink()
    edit_text(format1_directory / "folds.csv", drop_last_line)
    failure = {"dataset": "multiclass", "method": "SVM", "repeat": 0, "fold": 2, "reason": "error"}
    edit_text(
        format1_directory / "run.json",
        lambda content: json.dumps(json.loads(content) | {"failures": [failure]}).encode(),
    )
    assert list(Results.load(format1_directory).summary["status"]) == ["ok"] * 5 + ["failed"]


def test_format1_labels_are_unescaped_by_the_rule_of_format1(format1_directory):
    shutil.rmtree(format1_directory / ".twinexp")
    path = format1_directory / "predictions.csv"
    header, *lines = path.read_text().splitlines()
    path.write_text("".join([f"{header}\n", *(f"{line.rsplit(',', 2)[0]},'+,''-ve\n" for line in lines)]))
    predictions = Results.load(format1_directory).extras["predictions"]
    assert (set(predictions["true"]), set(predictions["predicted"])) == ({"+"}, {"'-ve"})


@pytest.mark.parametrize("name", sorted(path.parent.name for path in REFERENCE_DIRECTORY.glob("*/run.json")))
def test_reference_results_load(name):
    assert set(Results.load(REFERENCE_DIRECTORY / name).summary["status"]) == {"ok"}
