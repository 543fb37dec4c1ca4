"""The functions that run on a Dask worker."""

import threading
from dataclasses import replace
from functools import cache

from joblib import parallel_config
from threadpoolctl import threadpool_limits

from twinexp.clock import isolate_thread_clock
from twinexp.data.dataset import Dataset
from twinexp.errors import InputError
from twinexp.evaluation.job import Job
from twinexp.experiment.plugins import install_plugins
from twinexp.runner.environment import describe_environment
from twinexp.runner.keys import compute_job_keys
from twinexp.runner.worker import JobResult, compute_job

_SHOWN_VERSION_LENGTH = 12  # shortens a source hash in a message
_VERSION_HINT = "Install the same version on the workers, and restart them."
_setup_lock = threading.Lock()  # a worker may run several jobs in threads


def provide_dataset(dataset: Dataset | None) -> Dataset | None:
    """Return `dataset`, as a task that all of its jobs depend on."""
    return dataset


def compute_remote_job(
    key: str, job: Job, dataset: Dataset | None, plugins: dict[str, str], client_environment: dict[str, str]
) -> JobResult:
    """Compute `job` on `dataset`. Raise if this worker's code differs from the client's."""
    # Checked for every job, because workers may join at any time.
    _check_environment(client_environment)
    with _setup_lock:
        install_plugins(plugins)
        _limit_native_threads(threading.get_ident())
    job = replace(job, data=dataset)
    if compute_job_keys([job], plugins) != [key]:
        raise InputError(
            f"A worker has a different version of the code that {job.method_name} imports. {_VERSION_HINT}"
        )
    isolate_thread_clock()
    # joblib's worker processes would be shared with the other jobs of this Dask worker.
    with parallel_config(backend="sequential"):
        return compute_job(key, job, plugins)


def _check_environment(client_environment: dict[str, str]) -> None:
    for name, actual in describe_environment().items():
        expected = client_environment.get(name, "none")
        if actual != expected:
            raise InputError(
                f"A worker's {name} is {actual[:_SHOWN_VERSION_LENGTH]}, expected "
                f"{expected[:_SHOWN_VERSION_LENGTH]}, so its results could differ. {_VERSION_HINT}"
            )


@cache
def _limit_native_threads(thread_id: int) -> None:
    """Set the limit once for each `thread_id`, because OpenMP's limit is per thread."""
    threadpool_limits(1)  # never restored: another thread of this worker may be running a job
