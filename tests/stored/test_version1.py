"""Results and models stored by twinexp 0.1.0 open, report and predict as they did in that release."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from pandas.testing import assert_frame_equal

import twinexp
from twinexp.cli import main
from twinexp.record import Results

FIXTURES = Path(__file__).parent / "version1"
EXPERIMENTS = json.loads((FIXTURES / "experiments.json").read_text())
EXPECTED_PREDICTIONS = pd.read_csv(FIXTURES / "expected_predictions.csv")


@pytest.fixture
def fixture_copy(tmp_path, monkeypatch):
    directory = shutil.copytree(FIXTURES, tmp_path / "version1")
    monkeypatch.chdir(directory)
    return directory


def invoke_cli(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_results_load_with_every_stored_row_and_column(name):
    directory = FIXTURES / "results" / name
    results = Results.load(directory)
    tables = {"folds": results.folds, "searches": results.searches, "history": results.history}
    stored_paths = [path for table in tables | results.extras for path in directory.glob(f"{table}.csv*")]
    assert len(stored_paths) == {"nested": 4, "same-folds": 4, "functions": 3}[name]
    for path in [*stored_paths, directory / "summary.csv"]:
        stored = pd.read_csv(path).dropna(axis="columns", how="all")
        loaded = (tables | results.extras | {"summary": results.summary})[path.name.partition(".")[0]]
        assert_frame_equal(loaded[stored.columns], stored, check_dtype=False, obj=path.name)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_report_reproduces_the_stored_scores_and_keeps_the_record(fixture_copy, name):
    directory, stored_directory = fixture_copy / "results" / name, FIXTURES / "results" / name
    invoke_cli("report", directory)
    assert (directory / "report.html").is_file()
    metrics = EXPERIMENTS[name].get("metrics", ["value"])
    for stem in [*metrics, "runtime", "folds", "searches"]:
        assert (directory / f"{stem}.csv").read_bytes() == (stored_directory / f"{stem}.csv").read_bytes()
    assert "## Other experiments" in invoke_cli("overview", directory)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_same_config_runs_again_into_its_stored_directory(fixture_copy, name):
    results = twinexp.run(EXPERIMENTS[name], out=fixture_copy / "results" / name, jobs=1, quiet=True)
    assert set(results.summary["status"]) == {"ok"}


@pytest.mark.parametrize("name", EXPECTED_PREDICTIONS.columns)
def test_model_predicts_the_stored_labels(tmp_path, name):
    model_path, output_path = FIXTURES / "models" / f"{name}.model", tmp_path / "predictions.csv"
    plugin_option = ["--plugin", FIXTURES / "plugin.py"] if name.startswith("plugin") else []
    invoke_cli("predict", model_path, FIXTURES / "new_rows.csv", "-o", output_path, *plugin_option)
    assert EXPECTED_PREDICTIONS[name].nunique() > 1
    assert pd.read_csv(output_path)["prediction"].tolist() == EXPECTED_PREDICTIONS[name].tolist()
