"""A bounded cache of equally long matrix rows, which evicts every row when it is full."""

from typing import NamedTuple

import numpy as np

from twinexp.linalg.jit import jit_inline, jit_internal_ordered
from twinexp.linalg.vector import Array, allocate_aligned

# 256 MB holds the whole float32 matrix of about 8,000 points.
MAX_CACHE_BYTES = 2**28
# Short enough that a block of indices is often consecutive, and long enough to copy with SIMD.
_GATHER_BLOCK_SIZE = 128

# Callers convert uint32 indices with np.int64, so that numba compiles one overload of each function.
Index = int | np.int64


class RowCache(NamedTuple):
    values: Array  # the cached rows, concatenated
    offsets: Array  # each row's offset in `values`, or -1; the extra last entry is the first unused offset


def compute_cache_capacity(row_count: int, row_length: int, dtype: type) -> int:
    """Return the number of values to allocate for `row_count` rows. An SMO step needs two rows at once."""
    max_capacity = MAX_CACHE_BYTES // np.dtype(dtype).itemsize
    return max(min((row_count + 2) * row_length, max_capacity), 2 * row_length)


def create_row_cache(
    row_count: int, row_length: int, dtype: type, max_cached_rows: int | None = None
) -> RowCache:
    """Create an empty cache for a matrix of this shape."""
    offsets = np.full(row_count + 1, -1)
    offsets[-1] = 0
    capacity = compute_cache_capacity(max_cached_rows or row_count, row_length, dtype)
    return RowCache(allocate_aligned(capacity, dtype), offsets)


@jit_internal_ordered
def clear_cache(cache: RowCache) -> None:
    cache.offsets[:] = -1
    cache.offsets[-1] = 0


@jit_inline
def reserve_capacity(cache: RowCache, value_count: int) -> None:
    """Clear the cache unless `value_count` more values fit."""
    if cache.offsets[-1] + value_count > len(cache.values):
        clear_cache(cache)


@jit_inline
def allocate_row(cache: RowCache, row: Index, row_length: int) -> None:
    """Assign uninitialised space to `row`. This can invalidate views of the other rows."""
    reserve_capacity(cache, row_length)
    cache.offsets[row] = cache.offsets[-1]
    cache.offsets[-1] += row_length


@jit_inline
def get_cached_row(cache: RowCache, row: Index, row_length: int) -> Array:
    return cache.values[cache.offsets[row] : cache.offsets[row] + row_length]


@jit_internal_ordered
def gather_sorted_entries(source: Array, indices: Array, out: Array) -> None:
    """Set `out` to `source[indices]`.

    `indices` must be strictly increasing, apart from trailing padding that does not exceed its first entry.
    """
    for start in range(0, len(out), _GATHER_BLOCK_SIZE):
        block_indices = indices[start : start + _GATHER_BLOCK_SIZE]
        block = out[start : start + _GATHER_BLOCK_SIZE]
        is_consecutive = block_indices[0] + len(block) == block_indices[-1] + 1
        if is_consecutive:
            source_block = source[block_indices[0] :]
            for k in range(len(block)):
                block[k] = source_block[k]
        else:
            for k in range(len(block)):
                block[k] = source[block_indices[k]]
