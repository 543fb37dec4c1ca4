"""The dimensions of a search space. Each maps coordinates in [0, 1] to the values of one parameter."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from twinexp.optimizers.lattices import compute_bin_centres

type Scale = Literal["linear", "log"]

DEFAULT_STEPS = 9
# Fewer digits than float64 holds, so that a grid reports 0.01 and not 0.010000000000000002.
_SIGNIFICANT_DIGITS = 14
_LOG_OFFSET = 1e-200  # keeps the logarithm of 0 finite


@dataclass(frozen=True)
class Range:
    """A closed interval of real numbers or integers.

    Attributes
    ----------
    name : str
        The parameter's name.
    low, high : float
        The bounds, both included.
    scale : {"linear", "log"}
        Whether a coordinate is linear in the value or in its logarithm.
    steps : int
        The number of values in a grid.
    integer : bool
        Whether values are rounded to integers.
    relative : bool
        Whether the bounds are multiples of a data-dependent anchor. See `Space.adapt_to_data`.
    """

    name: str
    low: float
    high: float
    scale: Scale = "linear"
    steps: int = DEFAULT_STEPS
    integer: bool = False
    relative: bool = False

    def decode(self, coordinates: np.ndarray) -> np.ndarray:
        """Convert coordinates to parameter values.

        Parameters
        ----------
        coordinates : ndarray of shape (m,)
            Coordinates in [0, 1].

        Returns
        -------
        ndarray of shape (m,)
            Values within the bounds; int64 for an integer range.
        """
        start, stop = self._compute_scaled_bounds()
        values: np.ndarray = start + coordinates * (stop - start)
        if self.scale == "log":
            values = np.exp2(values)
        if self.integer:
            values = np.clip(np.rint(values), self.low, self.high).astype(np.int64)
        else:
            values = np.clip(_round_to_significant_digits(values), self.low, self.high)
        return values

    def encode(self, values: ArrayLike) -> np.ndarray:
        """Convert parameter values to coordinates.

        Parameters
        ----------
        values : array-like of shape (m,)
            Parameter values.

        Returns
        -------
        ndarray of shape (m,)
            Coordinates, clipped to [0, 1].
        """
        start, stop = self._compute_scaled_bounds()
        scaled_values = np.asarray(values, dtype=float)
        if self.scale == "log":
            scaled_values = np.log2(scaled_values)
        coordinates: np.ndarray = np.clip((scaled_values - start) / (stop - start), 0, 1)
        return coordinates

    def grid(self) -> np.ndarray:
        """Return the coordinates that a grid search evaluates.

        Returns
        -------
        ndarray
            `steps` ascending coordinates, or fewer if integer values coincide.
        """
        if not self.integer:
            return np.linspace(0, 1, self.steps)
        space_values = np.geomspace if self.scale == "log" else np.linspace
        return self.encode(np.unique(np.rint(space_values(self.low, self.high, self.steps))))

    def list_extremes(self) -> list[Any]:
        """Return the bounds.

        Returns
        -------
        list
            ``[low, high]``.
        """
        return [self.low, self.high]

    def to_config(self) -> dict[str, Any]:
        """Return the config entry of this range.

        Returns
        -------
        dict
            The keys of the range. `integer` and `relative` are present only if true.
        """
        entry: dict[str, Any] = {"low": self.low, "high": self.high, "scale": self.scale, "steps": self.steps}
        if self.integer:
            entry["integer"] = True
        if self.relative:
            entry["relative"] = True
        return entry

    def _compute_scaled_bounds(self) -> tuple[float, float]:
        # The margin makes the bins of the first and last integer as wide as the others.
        margin = 0.5 if self.integer else 0.0
        low = self.low - margin
        high = self.high + margin
        if self.scale == "log":
            return np.log2(low), np.log2(high)
        return low, high


@dataclass(frozen=True)
class Choice:
    """A list of values, which divide [0, 1] into bins of equal width.

    Attributes
    ----------
    name : str
        The parameter's name.
    values : tuple
        The choices, in the order of their bins.
    """

    name: str
    values: tuple[Any, ...]

    def decode(self, coordinates: np.ndarray) -> np.ndarray:
        """Convert coordinates to choices.

        Parameters
        ----------
        coordinates : ndarray of shape (m,)
            Coordinates in [0, 1].

        Returns
        -------
        ndarray of shape (m,)
            The choices. The dtype is object unless all are ints or all are floats.
        """
        choice_count = len(self.values)
        if {type(value) for value in self.values} in ({int}, {float}):
            choices = np.array(self.values)
        else:
            # Types must be preserved: to scikit-learn, 1 and 1.0 can mean different things.
            choices = np.fromiter(self.values, dtype=object, count=choice_count)
        indices = np.minimum((coordinates * choice_count).astype(np.intp), choice_count - 1)
        values: np.ndarray = choices[indices]
        return values

    def encode(self, values: Iterable[Any]) -> np.ndarray:
        """Convert choices to coordinates.

        Parameters
        ----------
        values : iterable of length m
            Members of `self.values`.

        Returns
        -------
        ndarray of shape (m,)
            The centre of each value's bin.
        """
        return self.grid()[[self.values.index(value) for value in values]]

    def grid(self) -> np.ndarray:
        """Return the coordinates that a grid search evaluates.

        Returns
        -------
        ndarray
            The centre of each choice's bin.
        """
        return compute_bin_centres(len(self.values))

    def list_extremes(self) -> list[Any]:
        """Return every choice, since choices have no bounds.

        Returns
        -------
        list
            The choices.
        """
        return list(self.values)

    def to_config(self) -> list[Any]:
        """Return the config entry of this dimension.

        Returns
        -------
        list
            The choices.
        """
        return list(self.values)


Dimension = Range | Choice


def _round_to_significant_digits(values: np.ndarray) -> np.ndarray:
    factors = 10.0 ** (_SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(np.abs(values) + _LOG_OFFSET)))
    rounded: np.ndarray = np.rint(values * factors) / factors
    return rounded
