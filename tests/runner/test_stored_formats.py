"""The JSON keys of the manifest and of cache entries do not follow the names in the code."""

import gzip
import json

import pytest

from twinexp.errors import InputError
from twinexp.runner.job_cache import CACHE_FORMAT, CacheEntry, SourceFile, decode_entry, encode_entry
from twinexp.runner.manifest import Manifest, Owner, read_manifest, write_manifest

TABLES = {"folds": {"accuracy": [0.5]}}


def compress_json(document):
    return gzip.compress(json.dumps(document).encode())


def test_manifest_round_trips_through_format1_keys(tmp_path):
    path = tmp_path / "manifest.json"
    manifest = Manifest(Owner(["id"], ["input hash"]), {"folds.csv": ["checksum"]}, "report hash")
    write_manifest(path, manifest)
    assert json.loads(path.read_text()) == {
        "format": 1,
        "owner": ["id"],
        "cells": ["input hash"],
        "files": {"folds.csv": ["checksum"]},
        "finished": "report hash",
    }
    assert read_manifest(path) == manifest


def test_cache_entry_round_trips_through_format1_keys():
    entry = CacheEntry(TABLES, [SourceFile(["helper.py"], "checksum")])
    content = encode_entry("key", entry)
    assert json.loads(gzip.decompress(content)) == {
        "format": 1,
        "key": "key",
        "tables": TABLES,
        "sources": [{"paths": ["helper.py"], "checksum": "checksum"}],
    }
    assert decode_entry("key", content) == entry


def test_cache_entry_without_sources_is_accepted():
    assert decode_entry("key", compress_json({"format": 1, "key": "key", "tables": TABLES})).tables == TABLES


def test_newer_cache_format_is_rejected():
    with pytest.raises(InputError, match="newer twinexp"):
        decode_entry("key", compress_json({"format": CACHE_FORMAT + 1}))
