"""CPU time attribution. Each workload consumes a set amount of CPU time, so load cannot change a result."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest

from twinexp.clock import get_cpu_seconds, isolate_thread_clock

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs per-thread CPU clocks")
CPU_SECONDS = 0.1


def consume_cpu(seconds=CPU_SECONDS):
    deadline = time.thread_time() + seconds
    while time.thread_time() < deadline:
        pass


def run_in_new_thread(function):
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(function).result()


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_joblib_workers_are_counted(backend):
    def consume_in_worker():
        deadline = time.thread_time() + CPU_SECONDS
        while time.thread_time() < deadline:
            pass

    parallel = joblib.Parallel(n_jobs=2, backend=backend)
    parallel(joblib.delayed(consume_in_worker)() for _ in range(2))  # excludes start-up from the sum
    start = get_cpu_seconds()
    parallel(joblib.delayed(consume_in_worker)() for _ in range(4))
    assert get_cpu_seconds() - start >= 3 * CPU_SECONDS
    joblib.externals.loky.get_reusable_executor().shutdown()


def test_isolated_clock_counts_descendant_threads_and_no_other_job():
    barrier = threading.Barrier(2)

    def measure_job(seconds):
        isolate_thread_clock()
        start = get_cpu_seconds()
        barrier.wait()
        run_in_new_thread(lambda: run_in_new_thread(lambda: consume_cpu(seconds)))
        with ThreadPoolExecutor(1) as still_running:
            still_running.submit(consume_cpu, seconds).result()
            barrier.wait()
            return get_cpu_seconds() - start

    with ThreadPoolExecutor(2) as executor:
        short_job, long_job = executor.map(measure_job, [CPU_SECONDS, 3 * CPU_SECONDS])
    assert 2 * CPU_SECONDS <= short_job < 5 * CPU_SECONDS
    assert long_job >= 6 * CPU_SECONDS
