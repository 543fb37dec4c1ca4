"""Additive row hashes: a row's hash is the sum of its cells' hashes, so a column can be subtracted."""

from collections.abc import Iterable

import numpy as np
import pandas as pd


def hash_column(keys: np.ndarray, column_index: int) -> np.ndarray:
    """Return a uint64 hash of each integer in `keys`, salted with `column_index`."""
    salt = pd.util.hash_array(np.array([column_index + 1]))
    return np.asarray(pd.util.hash_array(keys.astype(np.int64, copy=False).view(np.uint64) + salt))


def hash_rows(columns: Iterable[np.ndarray], row_count: int) -> np.ndarray:
    """Return a uint64 hash of each row of the integer `columns`."""
    hashes = np.zeros(row_count, dtype=np.uint64)
    for index, keys in enumerate(columns):
        hashes += hash_column(keys, index)
    return hashes
