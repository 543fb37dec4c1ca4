"""The interface of an executor."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping

from twinexp.evaluation.job import Job
from twinexp.runner.worker import JobResult

HEARTBEAT_SECONDS = 0.25  # short enough for the progress bar's clock to advance smoothly

type ResultStream = Generator[JobResult | None]  # None is a heartbeat


class Executor(ABC):
    """A way to run jobs. `select_executor` chooses one for each run."""

    @abstractmethod
    def execute_jobs(self, jobs: Mapping[str, Job], plugins: Mapping[str, str]) -> ResultStream:
        """Call `compute_job` on each job, with one BLAS thread per job.

        Closing the generator must stop any job that is still running.

        Parameters
        ----------
        jobs : mapping of str to Job
            The jobs by cache key, in the order in which they should start.
        plugins : mapping of str to str
            The source of each plugin by file name. Pass it to `install_plugins` in any other process.

        Yields
        ------
        JobResult or None
            Exactly one result per job, in order of completion. A failed job has an `error_message`.
            While waiting, yield None about every `HEARTBEAT_SECONDS` to refresh the progress display.

        Raises
        ------
        InputError
            If the executor itself fails, so that no further job can run.
        """
