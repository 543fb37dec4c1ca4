"""A real scheduler and real workers, on the loopback interface only."""

import json
import logging
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from twinexp.errors import InputError
from twinexp.experiment.loading import load_experiment
from twinexp.runner.environment import describe_environment
from twinexp.runner.executors import dask_cluster
from twinexp.runner.experiment import run_experiment
from twinexp.runner.keys import compute_job_keys
from twinexp.runner.memory import WORKER_BYTES
from twinexp.runner.planning import plan_jobs

pytest.importorskip("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def scheduler_address(project, tmp_path_factory):
    cluster_directory = tmp_path_factory.mktemp("cluster")
    scheduler_file = cluster_directory / "scheduler.json"
    options = {
        "cwd": cluster_directory,
        "env": os.environ | {"DASK_TEMPORARY_DIRECTORY": str(cluster_directory)},
    }
    project.start_python(
        "-m", "dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", scheduler_file, **options
    )
    project.wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text().rstrip().endswith("}"))
    address = json.loads(scheduler_file.read_text())["address"]
    for _ in range(2):
        project.start_python(
            "-m", "dask", "worker", address, *LOOPBACK, "--nthreads", 1, "--no-nanny", **options
        )
    return address


def test_cluster_survives_killed_worker_and_reports_version_mismatch_and_lost_scheduler(
    project, scheduler_address, monkeypatch
):
    expected = project.compute_expected_rows()
    experiment = load_experiment(project.write_config())
    for name in ("a.csv", "plugin.py"):  # the workers must not depend on these files
        (project.directory / name).unlink()
    scheduler, *workers = project.processes
    project.set_fault("hang")
    with ThreadPoolExecutor(1) as thread_pool:
        future = thread_pool.submit(
            run_experiment, experiment, project.output_directory, cluster=scheduler_address
        )
        try:
            project.wait_until(lambda: len(project.list_search_pids()) >= 3 or future.done())
            hung_pid = project.list_search_pids()[2]
            assert hung_pid in [worker.pid for worker in workers]
            os.kill(hung_pid, signal.SIGKILL)
        finally:
            project.set_fault("")
        assert project.get_result_rows(future.result()) == expected

    with monkeypatch.context() as patch, pytest.raises(InputError, match="A worker's twinexp source is"):
        client_environment = describe_environment() | {"twinexp source": "0" * 64}
        patch.setattr(dask_cluster, "describe_environment", lambda: client_environment)
        run_experiment(experiment, project.output_directory, cluster=scheduler_address, fresh=True)
    assert len(project.list_cache_files()) == 4

    project.set_fault("hang")
    with ThreadPoolExecutor(1) as thread_pool, pytest.raises(InputError, match="run again to resume"):
        future = thread_pool.submit(
            run_experiment, experiment, project.output_directory, cluster=scheduler_address, fresh=True
        )
        project.wait_until(lambda: len(project.list_search_pids()) >= 3 or future.done())
        scheduler.terminate()
        future.result()


def test_unreachable_scheduler_raises_input_error(project, monkeypatch):
    monkeypatch.setattr(dask_cluster, "_CONNECT_TIMEOUT_SECONDS", 0.5)
    with (
        socket.socket() as reserved_socket,
        pytest.raises(InputError, match="Cannot connect to a Dask scheduler"),
    ):
        reserved_socket.bind(("127.0.0.1", 0))  # bound, but not listening
        project.run_experiment(cluster=f"tcp://127.0.0.1:{reserved_socket.getsockname()[1]}")


@pytest.mark.parametrize(("pause_fraction", "is_rejected"), [(0.8, True), (0.92, False)])
def test_joining_worker_is_checked_against_its_pause_threshold(project, caplog, pause_fraction, is_rejected):
    import dask
    from distributed import LocalCluster

    job = replace(plan_jobs(load_experiment(project.write_config()))[0], memory=3_600_000_000 - WORKER_BYTES)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    settings = {
        "distributed.worker.memory.pause": pause_fraction,
        "temporary-directory": str(project.directory),
    }
    plugins = load_experiment(project.config_path).plugins
    [key] = compute_job_keys([job], plugins)
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=0, processes=False, threads_per_worker=2, memory_limit="4GB", **options
        ) as cluster,
    ):
        caplog.set_level(logging.INFO, logger="twinexp")
        results = dask_cluster.DaskExecutor(cluster.scheduler_address).execute_jobs({key: job}, plugins)
        assert next(results) is None
        assert caplog.messages.count(f"Waiting for workers to join {cluster.scheduler_address}.") == 1
        cluster.scale(1)
        if is_rejected:
            with pytest.raises(InputError, match=r"needs about 3\.6 GB of memory, and 3\.2 GB is free"):
                list(results)
        else:
            assert [result.error_message for result in results if result] == [""]
