"""The wall time and peak memory of a twinexp command, in its own process."""

import math
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.memory import read_peak_memory

_POLL_INTERVAL_SECONDS = 0.1


class CommandCost(NamedTuple):
    seconds: float
    peak_bytes: float  # of the largest process; NaN if unavailable


def measure_command(working_directory: Path, *arguments: str) -> CommandCost:
    """Run `twinexp ARGUMENTS`. Raise RuntimeError if its exit status is not 0."""
    peaks: list[float] = []
    has_exited = threading.Event()

    def poll_memory(pid: int) -> None:
        with suppress(psutil.NoSuchProcess):
            while not has_exited.wait(_POLL_INTERVAL_SECONDS):
                child_pids = [child.pid for child in psutil.Process(pid).children()]
                peaks.extend(map(read_peak_memory, [pid, *child_pids]))

    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "twinexp", *arguments],
        cwd=working_directory,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    threading.Thread(target=poll_memory, args=[process.pid], daemon=True).start()
    _, error_output = process.communicate()
    seconds = time.perf_counter() - start
    has_exited.set()
    if process.returncode != 0:
        command = " ".join(["twinexp", *arguments])
        raise RuntimeError(f"`{command}` exited with status {process.returncode}:\n{error_output}")
    return CommandCost(seconds, max((peak for peak in peaks if not math.isnan(peak)), default=math.nan))
