"""Measured values as table cells."""

import math

from benchmarks.timing import Timing

MISSING = "–"
# From these values on, three significant digits round up to 1.00 and to 100.
_ROUNDS_TO_ONE = 0.9995
_ROUNDS_TO_HUNDRED = 99.95


def format_duration(seconds: float) -> str:
    if seconds >= _ROUNDS_TO_ONE:
        return _format_quantity(seconds, " s")
    return _format_quantity(1000 * seconds, " ms")


def format_ratio(ratio: float) -> str:
    return _format_quantity(ratio, "×")


def format_megabytes(byte_count: float) -> str:
    return _format_quantity(byte_count / 1e6, " MB")


def format_percentage_points(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def format_accuracy(timing: Timing) -> str:
    """Format the accuracy of the best parameter point."""
    if math.isnan(timing.seconds):
        return MISSING
    return format_percentage_points(max(timing.scores))


def _format_quantity(value: float, unit: str) -> str:
    if math.isnan(value):
        return MISSING
    if value >= _ROUNDS_TO_HUNDRED:
        return f"{value:,.0f}{unit}"
    return f"{value:#.3g}{unit}"
