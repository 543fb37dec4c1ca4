"""Grid search."""

import math

import numpy as np

from twinexp.optimizers.lattices import subsample_evenly
from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search

_MAX_BATCH_SIZE = 100_000  # bounds the memory of one call of the objective


@optimizer("grid", finite=True, length=lambda settings, space: space.grid_size())
def run_grid_search(search: Search) -> PointGenerator:
    """Grid search: every combination of each range's `steps` values and each list's choices.

    If the budget is smaller than the grid, each axis is subsampled.
    """
    space = search.space
    point_count = space.grid_size()
    if search.budget is not None:
        point_count = min(point_count, search.budget)

    # Costly parameters vary slowest, so that consecutive points share the costly computation.
    axes = sorted(range(search.dimensions), key=lambda axis: space.dimensions[axis].name in space.cheap)
    grids = _subsample_grids([space.dimensions[axis].grid() for axis in axes], point_count)
    shape = [len(grid) for grid in grids]
    flat_indices = _select_even_indices(math.prod(shape), point_count)

    for batch_indices in np.array_split(flat_indices, math.ceil(point_count / _MAX_BATCH_SIZE)):
        points = np.empty((len(batch_indices), len(axes)))
        for axis, grid, indices in zip(axes, grids, np.unravel_index(batch_indices, shape), strict=True):
            points[:, axis] = grid[indices]
        yield points


def _subsample_grids(grids: list[np.ndarray], min_point_count: int) -> list[np.ndarray]:
    """Return the coarsest axes, of near-equal length, whose product has at least `min_point_count` points."""
    counts = [1] * len(grids)
    while math.prod(counts) < min_point_count:
        extendable_indices = [index for index, grid in enumerate(grids) if counts[index] < len(grid)]
        shortest_index = min(extendable_indices, key=lambda index: counts[index])
        counts[shortest_index] += 1
    return [subsample_evenly(grid, count) for grid, count in zip(grids, counts, strict=True)]


def _select_even_indices(size: int, count: int) -> np.ndarray:
    """Return `count` evenly spaced indices from 0 to `size` - 1, or the middle index if `count` is 1."""
    if count == 1:
        return np.array([size // 2])
    return np.rint(np.linspace(0, size - 1, count)).astype(np.intp)
