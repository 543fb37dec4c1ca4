"""The hardware and software versions that run.json records."""

import platform
from pathlib import Path
from typing import Any

import joblib
import psutil

from twinexp import __version__
from twinexp.runner.environment import get_library_versions


def describe_machine(cluster_address: str | None) -> dict[str, Any]:
    """Return the `versions` and `hardware` entries of run.json."""
    hardware = {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _read_processor_name(),
        "cores": joblib.cpu_count(),
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
    }
    if cluster_address:
        hardware["computed on"] = "a Dask cluster, whose workers may differ"
    versions = {"twinexp": __version__, "python": platform.python_version(), **get_library_versions()}
    return {"versions": versions, "hardware": hardware}


def _read_processor_name() -> str:
    cpuinfo_path = Path("/proc/cpuinfo")
    if cpuinfo_path.exists():
        for line in cpuinfo_path.read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(": ")[2]
    return platform.processor()
