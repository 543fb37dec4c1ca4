"""LIBTwinSVM, which requires an old numpy and so runs in its own environment and process."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_info

from benchmarks.problems import Problem
from benchmarks.timing import Params, Timing, Workload, make_missing_timing, time_fit_and_predict

NAME = "LIBTwinSVM"
RIDGE = 2.0**-7  # fixed in its source, so ours is given the same
_ROOT = Path(__file__).resolve().parents[1]
_VENV_DIRECTORY = _ROOT / ".venv" / "peers" / "libtwinsvm"
_VENV_PYTHON = _VENV_DIRECTORY / "bin" / "python"
_READY_MARKER = _VENV_DIRECTORY / "ready"
_SUPPORTED_PYTHONS = ("python3.11", "python3.10", "python3.9")
_PIP_INSTALL_ARGUMENTS = (
    ["numpy==1.23.5", "cython==0.29.37", "setuptools==59.8.0", "wheel", "scikit-learn<1.4", "scipy<1.12"],
    ["--no-deps", "--no-build-isolation", "libtwinsvm==0.3.0"],
)
_BUILD_REQUIREMENTS = (
    "Python 3.9 to 3.11, a C++ compiler, and BLAS and LAPACK (Debian: libblas-dev, liblapack-dev)"
)


class _Worker(NamedTuple):
    process: subprocess.Popen[str] | None
    description: str  # its versions, or why `process` is None


def time_points(
    model_name: str, points: Sequence[Params], problem: Problem, workload: Workload = time_fit_and_predict
) -> Timing:
    """Time `workload` in the worker process. `model_name` and `points` use twinexp's names."""
    process = _get_worker().process
    if process is None:
        return make_missing_timing(f"{NAME} is not running")
    request = {
        "workload_name": workload.__name__,
        "model_name": model_name,
        "points": points,
        "X": problem.X,
        "y": problem.y,
        "folds": problem.folds,
    }
    print(json.dumps(request, default=lambda array: array.tolist()), file=process.stdin, flush=True)
    reply = process.stdout.readline()
    if reply:
        return Timing(*json.loads(reply))
    _get_worker.cache_clear()
    _get_worker()
    return make_missing_timing(f"{NAME} crashed")


def describe_worker() -> list[str]:
    """Return a line with its versions or why it is missing, or no line if no section used it."""
    if _get_worker.cache_info().currsize == 0:
        return []
    return [f"{NAME}: {_get_worker().description}"]


@cache
def _get_worker() -> _Worker:
    """Start the worker on first use, building its environment if necessary."""
    try:
        _build_environment()
    except (OSError, subprocess.CalledProcessError) as error:
        print(getattr(error, "stderr", None) or error, file=sys.stderr)
        return _Worker(None, f"the build failed, so it is not measured. It requires {_BUILD_REQUIREMENTS}.")
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    # Its old OpenBLAS does not recognise new processors, and would fall back to a slow kernel.
    for library in threadpool_info():
        if library["internal_api"] == "openblas":
            environment["OPENBLAS_CORETYPE"] = library["architecture"]
    process = subprocess.Popen(
        [_VENV_PYTHON, "-m", "benchmarks.libtwinsvm_worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=_ROOT,
        env=environment,
    )
    versions = process.stdout.readline().strip()
    if not versions:
        return _Worker(None, f"did not start. Delete {_VENV_DIRECTORY.relative_to(_ROOT)} to rebuild it.")
    return _Worker(process, versions)


def _build_environment() -> None:
    if _READY_MARKER.exists():
        return
    print(f"Building {NAME} in {_VENV_DIRECTORY}. This happens once.", file=sys.stderr)
    python = next(filter(shutil.which, _SUPPORTED_PYTHONS), _SUPPORTED_PYTHONS[0])
    commands = [[python, "-m", "venv", "--clear", _VENV_DIRECTORY]]
    commands += [[_VENV_PYTHON, "-m", "pip", "install", *arguments] for arguments in _PIP_INSTALL_ARGUMENTS]
    for command in commands:
        subprocess.run(command, check=True, capture_output=True, text=True)
    _READY_MARKER.touch()
