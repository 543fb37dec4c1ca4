"""The user's source files that this process has executed, each with its checksum when it was loaded.

An audit hook records every way of loading one: import, importlib, `__import__` and runpy.
"""

import hashlib
import os
import sys
import sysconfig
import traceback
from functools import cache
from importlib import invalidate_caches
from pathlib import Path
from typing import Any

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
_LIBRARY_DIRECTORIES = (_PACKAGE_DIRECTORY, Path(sysconfig.get_path("stdlib")).resolve())

_checksums: dict[Path, str] = {}
_loaded_by_twinexp: set[Path] = set()
# Plugins are compiled under a bare file name, and their source is already in a job's cache key.
plugin_file_names: set[str] = set()


def is_installed_package(path: Path) -> bool:
    """Return whether `path` belongs to an installed distribution, which its version identifies."""
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def hash_file(path: Path) -> str | None:
    """Return the SHA-256 of a file, or None if it cannot be read."""
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None


def get_loaded_sources() -> dict[Path, str]:
    """Return the checksum of each file as it was loaded. The main script is excluded."""
    _install_audit_hook()
    for path in _list_user_modules().values():
        if path in _checksums:
            continue
        checksum = hash_file(path)
        if checksum:
            _checksums[path] = checksum
    return dict(_checksums)


def unload_edited_sources() -> bool:
    """Return whether a file that twinexp loaded was edited, and if so unload all such files.

    Unedited files are unloaded too, because they may import the edited one.
    """
    checksums = get_loaded_sources()
    if all(hash_file(path) == checksums[path] for path in _loaded_by_twinexp & checksums.keys()):
        return False
    for name, path in _list_user_modules().items():
        if path in _loaded_by_twinexp:
            del sys.modules[name]
    while _loaded_by_twinexp:
        del _checksums[_loaded_by_twinexp.pop()]
    invalidate_caches()
    return True


def _list_user_modules() -> dict[str, Path]:
    main_module = sys.modules.get("__main__")
    paths = {}
    for name, module in sys.modules.copy().items():
        # Reads `__dict__`, since attribute access would import a lazy module.
        file_name = getattr(module, "__dict__", {}).get("__file__")
        if module is main_module or not isinstance(file_name, str):
            continue
        path = _resolve_user_file(os.path.abspath(file_name))
        if path is not None:
            paths[name] = path
    return paths


@cache
def _resolve_user_file(absolute_name: str) -> Path | None:
    if is_installed_package(Path(absolute_name)):
        return None
    path = Path(absolute_name).resolve()
    return None if any(map(path.is_relative_to, _LIBRARY_DIRECTORIES)) else path


@cache
def _install_audit_hook() -> None:
    sys.addaudithook(_record_execution)


def _record_execution(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "exec":
        return
    file_name = getattr(arguments[0], "co_filename", "<unknown>")
    if file_name.startswith("<") or file_name in plugin_file_names:
        return
    path = _resolve_user_file(os.path.abspath(file_name))
    if path is None or path in _loaded_by_twinexp:
        return
    checksum = hash_file(path)
    if checksum is None:
        return
    _checksums[path] = checksum
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe(1)))
    if any(str(name).startswith(("twinexp.", "twinexp_plugin_")) for name in callers):
        _loaded_by_twinexp.add(path)
