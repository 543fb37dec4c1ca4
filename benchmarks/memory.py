"""The peak resident memory of a process, on Linux."""

import math
import re
from pathlib import Path


def read_peak_memory(pid: int) -> float:
    """Return the peak in bytes, or NaN if it is unavailable. getrusage would include the parent's peak."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return math.nan
    match = re.search(r"VmHWM:\s*(\d+) kB", status)
    return 1024 * int(match[1]) if match else math.nan
