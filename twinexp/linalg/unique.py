"""Grouping of the equal rows of a table that is stored by column."""

from collections.abc import Sequence

import numpy as np

from twinexp.linalg.vector import Array


def find_distinct_rows(columns: Sequence[Array], row_count: int) -> tuple[Array, Array]:
    """Return the index of the first row of each group of equal rows, and each row's group index."""
    group_indices = np.zeros(row_count, dtype=np.intp)
    first_rows = group_indices[:1]
    if row_count <= 1:
        return first_rows, group_indices
    for column in columns:
        sortable_column = column.astype(str) if column.dtype == object else column
        _, value_indices = np.unique(sortable_column, return_inverse=True)
        keys = group_indices * row_count + value_indices
        _, first_rows, group_indices = np.unique(keys, return_index=True, return_inverse=True)
    return first_rows, group_indices
