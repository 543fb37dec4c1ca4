"""The result of `twinexp check`, and its text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from twinexp.reporting.text import collapse_whitespace, format_count

_STATUS_WIDTH = 12  # fits "not checked"
_VIOLATION_INDENT = " " * (_STATUS_WIDTH + 3)


@dataclass(frozen=True)
class Finding:
    """The description of one rule, and each violation of it."""

    rule: str
    violations: list[str] = field(default_factory=list)
    is_skipped: bool = False

    def format_lines(self) -> list[str]:
        if self.violations:
            status = "FAILED"
        elif self.is_skipped:
            status = "not checked"
        else:
            status = "ok"
        details = [_VIOLATION_INDENT + collapse_whitespace(violation) for violation in self.violations]
        return [f"{status:<{_STATUS_WIDTH}} {self.rule}.", *details]


@dataclass(frozen=True)
class CheckResult:
    experiment_name: str
    findings: list[Finding]
    table_texts: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        return not any(finding.violations for finding in self.findings)

    @property
    def text(self) -> str:
        lines = [line for finding in self.findings for line in finding.format_lines()]
        summary = f"{self.experiment_name}: the check {'passed' if self.passed else 'FAILED'}"
        skipped_count = sum(finding.is_skipped for finding in self.findings)
        if skipped_count:
            summary += f", with {format_count(skipped_count, 'part')} not checked"
        return "\n\n".join([*self.table_texts, "\n".join(lines), f"{summary}."])
