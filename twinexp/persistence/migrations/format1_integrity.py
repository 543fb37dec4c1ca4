"""Detect damage in a format-1 record, whose run.json has no checksums."""

import json
from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from twinexp.persistence.checksums import (
    RUN_FILE,
    DamagedRecordError,
    compute_accepted_checksums,
    read_record_file,
)
from twinexp.persistence.csv_tables import require_columns

# These are fixed by the released format, so they are not shared with the current one.
_FOLDS_FILE = "folds.csv"
_SEARCHES_FILE = "searches.csv"
_HISTORY_FILE = "history.csv.gz"
_PREDICTIONS_FILE = "predictions.csv"
_MANIFEST_FILE = ".twinexp/manifest.json"
_REQUIRED_FILES = (_FOLDS_FILE, _SEARCHES_FILE, _HISTORY_FILE)
_OPTIONAL_FILES = (_PREDICTIONS_FILE, "surface.csv.gz")
_KEY_COLUMNS = ["dataset", "method", "repeat", "fold"]
_COUNT_COLUMNS = {
    _FOLDS_FILE: ["n_test"],
    _SEARCHES_FILE: ["evaluations"],
    _HISTORY_FILE: ["evaluation"],
    _PREDICTIONS_FILE: [],
}


class _RowKey(NamedTuple):
    dataset: str
    method: str
    repeat: int
    fold: int

    def __str__(self) -> str:
        return f"{self.method} on {self.dataset}, repeat {self.repeat}, fold {self.fold}"


def read_format1_files(directory: Path) -> dict[str, bytes]:
    """Return the content of each table file, verified against the manifest if that lists the file."""
    expected = _read_manifest_checksums(directory)
    optional_names = [name for name in _OPTIONAL_FILES if name in expected or (directory / name).exists()]
    names = [*_REQUIRED_FILES, *optional_names, RUN_FILE]
    contents = {name: read_record_file(directory / name) for name in names}
    actual = {name: compute_accepted_checksums(name, contents[name]) for name in names if name in expected}
    # An interrupted write lists old and new checksums. The files must be all old or all new.
    old_mismatches = [name for name in actual if expected[name][0] not in actual[name]]
    new_mismatches = [name for name in actual if expected[name][-1] not in actual[name]]
    if old_mismatches and new_mismatches:
        raise DamagedRecordError.for_mismatch(directory / new_mismatches[0], _MANIFEST_FILE)
    del contents[RUN_FILE]
    return contents


def verify_format1_structure(directory: Path, run: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
    """Require exactly the rows that the config in `run` produces, except those of failed jobs."""
    for name, count_columns in _COUNT_COLUMNS.items():
        if name in tables:
            require_columns(directory / name, tables[name], [*_KEY_COLUMNS, *count_columns])
    config = run["config"]
    folds = tables[_FOLDS_FILE]
    fold_keys = _list_expected_folds(run, folds)
    _require_rows(directory / _FOLDS_FILE, folds, fold_keys)

    searches = tables[_SEARCHES_FILE]
    search_keys = {key for key in fold_keys if config["methods"][key.method]["optimizer"]["name"] != "none"}
    if config["protocol"]["tuning"] == "same-folds":
        search_keys = {_make_same_folds_key(key.dataset, key.method) for key in search_keys}
    _require_rows(directory / _SEARCHES_FILE, searches, search_keys)

    # A history reduced to its improvements still ends with the last evaluation of each search.
    last_evaluations = tables[_HISTORY_FILE].groupby(_KEY_COLUMNS)["evaluation"].max()
    _require_counts(directory / _HISTORY_FILE, last_evaluations, searches, "evaluations")
    if _PREDICTIONS_FILE in tables:
        row_counts = tables[_PREDICTIONS_FILE].groupby(_KEY_COLUMNS).size()
        _require_counts(directory / _PREDICTIONS_FILE, row_counts, folds, "n_test")


def _read_manifest_checksums(directory: Path) -> dict[str, list[str]]:
    """Return the checksums of each listed file, or nothing if the manifest is missing or unreadable."""
    try:
        files = json.loads((directory / _MANIFEST_FILE).read_bytes())["files"]
        return {name: list(checksums) for name, checksums in files.items() if checksums}
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return {}


def _make_same_folds_key(dataset: str, method: str) -> _RowKey:
    """Return the key of the one search that serves all folds under `tuning: same-folds`."""
    return _RowKey(dataset, method, repeat=0, fold=-1)


def _list_expected_folds(run: dict[str, Any], folds: pd.DataFrame) -> set[_RowKey]:
    config = run["config"]
    protocol = config["protocol"]
    failed_keys = {_RowKey(*(failure[column] for column in _KEY_COLUMNS)) for failure in run["failures"]}

    # A `splits` file is not part of the record, so its fold count is the largest that any method has.
    observed_fold_counts: dict[tuple[str, int], int] = defaultdict(lambda: 1)
    for key in [*_list_row_keys(folds), *failed_keys]:
        dataset_repeat = (key.dataset, key.repeat)
        observed_fold_counts[dataset_repeat] = max(observed_fold_counts[dataset_repeat], key.fold + 1)

    fold_counts = dict.fromkeys(config["functions"]["names"], 1) if config["functions"] else {}
    for entry in run["datasets"]:
        has_one_fold = protocol["split"] == "holdout" or entry["test_rows"]
        fold_counts[entry["name"]] = 1 if has_one_fold else protocol["folds"]

    expected_keys: set[_RowKey] = set()
    for dataset, method, repeat in product(fold_counts, config["methods"], range(protocol["repeats"])):
        if _make_same_folds_key(dataset, method) in failed_keys:
            continue
        fold_count = (
            int(observed_fold_counts[dataset, repeat]) if protocol["splits"] else fold_counts[dataset]
        )
        expected_keys |= {_RowKey(dataset, method, repeat, fold) for fold in range(fold_count)}
    return expected_keys - failed_keys


def _list_row_keys(table: pd.DataFrame) -> list[_RowKey]:
    return list(map(_RowKey._make, table[_KEY_COLUMNS].itertuples(index=False, name=None)))


def _require_rows(path: Path, table: pd.DataFrame, expected_keys: set[_RowKey]) -> None:
    missing_keys = expected_keys.difference(_list_row_keys(table))
    if missing_keys:
        raise DamagedRecordError.for_file(path, f"the row of {min(missing_keys)} is missing")
    if len(table) != len(expected_keys):
        raise DamagedRecordError.for_file(path, f"expected {len(expected_keys)} rows, got {len(table)}")


def _require_counts(path: Path, counts: pd.Series, table: pd.DataFrame, column: str) -> None:
    """Require that `counts`, taken from the file `path`, equal `table[column]` for every row key."""
    actual_counts = counts.to_dict()
    for key, expected_count in zip(_list_row_keys(table), table[column], strict=True):
        actual_count = actual_counts.get(key, 0)
        if actual_count != expected_count:
            reason = f"expected {column} = {expected_count} for {key}, got {actual_count}"
            raise DamagedRecordError.for_file(path, reason)
