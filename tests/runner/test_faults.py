"""Fault injection in real processes. After each fault, the results must equal those of a run without it."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from twinexp.errors import InputError
from twinexp.record import Results
from twinexp.runner.output_files import list_output_names

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
FORCE_SPAWN_CODE = """
from twinexp.runner.executors import processes, selection
processes.CAN_FORK = False
selection._MIN_COST_TO_SPAWN = 0
"""


def is_process_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def start_blocked_run(project, fault, setup_code=""):
    """Start a run that caches two jobs and blocks in the third. Return its process and its worker's id."""
    project.set_fault(fault)
    process = project.start_cli_run("--jobs", 1, setup_code=setup_code)
    project.wait_until(lambda: len(project.list_cache_files()) == 2 and len(project.list_search_pids()) == 3)
    return process, project.list_search_pids()[-1]


def test_sigint_stops_workers_and_prints_resume_hint(project):
    process, worker_pid = start_blocked_run(project, "spin")
    os.killpg(process.pid, signal.SIGINT)
    _, stderr = process.communicate(timeout=30)
    assert process.returncode == 130
    assert "2 of 4 jobs cached" in stderr and "run the same command again" in stderr
    assert "Traceback" not in stderr
    assert not is_process_alive(worker_pid)
    project.set_fault("")
    assert project.run_experiment().run["computed_cells"] == 2
    assert project.get_result_rows() == project.compute_expected_rows()


@pytest.mark.parametrize(
    ("fault", "setup_code"), [("spin", ""), ("hang", FORCE_SPAWN_CODE)], ids=["default", "spawn"]
)
def test_concurrent_run_is_rejected_and_sigkill_leaves_no_worker_or_lock(project, fault, setup_code):
    if fault == "spin" and sys.platform != "linux":
        pytest.skip("only Linux stops a worker during compiled code")
    process, worker_pid = start_blocked_run(project, fault, setup_code)
    with pytest.raises(InputError, match="Another run is using"):
        project.run_experiment()
    process.kill()
    process.wait()
    project.wait_until(lambda: not is_process_alive(worker_pid), timeout=30)
    project.set_fault("")
    assert project.run_experiment().run["computed_cells"] == 2
    assert project.get_result_rows() == project.compute_expected_rows()


def test_crashed_worker_is_replaced(project):
    project.set_fault("crash once")
    results = project.run_experiment()
    assert len(project.list_search_pids()) == 5
    assert project.get_result_rows(results) == project.compute_expected_rows()


def test_job_that_crashes_twice_fails_without_affecting_other_jobs(project):
    project.config["methods"]["Untuned"] = {"optimizer": "none"}
    project.set_fault("crash")
    results = project.run_experiment()
    assert list(results.summary["status"]) == ["failed", "ok"]
    assert list(results.failures["reason"].str[:21]) == ["Its worker died twice"] * 2
    assert len(project.list_search_pids()) == 2 + 2 * 2


def test_failed_job_is_reported_and_retried_by_next_run(project):
    project.config["methods"]["Untuned"] = {"optimizer": "none"}
    project.set_fault("raise")
    process = project.start_cli_run("--jobs", 1)
    stdout, stderr = process.communicate()
    assert process.returncode == 1, stderr
    assert "ZeroDivisionError: injected fault (plugin.py, line" in stdout
    assert list(Results.load(project.output_directory).summary["status"]) == ["failed", "ok"]
    assert {path.name for path in project.output_directory.iterdir()} <= {
        ".twinexp",
        *list_output_names(["accuracy"]),
    }
    project.set_fault("")
    assert project.run_experiment().run["computed_cells"] == 2
    assert project.get_result_rows() == project.compute_expected_rows()
    assert not (project.output_directory / "failures.md").exists()


@pytest.mark.parametrize("max_file_bytes", [200, 1500], ids=["no file fits", "only cache entries fit"])
def test_full_disk_leaves_previous_results_unchanged(project, max_file_bytes):
    project.run_experiment()
    original_files = {
        path: path.read_bytes() for path in project.output_directory.iterdir() if path.is_file()
    }
    project.config["protocol"]["seed"] = 1
    process = project.start_cli_run(
        setup_code="import resource, sys; sys.dont_write_bytecode = True\n"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({max_file_bytes}, {max_file_bytes}))"
    )
    _, stderr = process.communicate()
    assert process.returncode == 2, stderr
    assert "Cannot write to" in stderr and "Traceback" not in stderr
    assert {path: path.read_bytes() for path in original_files} == original_files
    assert project.run_experiment().run["computed_cells"] == (4 if max_file_bytes == 200 else 0)
    assert project.get_result_rows() == project.compute_expected_rows()


def test_spawned_workers_need_no_main_guard(project):
    script = project.directory / "script.py"
    script.write_text(
        f"{FORCE_SPAWN_CODE}\nimport twinexp\nprint('started')\n"
        f"twinexp.run({project.config!r}, out='out', jobs=2, quiet=True)\n"
    )
    process = project.start_python(script, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.communicate() == ("started\n", "")
    assert process.pid not in project.list_search_pids()
    assert project.get_result_rows() == project.compute_expected_rows()
