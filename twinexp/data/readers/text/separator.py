"""Selection of the cell separator."""

import math
import re

from twinexp.data.layout import Layout
from twinexp.data.readers.text.rows import Row, find_modal_width, split_lines
from twinexp.data.values import is_number, normalize_text, parse_number

_SEPARATORS = "\t;|, "  # the first wins a tie
_UNSPLIT_CELL = re.compile(r"[\t;|,]|\d +\S|\S +\d")
_SPACE_PENALTY = 0.25  # spaces also occur inside names

# Bounds on the time that detection takes.
_SAMPLE_LINE_COUNT = 100
_SAMPLE_COLUMN_COUNT = 50


def choose_separator(lines: list[str], training_layout: Layout | None) -> str:
    """Return the training file's separator if it applies to `lines`, and otherwise the best-scoring one."""
    inherited = _inherit_separator(lines, training_layout)
    return inherited or max(_SEPARATORS, key=lambda separator: _score_separator(lines, separator))


def _inherit_separator(lines: list[str], layout: Layout | None) -> str | None:
    """Return the training separator if it was configured and splits `lines`, or if they are one column."""
    if layout is None or layout.separator is None:
        return None
    rows = _split_sample(lines, layout.separator)
    if rows and find_modal_width(rows) > 1:
        return layout.options.separator
    # Detection would split a single column of numbers at the decimal comma.
    cells = [normalize_text(row[0]) for row in rows[1:] or rows]
    numbers = [parse_number(cell, layout.decimal, allow_thousands=True) for cell in cells]
    is_numeric = sum(not math.isnan(number) for number in numbers) > len(numbers) / 2
    has_one_feature = len(layout.missing_rates) == 1
    return layout.separator if has_one_feature and is_numeric else None


def _score_separator(lines: list[str], separator: str) -> float:
    """Score highly a separator that gives rows of equal width, and cells that contain no other separator."""
    rows = _split_sample(lines, separator)
    if not rows:
        return -math.inf
    width = find_modal_width(rows)
    if width == 1:
        return -math.inf
    cells = [cell.strip() for row in rows for cell in row[:_SAMPLE_COLUMN_COUNT]]
    regular_count = sum(len(row) == width for row in rows)
    unsplit_count = sum(bool(_UNSPLIT_CELL.search(cell)) and not is_number(cell) for cell in cells)
    score = regular_count / len(rows) - unsplit_count / len(cells)
    return score - _SPACE_PENALTY if separator == " " else score


def _split_sample(lines: list[str], separator: str) -> list[Row]:
    return [row for row in split_lines(lines[:_SAMPLE_LINE_COUNT], separator) if any(row)]
