"""The geometry of a sweep: its axes, its first pass and its lattice.

A sweep has its own coordinates, called positions. Their axes are ordered with the costly ones first, and
[0, 1] spans the window of an axis, which may be narrower than its range.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from twinexp.optimizers.dimensions import Dimension, Range
from twinexp.optimizers.lattices import compute_bin_centres, subsample_evenly
from twinexp.optimizers.space import Space

CostlyPosition = tuple[float, ...]  # a position on each costly axis

REFINED_POSITION_COUNT = 2  # a refinement surrounds this many costly positions, in case of two maxima

# The kernel widths that are usually useful, as multiples of the anchor that the data's distances give.
_ANCHOR_WINDOWS = {"gamma": (2.0**-7, 2.0**4), "sigma": (2.0**-2, 2.0**3.5)}
_MIN_GEOMETRIC_RATIO = 50  # from this high / low, linear spacing would skip the small values
_MIN_WINDOW_RATIO = 4  # a window that overlaps its range by less is replaced by the range
_FIRST_PASS_STEPS = 6  # positions on a continuous costly axis; for gamma, a factor of 4.6 apart
# These two bound the cost of a sweep with many dimensions.
_MAX_FIRST_PASS_SIZE = 64
_MAX_LATTICE_SIZE = 3000


class SweepAxis:
    """Maps positions to the coordinates of one dimension, geometrically if it has a window."""

    def __init__(self, dimension: Dimension, anchor: float | None) -> None:
        self.dimension = dimension
        self.grid_size = len(dimension.grid())
        self.is_continuous = False
        self.window: tuple[float, float] | None = None
        if isinstance(dimension, Range) and not dimension.integer:
            self.is_continuous = True
            self.window = _compute_window(dimension, anchor)

    def select_positions(self, count: int, full_count: int) -> np.ndarray:
        """Return `count` positions. On a continuous axis they include 0 and 1 only at `full_count`."""
        if not self.is_continuous:
            return subsample_evenly(self.dimension.grid(), count)
        return np.linspace(0, 1, count) if count == full_count else compute_bin_centres(count)

    def convert_to_coordinates(self, positions: np.ndarray) -> np.ndarray:
        """Return unit-cube coordinates. A position outside [0, 1] leaves the window but not the range."""
        if self.window is None:
            return positions.clip(0, 1)
        low, high = self.window
        return self.dimension.encode(low * (high / low) ** positions)


class SweepPlan:
    """The axes of a sweep, and the positions on them that fit its budget.

    Attributes
    ----------
    axes : list of SweepAxis
        The `costly_axes`, then the `cheap_axes`.
    refined_axis_indices : list of int
        The indices of the axes that are costly and continuous.
    first_pass : list of ndarray
        The initial positions on each costly axis.
    lattice : list of ndarray
        The positions on each cheap axis. Their product has `lattice_size` points.
    max_lattice_count : int
        The maximum number of costly positions at which the first pass and the refinements score it.
    """

    def __init__(self, space: Space, refinements: int, budget: int | None) -> None:
        is_cheap = [dimension.name in space.cheap for dimension in space.dimensions]
        self._cube_axes = np.argsort(is_cheap, kind="stable")
        dimensions = [space.dimensions[index] for index in self._cube_axes]
        self.axes = [SweepAxis(dimension, space.anchors.get(dimension.name)) for dimension in dimensions]
        costly_count = is_cheap.count(False)
        self.costly_axes = self.axes[:costly_count]
        self.cheap_axes = self.axes[costly_count:]
        self.refined_axis_indices = [
            index for index, axis in enumerate(self.costly_axes) if axis.is_continuous
        ]

        self.first_pass = self._build_first_pass(budget)
        refinement_size = 2 * REFINED_POSITION_COUNT * len(self.refined_axis_indices)  # two directions
        self.max_lattice_count = math.prod(map(len, self.first_pass)) + refinement_size * refinements
        self.lattice = self._build_lattice(budget)
        self.lattice_size = math.prod(map(len, self.lattice))

    def convert_to_points(self, positions: np.ndarray) -> np.ndarray:
        """Convert positions of shape (m, d) to points of the unit cube."""
        points = np.empty_like(positions)
        for cube_axis, axis, column in zip(self._cube_axes, self.axes, positions.T, strict=True):
            points[:, cube_axis] = axis.convert_to_coordinates(column)
        return points

    def _build_first_pass(self, budget: int | None) -> list[np.ndarray]:
        counts = [axis.grid_size for axis in self.costly_axes]
        refined_counts = _limit_product(
            [_FIRST_PASS_STEPS] * len(self.refined_axis_indices), _MAX_FIRST_PASS_SIZE
        )
        for index, count in zip(self.refined_axis_indices, refined_counts, strict=True):
            counts[index] = count
        if budget is not None:
            counts = _limit_product(counts, max(budget // 2, 1))  # reserves half for the refinements
        return [
            axis.select_positions(count, _FIRST_PASS_STEPS)
            for axis, count in zip(self.costly_axes, counts, strict=True)
        ]

    def _build_lattice(self, budget: int | None) -> list[np.ndarray]:
        max_size = _MAX_LATTICE_SIZE
        if budget is not None:
            max_size = min(max_size, max(budget // self.max_lattice_count, 1))
        counts = _limit_product([axis.grid_size for axis in self.cheap_axes], max_size)
        return [
            axis.select_positions(count, axis.grid_size)
            for axis, count in zip(self.cheap_axes, counts, strict=True)
        ]


def expand_lattice(costly_positions: Sequence[CostlyPosition], lattice: list[np.ndarray]) -> np.ndarray:
    """Return the positions (m, d) of the whole `lattice` at each of `costly_positions`."""
    return np.array([costly + cheap for costly in costly_positions for cheap in product(*lattice)])


def _compute_window(dimension: Range, anchor: float | None) -> tuple[float, float] | None:
    """Return the interval of values to space geometrically, or None to use the range's own scale."""
    if dimension.low <= 0 or dimension.high < _MIN_GEOMETRIC_RATIO * dimension.low:
        return None
    if anchor is not None:
        low_multiple, high_multiple = _ANCHOR_WINDOWS[dimension.name]
        low = max(anchor * low_multiple, dimension.low)
        high = min(anchor * high_multiple, dimension.high)
        if high >= _MIN_WINDOW_RATIO * low:
            return low, high
    return dimension.low, dimension.high


def _limit_product(counts: list[int], max_product: int) -> list[int]:
    """Decrement the largest of `counts` until their product is at most `max_product`."""
    counts = [min(count, max_product) for count in counts]
    while math.prod(counts) > max_product:
        counts[counts.index(max(counts))] -= 1
    return counts
