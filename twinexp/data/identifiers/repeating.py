"""Checks for repeating identifiers, which leak across folds unless `groups` is set."""

import numpy as np
import pandas as pd

from twinexp.data.identifiers import statistics
from twinexp.data.identifiers.candidates import (
    HIGH_CARDINALITY,
    LOW_CARDINALITY,
    MAX_PREDICTIVE_CHANGE_RATIO,
    Candidate,
)
from twinexp.data.identifiers.names import NameKind
from twinexp.data.spec import DatasetSpec
from twinexp.data.table import Table
from twinexp.errors import InputError


def check_named_groups(
    table: Table, candidates: list[Candidate], groups: np.ndarray | None, spec: DatasetSpec
) -> None:
    """Raise InputError if a column with an identifier name repeats, and `groups` does not cover it."""
    ungrouped = [
        candidate
        for candidate in candidates
        if candidate.is_named_identifier
        and candidate.has_repeats
        and _is_ungrouped(candidate, groups, spec)
        and _name_implies_groups(candidate)
    ]
    if ungrouped:
        # Grouping by the coarsest subject also keeps its visits or samples together.
        subjects = [candidate for candidate in ungrouped if candidate.name_kind is NameKind.SUBJECT]
        raise _make_groups_error(table, subjects or ungrouped, has_groups=groups is not None)


def check_unnamed_groups(table: Table, candidates: list[Candidate], features: pd.DataFrame) -> None:
    """Raise InputError if the values of a column indicate a repeating identifier, whatever its name."""
    ungrouped = [candidate for candidate in candidates if _values_imply_groups(candidate, features)]
    if ungrouped:
        raise _make_groups_error(table, ungrouped, has_groups=False)


def _is_ungrouped(candidate: Candidate, groups: np.ndarray | None, spec: DatasetSpec) -> bool:
    if groups is None:
        return spec.groups is not False
    return not (candidate.is_declared or statistics.is_nested(candidate.codes, groups[candidate.is_present]))


def _name_implies_groups(candidate: Candidate) -> bool:
    """Return whether the name is sufficient evidence, given `drop` and `keep`."""
    if candidate.name_kind is NameKind.ROW_NUMBER:  # restarts where tables were concatenated
        return not (candidate.is_declared or candidate.is_nearly_unique)
    return candidate.name_kind is NameKind.SUBJECT or not candidate.is_kept


def _values_imply_groups(candidate: Candidate, features: pd.DataFrame) -> bool:
    if candidate.name_kind is NameKind.MEASUREMENT or candidate.value_count <= LOW_CARDINALITY:
        return False
    if not statistics.has_constant_labels(candidate.codes, candidate.labels):
        return False
    if _is_ordered_predictor(candidate):
        return False
    # Copies of a row agree in every column, and stay in one fold without `groups`.
    rows = features[candidate.is_present]
    is_distinct = ~rows.duplicated().to_numpy()
    codes = candidate.codes[is_distinct]
    labels = candidate.labels[is_distinct]
    if not statistics.has_constant_labels(codes, labels):
        return False
    if not candidate.is_declared and candidate.value_count > HIGH_CARDINALITY:
        return True
    other_features = rows[is_distinct].drop(columns=candidate.name, errors="ignore")
    return not other_features.empty and statistics.has_clustered_features(codes, labels, other_features)


def _is_ordered_predictor(candidate: Candidate) -> bool:
    """Return whether close values share a label, as for a measurement, with rows not blocked by value."""
    if candidate.numbers is None or statistics.is_contiguous(candidate.codes):
        return False
    _, first_indices = np.unique(candidate.codes, return_index=True)
    values = candidate.numbers[first_indices]
    labels = candidate.labels[first_indices]
    return statistics.compute_label_change_ratio(values, labels) < MAX_PREDICTIVE_CHANGE_RATIO


def _make_groups_error(table: Table, candidates: list[Candidate], has_groups: bool) -> InputError:
    """Build the error for the candidate with the fewest values."""
    coarsest = min(candidates, key=lambda candidate: candidate.value_count)
    column = table.format_column(coarsest.name)
    alternative = f"`drop: [{column}]` or `keep: [{column}]`" if has_groups else "`groups: false`"
    return table.make_error(
        f"this appears to be a repeating id ({coarsest.value_count} values in {len(coarsest.codes)} rows), "
        f"and related rows in different folds inflate the scores. Set `groups: {column}` to keep them in "
        f"one fold. Only if rows that share a value are independent, set {alternative}.",
        coarsest.name,
    )
