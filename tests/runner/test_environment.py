"""A source file that the hashes miss would let a run reuse stale results."""

import tomllib
from pathlib import Path

import pytest

import twinexp
from twinexp.runner import environment

PACKAGE_DIRECTORY = Path(twinexp.__file__).parent


def list_package_files():
    """Return every file of the package, except caches and the files that only type checkers read."""
    return {
        path.relative_to(PACKAGE_DIRECTORY)
        for path in PACKAGE_DIRECTORY.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and path.suffix not in (".pyi", ".typed")
    }


def list_computing_layers():
    """Return the runner and every layer below the reports. import-linter keeps them from importing upward."""
    settings = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    contracts = settings["tool"]["importlinter"]["contracts"]
    layers = next(contract["layers"] for contract in contracts if contract["type"] == "layers")
    names = [name.strip() for layer in layers for name in layer.split("|")]
    return ["runner", *names[names.index("reporting") + 1 :]]


@pytest.mark.parametrize("layer", list_computing_layers())
def test_job_keys_cover_every_file_of_computing_layer(layer):
    expected = {path for path in list_package_files() if path.parts[0] in (layer, f"{layer}.py")}
    assert expected
    assert expected <= set(environment.list_source_files(include_presentation=False))


def test_report_hash_covers_every_file():
    assert set(environment.list_source_files(include_presentation=True)) == list_package_files()


@pytest.mark.parametrize(
    ("file_name", "changes_job_keys"),
    [
        ("clock.py", True),
        ("solvers/nested/module.py", True),
        ("new_package/module.py", True),
        ("reporting/module.py", False),
        ("reporting/formats/page.html", False),
        ("cli/module.py", False),
    ],
)
def test_edit_changes_job_keys_unless_it_is_to_presentation_code(
    tmp_path, monkeypatch, file_name, changes_job_keys
):
    monkeypatch.setattr(environment, "_PACKAGE_DIRECTORY", tmp_path)
    hash_source = environment.hash_package_source.__wrapped__
    path = tmp_path / file_name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("version = 1")
    computing_hash = hash_source(include_presentation=False)
    full_hash = hash_source(include_presentation=True)
    path.write_text("version = 2")
    assert (hash_source(include_presentation=False) != computing_hash) == changes_job_keys
    assert hash_source(include_presentation=True) != full_hash
