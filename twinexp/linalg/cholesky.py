"""Blocked Cholesky factorisation A = UᵀU in place, and triangular solves.

A matrix of order `size` occupies the upper triangle of `work[:size, :size]`, where `work` comes from
`allocate_workspace`. Before it is factored, `pad_with_identity` must extend it to a whole number of tiles.
"""

import numpy as np

from twinexp.linalg.jit import jit_entry, jit_internal
from twinexp.linalg.target import LANES
from twinexp.linalg.tiles import MAX_TILE_WIDTH, solve_tile, subtract_tile_product, transpose_tile
from twinexp.linalg.vector import CACHE_LINE_BYTES, Array, add_scaled, allocate_aligned, dot, square

# Rows in a panel. This many rows of MAX_TILE_WIDTH columns fit in the L1 cache.
PANEL_DEPTH = 144
# Rows that are updated together. Their columns of the panel fit in the L2 cache.
_BAND_HEIGHT = 2 * PANEL_DEPTH
_VALUES_PER_CACHE_LINE = CACHE_LINE_BYTES // np.dtype(np.float64).itemsize


@jit_entry
def round_up_to_tile(size: int) -> int:
    """Round `size` up to a multiple of the tile height."""
    return -(-size // LANES) * LANES


@jit_entry
def allocate_workspace(row_count: int, column_count: int) -> Array:
    """Return an uninitialised matrix of at least this shape, with a whole number of tile rows.

    Each row starts on a cache line and spans an odd number of lines, which avoids cache set conflicts.
    """
    padded_row_count = round_up_to_tile(row_count)
    line_count = -(-column_count // _VALUES_PER_CACHE_LINE) | 1
    stride = line_count * _VALUES_PER_CACHE_LINE
    return allocate_aligned(padded_row_count * stride, np.float64).reshape((padded_row_count, stride))


@jit_internal
def pad_with_identity(work: Array, size: int) -> None:
    """Extend the leading size × size block to a whole number of tiles, with an identity block."""
    padded_size = round_up_to_tile(size)
    for i in range(size):
        for j in range(size, padded_size):
            work[i, j] = 0.0
    for i in range(size, padded_size):
        for j in range(padded_size):
            work[i, j] = 1.0 if i == j else 0.0


@jit_internal
def copy_symmetric(target: Array, work: Array, start: int, size: int, sign: float) -> None:
    """Set both triangles of `target` to `sign` times the diagonal block of `work` at `start`."""
    for i in range(size):
        target_row = target[i][i:size]
        source_row = work[start + i][start + i :]
        for j in range(len(target_row)):
            target_row[j] = sign * source_row[j]
    mirror_upper_triangle(target, size)


@jit_internal
def mirror_upper_triangle(target: Array, size: int) -> None:
    """Copy the upper triangle of a workspace into its lower triangle."""
    for tile_row in range(0, round_up_to_tile(size), LANES):
        for tile_column in range(0, tile_row, LANES):
            transpose_tile(target, target, LANES, tile_row, tile_column)
        for i in range(tile_row, min(tile_row + LANES, size)):
            for j in range(tile_row, i):
                target[i, j] = target[j, i]


@jit_internal
def subtract_gram(work: Array, size: int, source: Array, depth: int) -> None:
    """Subtract source[:depth]ᵀ source[:depth] from the upper triangle of `work`."""
    padded_size = round_up_to_tile(size)
    for panel_start in range(0, depth, PANEL_DEPTH):
        panel_stop = min(panel_start + PANEL_DEPTH, depth)
        for band_start in range(0, padded_size, _BAND_HEIGHT):
            for j in range(band_start, padded_size, MAX_TILE_WIDTH):
                width = min(MAX_TILE_WIDTH, padded_size - j)
                for i in range(band_start, min(band_start + _BAND_HEIGHT, j + width), LANES):
                    subtract_tile_product(work, source, width, i, j, panel_start, panel_stop)


@jit_entry
def factor_partially(work: Array, size: int, pivot_count: int, pivot_tolerance: float) -> int:
    """Factor the first `pivot_count` rows, and leave their Schur complement in the trailing block.

    `pivot_count` is rounded up to a whole number of tiles. A pivot of at most `pivot_tolerance` times its
    original diagonal entry is skipped, which leaves a zero row in U. Returns the number of skipped pivots.
    """
    min_pivots = np.empty(round_up_to_tile(pivot_count))
    for i in range(len(min_pivots)):
        min_pivots[i] = pivot_tolerance * abs(work[i, i])
    diagonal_blocks = np.empty((len(min_pivots), LANES))
    return _eliminate_panels(work, 0, round_up_to_tile(size), diagonal_blocks, min_pivots)


@jit_entry
def factor_trailing_block(work: Array, size: int, pivot_count: int) -> None:
    """Complete `factor_partially` for a matrix whose leading block is already factored."""
    diagonal_blocks = np.empty((round_up_to_tile(pivot_count), LANES))
    for i in range(len(diagonal_blocks)):
        for j in range(LANES):
            diagonal_blocks[i, j] = work[i, i - i % LANES + j]
        diagonal_blocks[i, i % LANES] = 1 / work[i, i]
    _eliminate_panels(work, len(diagonal_blocks), round_up_to_tile(size), diagonal_blocks, np.empty(0))


@jit_internal
def _eliminate_panels(
    work: Array, first_column: int, size: int, diagonal_blocks: Array, min_pivots: Array
) -> int:
    """Eliminate `len(diagonal_blocks)` pivots from the columns at `first_column` and beyond.

    `diagonal_blocks` stacks the LANES × LANES diagonal blocks of U, with reciprocals on their diagonals.
    Those at `first_column` and beyond are computed here. Returns the number of skipped pivots.
    """
    skipped_count = 0
    for panel_start in range(0, len(diagonal_blocks), PANEL_DEPTH):
        panel_stop = min(panel_start + PANEL_DEPTH, len(diagonal_blocks))
        for band_start in range(panel_start, size, _BAND_HEIGHT):
            for j in range(max(band_start, first_column), size, MAX_TILE_WIDTH):
                width = min(MAX_TILE_WIDTH, size - j)
                for i in range(band_start, min(band_start + _BAND_HEIGHT, j + width), LANES):
                    subtract_tile_product(work, work, width, i, j, panel_start, min(i, panel_stop))
                    if j <= i < panel_stop:
                        skipped_count += _factor_diagonal_block(work, diagonal_blocks, min_pivots, i)
                    if i < panel_stop:
                        solve_tile(work, diagonal_blocks, width, i, j)
    return skipped_count


@jit_internal
def _factor_diagonal_block(work: Array, diagonal_blocks: Array, min_pivots: Array, start: int) -> int:
    """Factor the block of `work` at `start` into `diagonal_blocks`, and count the skipped pivots."""
    block = diagonal_blocks[start : start + LANES]
    skipped_count = 0
    for i in range(LANES):
        row = work[start + i][start:]
        for j in range(LANES):
            block[i, j] = row[j] if j >= i else 0.0
    for i in range(LANES):
        is_accepted = block[i, i] > min_pivots[start + i]
        skipped_count += not is_accepted
        reciprocal = 1 / np.sqrt(block[i, i]) if is_accepted else 0.0
        for j in range(LANES):
            block[i, j] *= reciprocal
        for k in range(i + 1, LANES):
            multiplier = block[i, k]
            for j in range(LANES):
                block[k, j] -= multiplier * block[i, j]
        block[i, i] = reciprocal
    return skipped_count


@jit_internal
def solve_lower(factor: Array, pivot_count: int, x: Array) -> None:
    """Solve Uᵀy = x[:pivot_count] in place by forward substitution, unrolled over four rows.

    If `x` is longer, U₁₂ᵀy is subtracted from its remaining entries, as in block elimination.
    """
    unrolled_count = pivot_count - pivot_count % 4
    for i in range(0, unrolled_count, 4):
        row0 = factor[i][i:]
        row1 = factor[i + 1][i:]
        row2 = factor[i + 2][i:]
        row3 = factor[i + 3][i:]
        y0 = x[i] / row0[0]
        y1 = (x[i + 1] - y0 * row0[1]) / row1[1]
        y2 = (x[i + 2] - y0 * row0[2] - y1 * row1[2]) / row2[2]
        y3 = (x[i + 3] - y0 * row0[3] - y1 * row1[3] - y2 * row2[3]) / row3[3]
        x[i] = y0
        x[i + 1] = y1
        x[i + 2] = y2
        x[i + 3] = y3
        tail = x[i + 4 :]
        for j in range(len(tail)):
            tail[j] -= y0 * row0[j + 4] + y1 * row1[j + 4] + y2 * row2[j + 4] + y3 * row3[j + 4]
    for i in range(unrolled_count, pivot_count):
        x[i] /= factor[i, i]
        add_scaled(x[i + 1 :], -x[i], factor[i][i + 1 :])


@jit_internal
def solve_upper(factor: Array, pivot_count: int, x: Array) -> None:
    """Solve for x[:pivot_count] in place by back substitution, unrolled over four rows.

    If `x` is longer, its remaining entries are taken as already solved.
    """
    unrolled_count = pivot_count - pivot_count % 4
    for i in range(pivot_count - 1, unrolled_count - 1, -1):
        x[i] = (x[i] - dot(x[i + 1 :], factor[i][i + 1 :])) / factor[i, i]
    for i in range(unrolled_count - 4, -1, -4):
        row0 = factor[i][i:]
        row1 = factor[i + 1][i:]
        row2 = factor[i + 2][i:]
        row3 = factor[i + 3][i:]
        sum0 = sum1 = sum2 = sum3 = 0.0
        tail = x[i + 4 :]
        for j in range(len(tail)):
            sum0 += row0[j + 4] * tail[j]
            sum1 += row1[j + 4] * tail[j]
            sum2 += row2[j + 4] * tail[j]
            sum3 += row3[j + 4] * tail[j]
        y3 = (x[i + 3] - sum3) / row3[3]
        y2 = (x[i + 2] - sum2 - y3 * row2[3]) / row2[2]
        y1 = (x[i + 1] - sum1 - y2 * row1[2] - y3 * row1[3]) / row1[1]
        y0 = (x[i] - sum0 - y1 * row0[1] - y2 * row0[2] - y3 * row0[3]) / row0[0]
        x[i] = y0
        x[i + 1] = y1
        x[i + 2] = y2
        x[i + 3] = y3


@jit_internal
def solve_factored(factor: Array, x: Array) -> None:
    """Overwrite `x` with (UᵀU)⁻¹x."""
    solve_lower(factor, len(x), x)
    solve_upper(factor, len(x), x)


@jit_internal
def apply_givens_rotation(upper_row: Array, lower_row: Array) -> tuple[float, float]:
    """Rotate two rows so that `lower_row[0]` becomes zero, and return the cosine and sine."""
    norm = np.sqrt(square(upper_row[0]) + square(lower_row[0]))
    cosine = upper_row[0] / norm
    sine = lower_row[0] / norm
    for j in range(len(upper_row)):
        rotated_upper = cosine * upper_row[j] + sine * lower_row[j]
        rotated_lower = cosine * lower_row[j] - sine * upper_row[j]
        upper_row[j] = rotated_upper
        lower_row[j] = rotated_lower
    return cosine, sine
