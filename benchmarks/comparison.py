"""Tables that compare our time with a peer's, case by case, against a target ratio."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from benchmarks.formatting import MISSING, format_accuracy, format_duration, format_ratio
from benchmarks.tables import Table, Verdict
from benchmarks.timing import Timing

_MISMATCH_REMARK = "**results differ**"


@dataclass(frozen=True)
class Case:
    model_name: str
    data_name: str
    ours: Timing
    peer: Timing
    has_mismatch: bool = False  # the peer solves the same problem, and gave a different result

    @property
    def label(self) -> str:
        return f"{self.model_name}, {self.data_name}"

    @property
    def speedup(self) -> float:
        """The peer's time over ours, or NaN if either was not measured."""
        return self.peer.seconds / self.ours.seconds


@dataclass(frozen=True)
class MinSpeedup:
    """The target that ours is at least `factor` times as fast as the peer. None sets no target."""

    factor: float | None = None
    ratio_header = "Times as fast"

    def compute_ratio(self, case: Case) -> float:
        return case.speedup

    def is_missed(self, ratio: float) -> bool:
        return self.factor is not None and ratio < self.factor

    def __str__(self) -> str:
        return "none" if self.factor is None else f"{self.factor:g}× as fast"


@dataclass(frozen=True)
class MaxSlowdown:
    """The target that ours takes at most `factor` times as long as the peer."""

    factor: float
    ratio_header = "Times as slow"

    def compute_ratio(self, case: Case) -> float:
        return 1 / case.speedup

    def is_missed(self, ratio: float) -> bool:
        return ratio > self.factor

    def __str__(self) -> str:
        return f"at most {self.factor:g}× as slow"


type Target = MinSpeedup | MaxSlowdown
NO_TARGET = MinSpeedup()


def build_comparison(
    title: str,
    peer_name: str,
    description: str,
    cases: Sequence[Case],
    target: Target = NO_TARGET,
    per_case: bool = False,
) -> Table:
    """Tabulate `cases`. `target` applies to each model's geometric mean or, if `per_case`, to every case."""
    columns = [
        ("Model", [case.model_name for case in cases]),
        ("Data", [case.data_name for case in cases]),
        ("Ours", [format_duration(case.ours.seconds) for case in cases]),
        (peer_name, [format_duration(case.peer.seconds) for case in cases]),
        (target.ratio_header, [format_ratio(target.compute_ratio(case)) for case in cases]),
    ]
    if all(case.ours.scores for case in cases):
        columns.append(("Our accuracy", [format_accuracy(case.ours) for case in cases]))
        columns.append(("Its accuracy", [format_accuracy(case.peer) for case in cases]))
    remarks = [_format_remarks(case) for case in cases]
    if any(remarks):
        columns.append(("Remark", remarks))
    return Table(
        title,
        description,
        headers=[header for header, _ in columns],
        rows=list(zip(*(cells for _, cells in columns), strict=True)),
        verdicts=[_check_target(title, peer_name, cases, target, per_case)],
        has_mismatch=any(case.has_mismatch for case in cases),
    )


def _format_remarks(case: Case) -> str:
    remarks = [case.ours.remark, case.peer.remark]
    if case.has_mismatch:
        remarks.insert(0, _MISMATCH_REMARK)
    return "; ".join(filter(None, remarks))


def _check_target(
    title: str, peer_name: str, cases: Sequence[Case], target: Target, per_case: bool
) -> Verdict:
    measured_cases = [case for case in cases if not math.isnan(case.speedup)]
    if not measured_cases:
        return Verdict(title, peer_name, str(target), MISSING, MISSING, "not measured")

    findings = []
    misses = _list_misses(measured_cases, target, per_case)
    if misses:
        findings.append(f"**missed**: {'; '.join(misses)}")
    if any(case.has_mismatch for case in cases):
        findings.append(_MISMATCH_REMARK)
    if len(measured_cases) < len(cases):
        findings.append(f"{len(cases) - len(measured_cases)} of {len(cases)} cases not measured")
    if not findings and target.factor is not None:
        findings.append("met")

    worst_case = min(measured_cases, key=lambda case: case.speedup)
    return Verdict(
        title,
        peer_name,
        target=str(target),
        geometric_mean=format_ratio(geometric_mean(map(target.compute_ratio, measured_cases))),
        worst_case=f"{format_ratio(target.compute_ratio(worst_case))} ({worst_case.label})",
        outcome="; ".join(findings),
    )


def _list_misses(cases: Sequence[Case], target: Target, per_case: bool) -> list[str]:
    ratios_by_group = defaultdict(list)
    for case in cases:
        group = case.label if per_case else case.model_name
        ratios_by_group[group].append(target.compute_ratio(case))
    means = {group: geometric_mean(ratios) for group, ratios in ratios_by_group.items()}
    return [f"{group} {format_ratio(mean)}" for group, mean in means.items() if target.is_missed(mean)]
