"""Run jobs on a Dask cluster. Datasets and plugins are sent to the workers, so no shared disk is needed."""

import time
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any, override

from twinexp.errors import InputError
from twinexp.evaluation.job import Job
from twinexp.runner.environment import describe_environment
from twinexp.runner.executors.base import HEARTBEAT_SECONDS, Executor, ResultStream
from twinexp.runner.executors.dask_memory import WorkerMemoryCheck
from twinexp.runner.executors.dask_tasks import compute_remote_job, provide_dataset
from twinexp.runner.messages import logger
from twinexp.runner.worker import JobResult

_CONNECT_TIMEOUT_SECONDS = 10

# Dask is an optional dependency and slow to import, so its types are not named here.
type _Client = Any
type _Future = Any


class DaskExecutor(Executor):
    """Submits every job to the scheduler at `address`. Workers may join and leave during the run."""

    def __init__(self, address: str) -> None:
        self._address = address

    @override
    def execute_jobs(self, jobs: Mapping[str, Job], plugins: Mapping[str, str]) -> ResultStream:
        with self._connect_client() as client:
            memory_check = WorkerMemoryCheck(client)
            self._check_cluster(client, memory_check, jobs.values())
            if not memory_check.has_workers:
                logger.info(f"Waiting for workers to join {self._address}.")
            while not memory_check.has_workers:
                time.sleep(HEARTBEAT_SECONDS)
                yield None
                self._check_cluster(client, memory_check, jobs.values())

            pending_keys = _submit_jobs(client, jobs, plugins)
            completed_futures: SimpleQueue[_Future] = SimpleQueue()
            for future in pending_keys:
                future.add_done_callback(completed_futures.put)
            while pending_keys:
                self._check_cluster(client, memory_check, (jobs[key] for key in pending_keys.values()))
                try:
                    future = completed_futures.get(timeout=HEARTBEAT_SECONDS)
                except Empty:
                    yield None
                else:
                    result = self._fetch_result(future, pending_keys.pop(future))
                    future.release()
                    yield result

    def _connect_client(self) -> _Client:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                '--cluster needs Dask. In a clone of twinexp: pip install ".[cluster]"'
            ) from None
        try:
            return Client(self._address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"Cannot connect to a Dask scheduler at {self._address}: {error}") from error

    def _check_cluster(self, client: _Client, memory_check: WorkerMemoryCheck, jobs: Iterable[Job]) -> None:
        """Raise if the connection is lost, or if one of `jobs` fits in no worker."""
        if client.status != "running":
            raise self._make_cluster_error("the connection closed")
        try:
            memory_check.check_new_workers(jobs)
        except OSError as error:
            raise self._make_cluster_error(str(error)) from error

    def _fetch_result(self, future: _Future, key: str) -> JobResult:
        from distributed import KilledWorker

        try:
            result: JobResult = future.result()
        except KilledWorker:
            return JobResult(key, error_message="Its worker died on every attempt.")
        except InputError:
            raise
        except Exception as error:  # a job's own errors are returned in its result
            raise self._make_cluster_error(f"{type(error).__name__}: {error}") from error
        return result

    def _make_cluster_error(self, reason: str) -> InputError:
        return InputError(
            f"The cluster at {self._address} failed: {reason}. Each worker needs this version of twinexp "
            "installed. Completed jobs stay cached: run again to resume."
        )


def _submit_jobs(client: _Client, jobs: Mapping[str, Job], plugins: Mapping[str, str]) -> dict[_Future, str]:
    """Submit `jobs` with descending priority, and return the job key of each future."""
    datasets = {id(job.data): job.data for job in jobs.values()}
    with warnings.catch_warnings():
        # Each dataset is sent once, as a task. Scattered data would be lost with the worker that held it.
        warnings.filterwarnings("ignore", "Sending large graph")
        dataset_futures = {
            dataset_id: client.submit(provide_dataset, dataset, pure=False)
            for dataset_id, dataset in datasets.items()
        }
    keys = {}
    for index, (key, job) in enumerate(jobs.items()):
        future = client.submit(
            compute_remote_job,
            key,
            replace(job, data=None),
            dataset_futures[id(job.data)],
            dict(plugins),
            describe_environment(),
            pure=False,
            priority=-index,
        )
        keys[future] = key
    return keys
