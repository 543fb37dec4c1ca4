"""Gaussian smoothing of a sweep's scores."""

from collections.abc import Sequence

import numpy as np

from twinexp.optimizers.algorithms.sweep.plan import CostlyPosition, SweepPlan
from twinexp.optimizers.search import FAILED_SCORE

_DISCRETE_BANDWIDTH = 1e-9  # gives zero weight to every other choice or integer
_SCORE_DECIMALS = 12  # averages that differ only by rounding error must tie


def smooth_scores(
    plan: SweepPlan, costly_positions: Sequence[CostlyPosition], scores: np.ndarray, bandwidth: float
) -> np.ndarray:
    """Average each score with its neighbours on the continuous axes, using a Gaussian kernel.

    `scores` holds the whole lattice at each of `costly_positions`, in the order of `expand_lattice`.
    A failed point stays failed, and enters its neighbours' averages as min(0, the lowest valid score).
    """
    if not bandwidth:
        return scores
    is_valid = scores > FAILED_SCORE
    filled_scores = np.where(is_valid, scores, scores[is_valid].min(initial=0))
    tensor = filled_scores.reshape(-1, *map(len, plan.lattice))

    # The kernel is separable: one factor for the costly axes together, and one for each cheap axis.
    bandwidths = np.array([bandwidth if axis.is_continuous else _DISCRETE_BANDWIDTH for axis in plan.axes])
    costly_bandwidths, cheap_bandwidths = np.split(bandwidths, [len(plan.costly_axes)])
    factors = [_compute_weights(np.array(costly_positions), costly_bandwidths)]
    for positions, cheap_bandwidth in zip(plan.lattice, cheap_bandwidths, strict=True):
        factors.append(_compute_weights(positions[:, None], cheap_bandwidth))
    for tensor_axis, weights in enumerate(factors):
        tensor = np.moveaxis(np.tensordot(weights, tensor, (1, tensor_axis)), 0, tensor_axis)
    return np.where(is_valid, tensor.ravel().round(_SCORE_DECIMALS), FAILED_SCORE)


def _compute_weights(positions: np.ndarray, bandwidths: np.ndarray | float) -> np.ndarray:
    """Return the Gaussian weights (n, n) among `positions` (n, k). Each row sums to 1."""
    scaled_offsets = (positions[:, None] - positions) / bandwidths
    weights: np.ndarray = np.exp(-(scaled_offsets**2).sum(axis=2) / 2)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
