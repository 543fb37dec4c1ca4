"""Evenly spaced subsets of an axis, for grids and lattices."""

import numpy as np


def compute_bin_centres(bin_count: int) -> np.ndarray:
    """Return the centres of `bin_count` equal bins of [0, 1]."""
    return (np.arange(bin_count) + 0.5) / bin_count


def subsample_evenly(values: np.ndarray, max_count: int) -> np.ndarray:
    """Return at most `max_count` values, taken at bin centres because a bound is seldom optimal."""
    centres = compute_bin_centres(min(max_count, len(values)))
    subsample: np.ndarray = values[(centres * len(values)).astype(np.intp)]
    return subsample
