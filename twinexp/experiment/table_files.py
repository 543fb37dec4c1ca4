"""Reads the auxiliary tables that a config can name, which have fixed column names."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from twinexp.data.readers.dispatch import read_table
from twinexp.data.spec import DatasetSpec
from twinexp.data.table import Table, normalize_name
from twinexp.data.values import ColumnValues
from twinexp.errors import InputError, ReadingError, format_suggestion

NAME_COLUMNS = ["dataset", "method", "metric"]  # these hold text, and all other columns hold numbers
_NULLABLE_COLUMNS = {"std"}
_MAX_LISTED_COLUMNS = 10  # keeps an error message on one line


def read_table_file(path: Path, required: list[str], optional: list[str]) -> tuple[Table, pd.DataFrame]:
    """Return the table, which locates errors, and its parsed `required` and `optional` columns."""
    spec = DatasetSpec.model_validate({"path": str(path), "header": True})
    try:
        table = read_table(path, spec)
        table.frame = table.frame.rename(columns=normalize_name)
        _check_header(table, required, optional)
        names = table.frame.columns.intersection(required + optional)
        return table, pd.DataFrame({name: _parse_column(table, name, spec) for name in names})
    except ReadingError as error:
        # Omits the advice about dataset keys, which these tables do not take.
        raise InputError(error.problem) from None


def _check_header(table: Table, required: Sequence[str], optional: Sequence[str]) -> None:
    columns = table.frame.columns
    if columns.has_duplicates:
        raise table.make_error(f"two columns are named '{columns[columns.duplicated()][0]}'.")
    for name in required:
        if name not in columns:
            header = ", ".join(columns[:_MAX_LISTED_COLUMNS])
            raise table.make_error(f"there is no column '{name}'. The header has: {header}.")
    # Other columns are ignored, unless one is probably a misspelling of an optional column.
    absent_names = [name for name in optional if name not in columns]
    for name in columns.difference([*required, *optional]):
        if get_close_matches(name, absent_names):
            raise table.make_error(f"unknown column '{name}'. {format_suggestion(name, absent_names)}")


def _parse_column(table: Table, name: str, spec: DatasetSpec) -> np.ndarray:
    column = ColumnValues(table, name, spec)
    values = (
        np.asarray(column.to_categorical(), dtype=object) if name in NAME_COLUMNS else column.to_numbers()
    )
    is_missing = pd.isna(values)
    if name not in _NULLABLE_COLUMNS and is_missing.any():
        raise table.make_error("the value is missing.", name, int(is_missing.argmax()))
    return values
