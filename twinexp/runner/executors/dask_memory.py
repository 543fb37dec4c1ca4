"""The memory check of Dask workers, repeated as they join."""

import math
import time
from collections.abc import Iterable
from typing import Any

from twinexp.evaluation.job import Job
from twinexp.runner.memory import check_job_memory

_POLL_INTERVAL_SECONDS = 1.0  # each poll is a request to the scheduler
_LIMIT_DESCRIPTION = "on the largest worker before Dask pauses or stops it (`--memory-limit`)"


class WorkerMemoryCheck:
    """Tracks the usable memory of each worker that a Dask client has seen."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._usable_bytes: dict[str, float] = {}  # by worker address
        self._next_poll_time = -math.inf

    @property
    def has_workers(self) -> bool:
        """Whether any worker had joined by the last poll."""
        return bool(self._usable_bytes)

    def check_new_workers(self, jobs: Iterable[Job]) -> None:
        """Poll the scheduler if that is due. If a worker has joined, raise if a job fits in no worker."""
        if time.monotonic() < self._next_poll_time:
            return
        addresses = set(self._client.nthreads())
        if new_addresses := sorted(addresses - self._usable_bytes.keys()):
            self._usable_bytes |= self._fetch_usable_bytes(new_addresses)
            self._check_largest_job(jobs, addresses)
        self._next_poll_time = time.monotonic() + _POLL_INTERVAL_SECONDS

    def _check_largest_job(self, jobs: Iterable[Job], addresses: set[str]) -> None:
        # A worker that did not respond may be large enough. It is queried again at the next poll.
        usable_bytes = max(self._usable_bytes.get(address, math.inf) for address in addresses)
        if math.isfinite(usable_bytes):
            check_job_memory(max(jobs, key=lambda job: job.memory), int(usable_bytes), _LIMIT_DESCRIPTION)

    def _fetch_usable_bytes(self, addresses: list[str]) -> dict[str, float]:
        # Nested, so that it is pickled by value and the worker's event loop does not import twinexp.
        def get_usable_bytes(dask_worker: Any) -> float:
            import dask

            manager = dask_worker.memory_manager
            # A disabled threshold is False or None.
            pause_fraction = manager.memory_pause_fraction or 1.0
            terminate_fraction = dask.config.get("distributed.worker.memory.terminate") or 1.0
            return float((manager.memory_limit or math.inf) * min(1.0, pause_fraction, terminate_fraction))

        return dict(self._client.run(get_usable_bytes, workers=addresses, on_error="ignore"))
