"""Weighted Gram matrices ZᵀWZ of a design matrix Z."""

import numpy as np

from twinexp.linalg import cholesky
from twinexp.linalg.jit import jit_entry, jit_internal, jit_internal_allocating
from twinexp.linalg.vector import Array, copy_vector, fill_vector
from twinexp.linalg.weights import find_weighted_rows

# A downdate may cancel at most two decimal digits of a diagonal entry.
_MIN_DOWNDATE_RATIO = 1e-2


@jit_internal_allocating
def add_outer_products(work: Array, design: Array, rows: Array, weights: Array) -> None:
    """Add Σ weights[k] · design[rows[k]]ᵀ design[rows[k]] to the upper triangle of a padded workspace.

    The weights must not be negative.
    """
    size = design.shape[1]
    padded_size = cholesky.round_up_to_tile(size)
    panel = cholesky.allocate_workspace(cholesky.PANEL_DEPTH, padded_size)
    _negate_upper_triangle(work, padded_size)  # the tile micro-kernel can only subtract
    for start in range(0, len(rows), cholesky.PANEL_DEPTH):
        depth = min(cholesky.PANEL_DEPTH, len(rows) - start)
        for k in range(depth):
            panel_row = panel[k]
            design_row = design[rows[start + k]]
            sqrt_weight = np.sqrt(weights[start + k])
            for j in range(size):
                panel_row[j] = sqrt_weight * design_row[j]
            fill_vector(panel_row[size:padded_size], 0.0)
        cholesky.subtract_gram(work, size, panel, depth)
    _negate_upper_triangle(work, padded_size)


@jit_entry
def compute_fold_grams(design: Array, weights: Array) -> Array:
    """Return ZᵀWZ for each fold, with shape (folds, columns, columns).

    `design` has shape (rows, columns) and `weights` (folds, rows). If most of a fold's rows have its maximum
    weight, its matrix is downdated from the Gram matrix of the rows that any fold uses.
    """
    fold_count, row_count = weights.shape
    size = design.shape[1]
    grams = np.empty((fold_count, size, size))
    work = cholesky.allocate_workspace(size, cholesky.round_up_to_tile(size))
    scratch = cholesky.allocate_workspace(size, cholesky.round_up_to_tile(size))
    total_gram = np.empty((0, 0))  # computed on first use
    usage_mask = np.zeros(row_count)
    for fold in range(fold_count):
        for row in range(row_count):
            usage_mask[row] = max(usage_mask[row], 1.0 if weights[fold, row] > 0 else 0.0)
    downdate_weights = np.empty(row_count)
    for fold in range(fold_count):
        max_weight = weights[fold].max()
        downdate_count = 0
        for row in range(row_count):
            downdate_weights[row] = max_weight * usage_mask[row] - weights[fold, row]
            downdate_count += downdate_weights[row] > 0
        if fold_count > 1 and 2 * downdate_count < usage_mask.sum():
            if len(total_gram) == 0:
                total_gram = np.empty((size, size))
                _compute_gram(total_gram, design, usage_mask, work, scratch)
            _compute_gram(grams[fold], design, downdate_weights, work, scratch)
            if _subtract_from_total(grams[fold], max_weight, total_gram):
                continue
        _compute_gram(grams[fold], design, weights[fold], work, scratch)
    return grams


@jit_internal_allocating
def _compute_gram(target: Array, design: Array, weights: Array, work: Array, scratch: Array) -> None:
    fill_vector(work.reshape(-1), 0.0)
    rows, positive_weights = find_weighted_rows(weights)
    add_outer_products(work, design, rows, positive_weights)
    cholesky.copy_symmetric(scratch, work, 0, len(target), 1.0)
    for i in range(len(target)):
        copy_vector(target[i], scratch[i])


@jit_internal
def _subtract_from_total(gram: Array, scale: float, total_gram: Array) -> bool:
    """Overwrite `gram` with `scale * total_gram - gram`.

    Returns False if too many digits cancel, as happens when the fold holds out an outlier.
    """
    is_accurate = True
    for i in range(len(gram)):
        for j in range(len(gram)):
            gram[i, j] = scale * total_gram[i, j] - gram[i, j]
        is_accurate &= gram[i, i] >= _MIN_DOWNDATE_RATIO * scale * total_gram[i, i]
    return is_accurate


@jit_internal
def _negate_upper_triangle(work: Array, size: int) -> None:
    for i in range(size):
        row = work[i][i:size]
        for j in range(len(row)):
            row[j] = -row[j]
