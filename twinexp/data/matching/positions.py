"""Matching of columns by position, when the training file or the new file has no header."""

from typing import NamedTuple

from twinexp.data.layout import Layout
from twinexp.data.matching.schema import TrainingSchema
from twinexp.data.messages import format_truncated_list
from twinexp.data.spec import DatasetSpec
from twinexp.data.spellings import merge_spellings
from twinexp.data.table import Table
from twinexp.data.values import ColumnValues

type ColumnMapping = dict[str, str]  # from a column of the training file to a column of the new file

_MAX_LISTED_NAMES = 6  # keeps the error readable for a wide table


class _LabelCounts(NamedTuple):
    """The numbers of distinct values in a column that are, and are not, training labels."""

    known: int
    unknown: int


def match_by_position(table: Table, schema: TrainingSchema, spec: DatasetSpec) -> ColumnMapping:
    """Return the only mapping that is consistent with the column count and the content of `table`."""
    layout = schema.layout
    mappings = _list_mappings(table, schema)
    if not mappings:
        raise table.make_error(
            f"without a header, columns are matched by position. Expected {len(layout.columns)} columns with "
            f"the class or {len(layout.columns) - 1} without, got {len(table.column_names)}."
        )
    default = mappings[0]
    alternatives = [
        mapping
        for mapping in mappings[1:]
        if any(mapping[name] != default[name] for name in schema.feature_names)
        and _matches_feature_types(table, mapping, schema, spec)
        and _matches_labels(table, mapping, layout, spec)
    ]
    if len(alternatives) == 1 and not _matches_feature_types(table, default, schema, spec):
        return alternatives[0]
    if alternatives:
        _report_mismatch(
            table,
            layout,
            f"its {len(table.column_names)} columns match two layouts by position: "
            f"({_format_mapping(default)}) and ({_format_mapping(alternatives[0])}).",
        )
    elif table.target is None and _contradicts_labels(table, default, layout, spec):
        _report_mismatch(
            table,
            layout,
            f"by position, column {default[layout.target]} is the class, but its values are not the "
            f"training labels ({format_truncated_list(layout.labels, _MAX_LISTED_NAMES)}).",
        )
    return default


def _list_mappings(table: Table, schema: TrainingSchema) -> list[ColumnMapping]:
    """Return the mappings that have the width of `table`, the default first."""
    layout = schema.layout
    new_names = [name for name in table.column_names if name != table.target]
    declared_target = {} if table.target is None else {layout.target: table.target}
    unused = set(layout.columns) - {layout.target, *schema.feature_names}
    omissions = [set(), {layout.target}, {layout.target, *unused}, unused]
    if layout.groups is not None:
        omissions += [{layout.groups, layout.target}, {layout.groups}]
    mappings: list[ColumnMapping] = []
    for omitted in omissions:
        training_names = [name for name in layout.columns if name not in omitted]
        if len(training_names) != len(new_names) or (declared_target and layout.target in training_names):
            continue
        mapping = dict(zip(training_names, new_names, strict=True)) | declared_target
        if mapping not in mappings:
            mappings.append(mapping)
    return mappings


def _matches_feature_types(
    table: Table, mapping: ColumnMapping, schema: TrainingSchema, spec: DatasetSpec
) -> bool:
    numeric_names = [name for name in schema.feature_names if name not in schema.categories]
    return all(ColumnValues(table, mapping[name], spec).is_mostly_numeric() for name in numeric_names)


def _matches_labels(table: Table, mapping: ColumnMapping, layout: Layout, spec: DatasetSpec) -> bool:
    """Return whether the class column is absent or has mostly training labels."""
    if layout.target not in mapping:
        return True
    counts = _count_labels(table, mapping[layout.target], layout, spec)
    return counts.known > counts.unknown


def _contradicts_labels(table: Table, mapping: ColumnMapping, layout: Layout, spec: DatasetSpec) -> bool:
    """Return whether the class column has mostly unknown values. A single one counts as a placeholder."""
    if layout.target not in mapping:
        return False
    counts = _count_labels(table, mapping[layout.target], layout, spec)
    return counts.unknown > max(counts.known, 1)


def _count_labels(table: Table, name: str, layout: Layout, spec: DatasetSpec) -> _LabelCounts:
    values = ColumnValues(table, name, spec).to_categorical()
    categories = merge_spellings(values, spec.case_sensitive, layout.labels).categories
    known_count = int(categories.isin(layout.labels).sum())
    return _LabelCounts(known=known_count, unknown=len(categories) - known_count)


def _report_mismatch(table: Table, layout: Layout, message: str) -> None:
    """Raise InputError, or add a note if the layout is not strict."""
    action = "Add a header row, or provide" if layout.has_header else "Provide"
    message += (
        f" {action} all {len(layout.columns)} columns of the training file in their order; "
        "for `predict`, the class column may be blank."
    )
    if layout.is_strict:
        raise table.make_error(message)
    table.notes.append(message)


def _format_mapping(mapping: ColumnMapping) -> str:
    names = list(mapping)
    if len(names) > _MAX_LISTED_NAMES:
        names = [*names[:3], "...", *names[-2:]]
    return ", ".join(names)
