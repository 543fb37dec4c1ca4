"""Compiled code on disk: one checksummed file per key. An I/O error or a corrupt file is a cache miss."""

import hashlib
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from numba.core import config
from numba.misc.appdirs import user_cache_dir

# Each CPU type, library version and source edit adds a set of entries, so old ones must be evicted.
MAX_DIRECTORY_BYTES = 2**27
_DIRECTORY_NAME = "twinexp-compiled"
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def read_entry(key: str) -> bytes | None:
    """Return the payload stored under `key`, or None on a cache miss."""
    for directory in _list_directories():
        with suppress(OSError):
            content = (directory / key).read_bytes()
            checksum = content[:_CHECKSUM_BYTES]
            payload = content[_CHECKSUM_BYTES:]
            if checksum == _compute_checksum(key, payload):
                with suppress(OSError):
                    os.utime(directory / key)  # eviction is ordered by modification time
                return payload
    return None


def write_entry(key: str, payload: bytes) -> None:
    """Store `payload` in the first directory that accepts it, if any does."""
    for directory in _list_directories(create=True):
        temporary_path = directory / f"{uuid.uuid4().hex}.tmp"
        try:
            _evict_least_recently_used(directory)
            temporary_path.write_bytes(_compute_checksum(key, payload) + payload)
            temporary_path.replace(directory / key)
        except OSError:
            with suppress(OSError):
                temporary_path.unlink()
        else:
            return


def is_writable() -> bool:
    """Return whether any cache directory accepts a write."""
    for directory in _list_directories(create=True):
        with suppress(OSError), tempfile.TemporaryFile(dir=directory, buffering=0) as file:
            return file.write(b"\0") == 1
    return False


def _list_directories(create: bool = False) -> Iterator[Path]:
    """Yield NUMBA_CACHE_DIR or else the package's __pycache__, then the user's cache directory."""
    preferred = Path(vars(config)["CACHE_DIR"] or Path(__file__).with_name("__pycache__"), _DIRECTORY_NAME)
    if create:
        with suppress(OSError):
            preferred.mkdir(parents=True, exist_ok=True)
    yield preferred
    fallback = Path(user_cache_dir(_DIRECTORY_NAME, appauthor=False))
    if not fallback.is_absolute():  # no home directory: "~" was not expanded
        return
    try:
        if create:
            fallback.mkdir(mode=0o700, parents=True, exist_ok=True)
        owner = fallback.stat().st_uid
    except OSError:
        return
    # Entries are unpickled and executed, and HOME can be a shared directory such as /tmp.
    if not hasattr(os, "geteuid") or owner == os.geteuid():
        yield fallback


def _compute_checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()


@cache  # once per process
def _evict_least_recently_used(directory: Path) -> None:
    entries = []
    for path in directory.iterdir():
        with suppress(OSError):  # another process may be evicting too
            status = path.stat()
            entries.append((status.st_mtime, status.st_size, path))
    total_bytes = 0
    for _, size, path in sorted(entries, reverse=True):
        total_bytes += size
        if total_bytes > MAX_DIRECTORY_BYTES:
            with suppress(OSError):
                path.unlink()
