"""Read the free memory and the memory limits from the operating system."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil


class ProcessLimit(NamedTuple):
    free_bytes: int
    name: str  # the shell command that sets the limit


class _CgroupLayout(NamedTuple):
    controller: str
    limit_file: str
    usage_file: str
    reclaimable_key: str  # the entry of memory.stat for page cache that the kernel can drop


_CGROUP_V2 = _CgroupLayout("", "memory.max", "memory.current", "inactive_file")
_CGROUP_V1 = _CgroupLayout("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")


def read_free_bytes() -> int:
    """Return the memory that this process and its workers can allocate in total."""
    return min([int(psutil.virtual_memory().available), *read_cgroup_free_bytes(Path("/"))])


def read_cgroup_free_bytes(root: Path) -> Iterator[int]:
    """Yield the free bytes under each limit of this process's cgroup and of its ancestors."""
    groups = _read_cgroup_membership(root / "proc/self/cgroup")
    for layout in (_CGROUP_V2, _CGROUP_V1):
        process_group = groups.get(layout.controller, Path())
        for group in (process_group, *process_group.parents):
            directory = root / "sys/fs/cgroup" / layout.controller / group
            try:
                stats = dict(line.split() for line in (directory / "memory.stat").read_text().splitlines())
                limit_bytes = int((directory / layout.limit_file).read_text())
                used_bytes = int((directory / layout.usage_file).read_text())
                reclaimable_bytes = int(stats[layout.reclaimable_key])
            except OSError, ValueError, KeyError:
                continue  # the controller is not mounted, or the limit is "max"
            yield limit_bytes - used_bytes + reclaimable_bytes


def _read_cgroup_membership(path: Path) -> dict[str, Path]:
    """Return the relative path of this process's cgroup, by controller."""
    groups = {}
    if path.exists():
        for line in path.read_text().splitlines():
            _, controller, group = line.split(":", 2)
            groups[controller] = Path(group.lstrip("/"))
    return groups


def read_process_limits() -> Iterator[ProcessLimit]:
    """Yield each memory resource limit of this process, which every worker inherits."""
    if sys.platform != "linux":  # other systems do not enforce them on mmap
        return
    import resource

    usage = psutil.Process().memory_info()
    for resource_id, mapped_bytes, name in [
        (resource.RLIMIT_AS, usage.vms, "ulimit -v"),
        (resource.RLIMIT_DATA, usage.data, "ulimit -d"),
    ]:
        soft_limit, _ = resource.getrlimit(resource_id)
        if soft_limit != resource.RLIM_INFINITY:
            yield ProcessLimit(soft_limit - mapped_bytes, name)
