"""Atomic file replacement."""

import os
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

TEMPORARY_SUFFIX = ".part"


def write_atomically(contents: Mapping[Path, bytes], staging_directory: Path | None = None) -> None:
    """Replace each file by a rename, after all are synced, so that a full disk changes none of them.

    Temporary files go in `staging_directory`, or by default beside their targets.
    """
    temporary_paths = {
        path: (staging_directory or path.parent) / f".{uuid.uuid4().hex}{TEMPORARY_SUFFIX}"
        for path in contents
    }
    try:
        for path, temporary_path in temporary_paths.items():
            with temporary_path.open("xb") as file:
                file.write(contents[path])
                file.flush()
                os.fsync(file.fileno())
            if path.is_file():
                shutil.copymode(path, temporary_path)
        for path, temporary_path in temporary_paths.items():
            temporary_path.replace(path)
    finally:
        for temporary_path in filter(os.path.exists, temporary_paths.values()):
            temporary_path.unlink()
