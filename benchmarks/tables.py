"""Markdown tables of measurements, and their verdicts in the summary."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tabulate import tabulate

from benchmarks.formatting import format_duration

VERDICT_HEADERS = ("Work", "Against", "Target", "Geometric mean", "Worst case", "Verdict")


class Verdict(NamedTuple):
    """One row of the summary, in the order of `VERDICT_HEADERS`."""

    workload: str
    peer_name: str = ""
    target: str = "none"
    geometric_mean: str = ""
    worst_case: str = ""
    outcome: str = ""


@dataclass
class Table:
    title: str
    description: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    verdicts: list[Verdict] = field(default_factory=list)
    has_mismatch: bool = False  # a peer that solves the same problem gave a different result

    def format_markdown(self) -> str:
        body = tabulate(self.rows, self.headers, "pipe", disable_numparse=True)
        return f"## {self.title}\n\n{self.description}\n\n{body}\n"


def check_limit(
    workload: str, value: float, limit: float, format_value: Callable[[float], str] = format_duration
) -> Verdict:
    """Return the verdict on one measured `value` with an upper `limit`."""
    if math.isnan(value):
        outcome = "not measured"
    elif value <= limit:
        outcome = "met"
    else:
        outcome = "**missed**"
    return Verdict(
        workload, target=f"at most {format_value(limit)}", worst_case=format_value(value), outcome=outcome
    )
