"""Checksums that ignore line endings, and the verification of a record's files."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from twinexp.errors import InputError

RUN_FILE = "run.json"
_BINARY_SUFFIXES = (".gz", ".pdf", ".png")


class DamagedRecordError(InputError):
    """A record file is missing, truncated, edited, or from another run."""

    @classmethod
    def for_file(cls, path: Path, reason: object) -> DamagedRecordError:
        return cls(f"Cannot read {path}: {reason}. Use `twinexp run` again to rewrite the record.")

    @classmethod
    def for_mismatch(cls, path: Path, checksum_source: str) -> DamagedRecordError:
        return cls.for_file(
            path,
            f"it does not match its checksum in {checksum_source}, "
            "so it was truncated, edited or written by another run",
        )


def normalize_newlines(name: str, content: bytes) -> bytes:
    """Convert the line endings of a text file to LF. The suffix of `name` tells text from binary."""
    if name.endswith(_BINARY_SUFFIXES):
        return content
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def compute_checksum(name: str, content: bytes) -> str:
    """Return the SHA-256 digest of the file `name`, independent of its line endings."""
    return hashlib.sha256(normalize_newlines(name, content)).hexdigest()


def compute_accepted_checksums(name: str, content: bytes) -> set[str]:
    """Return the checksums that a manifest may list for `content`: 0.1.0 hashed the raw bytes."""
    return {compute_checksum(name, content), hashlib.sha256(content).hexdigest()}


def read_record_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise DamagedRecordError.for_file(path, error.strerror) from error


def add_checksums(run: Mapping[str, Any], contents: Mapping[str, bytes]) -> dict[str, Any]:
    """Return `run` with the checksum of each file in `contents`, and of run.json itself."""
    checksums = {name: compute_checksum(name, content) for name, content in contents.items()}
    return {**run, "checksums": checksums | {RUN_FILE: _compute_run_checksum(run, checksums)}}


def read_verified_files(directory: Path, run: Mapping[str, Any]) -> dict[str, bytes]:
    """Return the content of each table file that `run` lists."""
    checksums = dict(run["checksums"])
    if checksums.pop(RUN_FILE, None) != _compute_run_checksum(run, checksums):
        raise DamagedRecordError.for_mismatch(directory / RUN_FILE, RUN_FILE)
    contents = {name: read_record_file(directory / name) for name in checksums}
    for name, content in contents.items():
        if compute_checksum(name, content) != checksums[name]:
            raise DamagedRecordError.for_mismatch(directory / name, RUN_FILE)
    return contents


def _compute_run_checksum(run: Mapping[str, Any], checksums: Mapping[str, str]) -> str:
    # Hashes the values and not the file, which cannot contain its own hash.
    return compute_checksum(RUN_FILE, json.dumps({**run, "checksums": checksums}, default=str).encode())
