"""Reads the table of published values that a config's `published` key names."""

from pathlib import Path
from typing import Any

import pandas as pd

from twinexp.config.document import Document
from twinexp.data.table import Table
from twinexp.errors import InputError, format_suggestion
from twinexp.evaluation.metrics import PERCENT_METRICS
from twinexp.experiment.definition import Experiment
from twinexp.experiment.table_files import NAME_COLUMNS, read_table_file
from twinexp.resources import PUBLISHED_DIRECTORY


def select_published_values(
    experiment: Experiment, document: Document, base_directory: Path, warnings: list[str]
) -> list[dict[str, Any]]:
    """Return the published rows whose dataset, method and metric are in the experiment, ignoring case."""
    if experiment.config.published is None:
        return []
    with document.locate_errors("published"):
        rows = _read_published_values(_find_published_file(experiment.config.published, base_directory))
    known_names = {
        "dataset": [*(data.source for data in experiment.datasets), *experiment.problems],
        "method": list(experiment.methods),
        "metric": experiment.recorded_metrics,
    }
    for column, names in known_names.items():
        name_by_folded_case = {name.casefold(): name for name in names}
        for row in rows:
            if row[column] not in names:
                row[column] = name_by_folded_case.get(row[column].casefold(), row[column])
        unknown_names = sorted({row[column] for row in rows} - set(names))
        if unknown_names and f"{column}s" not in document.overridden_keys:
            warnings.append(
                f"Published values are omitted for an unknown {column}: {', '.join(unknown_names)}."
            )
    return [row for row in rows if all(row[column] in names for column, names in known_names.items())]


def _find_published_file(name_or_path: str, base_directory: Path) -> Path:
    bundled_paths = {path.stem: path for path in sorted(PUBLISHED_DIRECTORY.glob("*.csv"))}
    path = bundled_paths.get(name_or_path, base_directory / Path(name_or_path).expanduser())
    if not path.exists():
        suggestion = format_suggestion(path.stem, bundled_paths)
        raise InputError(f"{path} is neither a file nor a bundled name. {suggestion}")
    return path


def _read_published_values(path: Path) -> list[dict[str, Any]]:
    table, frame = read_table_file(path, required=[*NAME_COLUMNS, "value"], optional=["std"])
    frame = frame.reindex(columns=[*NAME_COLUMNS, "value", "std"])
    _check_values(table, frame)
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return [{str(column): value for column, value in record.items()} for record in records]


def _check_values(table: Table, frame: pd.DataFrame) -> None:
    is_duplicate = frame.duplicated(NAME_COLUMNS).to_numpy()
    if is_duplicate.any():
        message = "this dataset, method and metric already has a value."
        raise table.make_error(message, None, int(is_duplicate.argmax()))
    scores = frame["value"][frame["metric"].str.casefold().isin(PERCENT_METRICS)]
    if len(scores) and not 1 < scores.max() <= 100:
        raise table.make_error(
            f"scores must be in percent, such as 94.73, but the highest is {scores.max():g}."
        )
    is_negative = (frame["std"] < 0).to_numpy()
    if is_negative.any():
        index = int(is_negative.argmax())
        message = f"a standard deviation cannot be negative, got {frame['std'].iloc[index]:g}."
        raise table.make_error(message, "std", index)
