"""`make setup` selects the interpreter that .python-version names. Interpreters here are shell stubs."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
REQUIRED_VERSION = (ROOT / ".python-version").read_text().strip()
# Reports its version, creates a venv by copying itself, and logs every other call.
INTERPRETER_STUB = """#!/bin/sh
[ "$1" = -c ] && echo {version} && exit
echo "{version} $*" >>calls.log
if [ "$2" = venv ]; then
    rm -rf .venv && mkdir -p .venv/bin && cp "$0" .venv/bin/python && cp "$0" .venv/bin/pip
fi
"""


def write_interpreter(path, version):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(INTERPRETER_STUB.format(version=version))
    path.chmod(0o755)


def run_setup(checkout):
    environment = {"PATH": f"{checkout / 'first bin'}:{checkout / 'bin'}"}
    return subprocess.run(["make", "setup"], cwd=checkout, env=environment, capture_output=True, text=True)


def read_calls(checkout):
    return (checkout / "calls.log").read_text().splitlines()


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("Makefile", ".python-version", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    write_interpreter(tmp_path / "bin" / "python3", "3.99")
    for program in ("make", "sh", "tr", "sed", "cat", "cksum", "rm", "mkdir", "cp"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    return tmp_path


def test_missing_interpreter_prints_one_instruction_and_keeps_venv(checkout):
    write_interpreter(checkout / ".venv" / "bin" / "python", "3.11")
    process = run_setup(checkout)
    (message,) = [line for line in process.stderr.splitlines() if not line.startswith("make")]
    assert process.returncode != 0
    assert f"uv python install {REQUIRED_VERSION}" in message
    assert (checkout / ".venv" / "bin" / "python").exists()


def test_interpreter_is_found_behind_a_shim_and_installs_only_wheels_once(checkout):
    write_interpreter(checkout / "first bin" / f"python{REQUIRED_VERSION}", "not installed")
    write_interpreter(checkout / "bin" / f"python{REQUIRED_VERSION}", REQUIRED_VERSION)
    assert run_setup(checkout).returncode == run_setup(checkout).returncode == 0
    create_call, install_call = read_calls(checkout)
    assert create_call.startswith(f"{REQUIRED_VERSION} -m venv")
    assert install_call.startswith(f"{REQUIRED_VERSION} -m pip install")
    assert "--only-binary :all:" in install_call


def test_venv_of_another_version_is_rebuilt(checkout):
    write_interpreter(checkout / "first bin" / "python3", REQUIRED_VERSION)
    run_setup(checkout)
    write_interpreter(checkout / ".venv" / "bin" / "python", "3.11")
    assert run_setup(checkout).returncode == 0
    assert [call.split()[2] for call in read_calls(checkout)] == ["venv", "pip", "venv", "pip"]


def test_project_files_name_the_interpreter_that_runs_the_tests():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert f"{sys.version_info.major}.{sys.version_info.minor}" == REQUIRED_VERSION
    assert project["project"]["requires-python"].startswith(f">={REQUIRED_VERSION}")
    assert project["tool"]["mypy"]["python_version"] == REQUIRED_VERSION
    assert project["tool"]["ruff"]["target-version"] == "py" + REQUIRED_VERSION.replace(".", "")
