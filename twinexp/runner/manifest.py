"""The manifest of an output directory, and its stored format.

The JSON keys belong to the stored format: do not rename them with the code.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from twinexp.errors import InputError
from twinexp.persistence.atomic import write_atomically

MANIFEST_FORMAT = 1


class Owner(NamedTuple):
    """The identity of the experiment that writes to an output directory."""

    experiment_ids: list[str]  # any one of them identifies the experiment
    input_hashes: list[str]  # of its jobs


@dataclass
class Manifest:
    """Which experiment owns an output directory, and which files twinexp wrote there."""

    owner: Owner = field(default_factory=lambda: Owner([], []))
    # By file name. While a file is being replaced, both its old and its new checksum are listed.
    checksums: dict[str, list[str]] = field(default_factory=dict)
    report_hash: str = ""  # empty until every job has succeeded and every file is written


def write_manifest(path: Path, manifest: Manifest) -> None:
    document = {
        "format": MANIFEST_FORMAT,
        "owner": manifest.owner.experiment_ids,
        "cells": manifest.owner.input_hashes,
        "files": manifest.checksums,
        "finished": manifest.report_hash,
    }
    write_atomically({path: json.dumps(document).encode()})


def read_manifest(path: Path) -> Manifest:
    """Read any format up to `MANIFEST_FORMAT`. A missing or corrupt manifest tracks no files."""
    try:
        document = json.loads(path.read_bytes())
        stored_format = document["format"]
        if stored_format <= MANIFEST_FORMAT:
            return Manifest(
                owner=Owner(experiment_ids=document["owner"], input_hashes=document["cells"]),
                checksums=document["files"],
                report_hash=document["finished"],
            )
    except FileNotFoundError, ValueError, KeyError, TypeError:
        return Manifest()
    raise InputError(
        f"A newer twinexp wrote {path} in format {stored_format}, and this version reads up to "
        f"format {MANIFEST_FORMAT}. Upgrade twinexp, or choose another directory."
    )
