"""Start child processes that ignore Ctrl-C and exit with their parent."""

import ctypes
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from multiprocessing.process import BaseProcess

import psutil
from threadpoolctl import threadpool_limits

# A forked process starts in milliseconds, and inherits the libraries, compiled code and data.
# Forking is safe only on Linux. Elsewhere a worker is a new interpreter.
CAN_FORK = sys.platform == "linux"
_PR_SET_PDEATHSIG = 1  # from <linux/prctl.h>


def start_process(process: BaseProcess) -> None:
    """Start `process`. If forked, it inherits a limit of one BLAS thread."""
    # Setting the limit in the child would restart OpenBLAS's threads, whose spin-wait would be
    # charged to the first job.
    with warnings.catch_warnings(), threadpool_limits(1):
        # The other threads belong to BLAS or to a notebook, and the child uses neither.
        warnings.filterwarnings("ignore", ".*multi-threaded.*fork", DeprecationWarning)
        process.start()


def stop_process(process: BaseProcess) -> None:
    """Kill `process` if it is running, and wait for it to exit."""
    if process.is_alive():
        with suppress(psutil.NoSuchProcess):
            psutil.Process(process.pid).kill()  # loky's processes do not support `kill`
    process.join()


def attach_to_parent(parent_pid: int) -> None:
    """Set up a child process. Call this before anything else in it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and stops its children
    if CAN_FORK:  # the kernel delivers the signal even during compiled code
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent_pid:  # the parent exited before the call
            os._exit(1)
    else:
        threading.Thread(target=_exit_after_parent, args=(parent_pid,), daemon=True).start()
    sys.stdout = sys.stderr  # keeps a plugin's output out of the printed tables


def _exit_after_parent(parent_pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent_pid).wait()
    os._exit(1)
