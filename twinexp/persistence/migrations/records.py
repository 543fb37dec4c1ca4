"""Read a format-1 record as one of the current format."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from twinexp.persistence.csv_tables import parse_table
from twinexp.persistence.migrations.format1_integrity import read_format1_files, verify_format1_structure

_FORMAT1_FORMULA_PATTERN = re.compile(r"'*(?![+-]\d+(\.\d+)?(e[+-]?\d+)?\Z)[=+\-@\t\r]")


def migrate_record(directory: Path, run: dict[str, Any]) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """Verify a format-1 record, and return its run.json values and its tables by file name.

    `run["format"]` keeps the stored number. The keys that format 1 lacks are filled in.
    """
    contents = read_format1_files(directory)
    tables = {
        name: parse_table(directory / name, content, _FORMAT1_FORMULA_PATTERN)
        for name, content in contents.items()
    }
    verify_format1_structure(directory, run, tables)
    _add_format1_defaults(run)
    return run, tables


def _add_format1_defaults(run: dict[str, Any]) -> None:
    """Make explicit the defaults that have changed since format 1, wherever they had an effect."""
    run["config"]["protocol"] |= {"duplicates": "split", "threshold": "fixed"}
    for dataset in run["datasets"]:
        dataset |= {"groups": None, "copies": 0}
    is_multiclass = any(len(dataset["class_counts"]) > 2 for dataset in run["datasets"])
    for method in run["config"]["methods"].values():
        if method["classifier"]:
            _add_classifier_defaults(method["classifier"], method["space"], is_multiclass)


def _add_classifier_defaults(classifier: dict[str, Any], space: dict[str, Any], is_multiclass: bool) -> None:
    name = classifier["name"]
    if name == "tbsvm" and classifier.get("kernel") != "linear" and "rule" not in space:
        classifier.setdefault("rule", "norm")
    if name == "svm" and is_multiclass:
        classifier["break_ties"] = False
    is_twin = name != "svm" and ":" not in name
    if is_twin and (classifier.get("class_weight") or "class_weight" in space):
        classifier["weighting"] = "loss"
