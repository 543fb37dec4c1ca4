"""Run jobs sequentially in the calling process."""

from collections.abc import Mapping
from typing import override

from threadpoolctl import threadpool_limits

from twinexp.evaluation.job import Job
from twinexp.runner.executors.base import Executor, ResultStream
from twinexp.runner.worker import compute_job


class InProcessExecutor(Executor):
    """For runs in which worker processes are unavailable or not worth their start-up time."""

    @override
    def execute_jobs(self, jobs: Mapping[str, Job], plugins: Mapping[str, str]) -> ResultStream:
        with threadpool_limits(1):
            for key, job in jobs.items():
                yield compute_job(key, job, plugins)
