"""The cache of job results: one gzipped JSON file per job. The gzip checksum detects corruption."""

import gzip
import json
import os
import re
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from twinexp.errors import InputError
from twinexp.experiment.loaded_sources import get_loaded_sources, hash_file
from twinexp.persistence.atomic import write_atomically

CACHE_FORMAT = 1
_COMPRESSION_LEVEL = 1  # the fastest, since every job pays for it
_CACHE_FILE_NAME = re.compile(r"[0-9a-f]{64}\.(json\.gz|part)")  # 0.1.0 staged its .part files here

type Tables = dict[str, dict[str, list[Any]]]  # table name -> column name -> values


class SourceFile(NamedTuple):
    """A file that a job loaded, and that its key may not cover."""

    paths: list[str]  # absolute, and relative to the cache for a moved or copied project
    checksum: str


class CacheEntry(NamedTuple):
    tables: Tables
    source_files: Sequence[SourceFile] = ()


def encode_entry(key: str, entry: CacheEntry) -> bytes:
    """Serialize an entry. The JSON keys belong to the stored format: do not rename them with the code."""
    document = {
        "format": CACHE_FORMAT,
        "key": key,
        "tables": entry.tables,
        "sources": [{"paths": source.paths, "checksum": source.checksum} for source in entry.source_files],
    }
    text = json.dumps(document, default=lambda numpy_scalar: numpy_scalar.item())
    return gzip.compress(text.encode(), _COMPRESSION_LEVEL)


def decode_entry(key: str, content: bytes) -> CacheEntry:
    """Parse an entry of any format up to `CACHE_FORMAT`. It is empty if corrupt or stored for another key."""
    try:
        document = json.loads(gzip.decompress(content))
        stored_format = document["format"]
        if stored_format <= CACHE_FORMAT:
            sources = document.get("sources", ())  # absent in 0.1.0
            source_files = [SourceFile(source["paths"], source["checksum"]) for source in sources]
            return CacheEntry(document["tables"] if document["key"] == key else {}, source_files)
    except OSError, EOFError, zlib.error, ValueError, KeyError, TypeError:
        return CacheEntry({})
    raise InputError(
        f"A newer twinexp cached these jobs in format {stored_format}, and this version reads up to "
        f"format {CACHE_FORMAT}. Upgrade twinexp, or run with --fresh."
    )


class JobCache:
    """A directory of job results, indexed by job key."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def load_tables(self, key: str) -> Tables:
        """Return a job's tables, or none if its entry is missing or corrupt, or a source file has changed."""
        path = self._get_entry_path(key)
        if not path.is_file():
            return {}
        entry = decode_entry(key, path.read_bytes())
        return entry.tables if all(map(self._is_source_unchanged, entry.source_files)) else {}

    def save_entry(self, key: str, content: bytes, source_checksums: Mapping[Path, str]) -> None:
        """Store an encoded entry, which stays valid while each file in `source_checksums` is unchanged."""
        if source_checksums:
            source_files = [self._describe_source(*item) for item in source_checksums.items()]
            content = encode_entry(key, CacheEntry(decode_entry(key, content).tables, source_files))
        self.directory.mkdir(exist_ok=True)
        write_atomically({self._get_entry_path(key): content}, self.directory.parent)

    def list_entry_paths(self) -> list[Path]:
        return [path for path in self.directory.glob("*") if _CACHE_FILE_NAME.fullmatch(path.name)]

    def delete_entries(self) -> None:
        for path in self.list_entry_paths():
            path.unlink()

    def _get_entry_path(self, key: str) -> Path:
        return self.directory / f"{key}.json.gz"

    def _describe_source(self, path: Path, checksum: str) -> SourceFile:
        directory = self.directory.resolve()
        paths = [str(path)]
        if path.drive == directory.drive:
            paths.append(os.path.relpath(path, directory))
        return SourceFile(paths, checksum)

    def _is_source_unchanged(self, source: SourceFile) -> bool:
        checksums = {hash_file(self.directory.resolve() / path) for path in source.paths} - {None}
        if checksums:
            return checksums == {source.checksum}
        return source.checksum in get_loaded_sources().values()  # the paths are a remote worker's
