"""The CPU clock for all reported times."""

import functools
import multiprocessing
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_install_lock = threading.Lock()
_excluded_seconds = 0.0


def get_cpu_seconds() -> float:
    """Return the CPU time in seconds, which unlike wall time does not depend on the machine's load.

    It covers this process and its children or, after `isolate_thread_clock`, this thread and the threads
    that it starts. Time inside `exclude_time` is not counted.
    """
    if sys.platform == "win32":  # counts CPU time in steps of 16 ms, longer than most fits
        return time.perf_counter() - _excluded_seconds
    descendants = _thread_state.own_descendants
    if descendants is not None:
        return time.thread_time() + descendants.get_seconds() - descendants.excluded_seconds
    return time.process_time() + _get_child_process_seconds() - _excluded_seconds


@contextmanager
def exclude_time() -> Iterator[None]:
    """Exclude this thread's time in the block from `get_cpu_seconds`. Blocks must not nest."""
    global _excluded_seconds
    read_clock = time.perf_counter if sys.platform == "win32" else time.thread_time
    start = read_clock()
    try:
        yield
    finally:
        seconds = read_clock() - start
        _excluded_seconds += seconds
        if _thread_state.root_descendants is not None:
            _thread_state.root_descendants.excluded_seconds += seconds


def _get_child_process_seconds() -> float:
    import resource

    seconds = 0.0
    # joblib keeps its worker processes alive, and getrusage counts only those that have exited.
    for child in multiprocessing.active_children():
        import psutil

        with suppress(psutil.NoSuchProcess):
            times = psutil.Process(child.pid).cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds + usage.ru_utime + usage.ru_stime


class _DescendantThreads:
    """The CPU time of the threads that one thread has started, directly or indirectly."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running_ids: set[int] = set()
        self._finished_seconds = 0.0
        self.excluded_seconds = 0.0

    def get_seconds(self) -> float:
        with self._lock:
            if not hasattr(time, "pthread_getcpuclockid"):  # macOS
                return self._finished_seconds
            clock_ids = map(time.pthread_getcpuclockid, self._running_ids)
            return self._finished_seconds + sum(map(time.clock_gettime, clock_ids))

    def track_thread(self, thread: threading.Thread) -> None:
        original_run = thread.run

        def run_tracked() -> None:
            _thread_state.root_descendants = self
            with self._lock:
                self._running_ids.add(threading.get_ident())
            try:
                original_run()
            finally:
                with self._lock:
                    self._running_ids.discard(threading.get_ident())
                    self._finished_seconds += time.thread_time()

        thread.run = run_tracked  # type: ignore[method-assign]


class _ThreadState(threading.local):
    # Set in a thread that has called `isolate_thread_clock`.
    own_descendants: _DescendantThreads | None = None
    # The same object, in that thread and in all of its descendants.
    root_descendants: _DescendantThreads | None = None


_thread_state = _ThreadState()


def isolate_thread_clock() -> None:
    """Make `get_cpu_seconds` in this thread exclude other jobs in the process, such as a Dask worker's."""
    with _install_lock:
        _install_thread_tracking()
    if _thread_state.own_descendants is None:
        _thread_state.own_descendants = _DescendantThreads()
        _thread_state.root_descendants = _thread_state.own_descendants


@functools.cache
def _install_thread_tracking() -> None:
    # Neither Python nor the operating system records which thread started another.
    original_start = threading.Thread.start

    def start_tracked(self: threading.Thread) -> None:
        if _thread_state.root_descendants is not None:
            _thread_state.root_descendants.track_thread(self)
        original_start(self)

    threading.Thread.start = start_tracked  # type: ignore[method-assign]
