"""The tables that compare the results with a paper's values and claims."""

from collections import Counter

from twinexp.evaluation.metrics import MISSING, Metric
from twinexp.record import Results
from twinexp.reporting.document import Table
from twinexp.reporting.protocol import format_protocol_caption
from twinexp.reporting.published.claims import describe_claim, judge_claim, list_claims
from twinexp.reporting.published.means import get_metric
from twinexp.reporting.published.values import PublishedValue, ValueVerdict, list_published_values


def build_published_table(results: Results) -> Table | None:
    """Tabulate each published value with the measured one, the tolerance and the verdict."""
    rows = []
    for value in list_published_values(results):
        metric = get_metric(value.metric)
        numbers = map(metric.format_value, [value.published, value.measured, value.tolerance])
        rows.append([value.dataset, value.method, metric.title, *numbers, value.verdict.value])
    header = ["Dataset", "Method", "Metric", "Published", "Ours", "Allowed", "Verdict"]
    return _build_verdict_table(results, "Ours beside the published figures", header, rows)


def build_claim_table(results: Results) -> Table | None:
    """Tabulate each claim with its evidence and verdict."""
    rows = []
    for claim in list_claims(results):
        verdict, evidence = judge_claim(results, claim)
        rows.append([describe_claim(results, claim), evidence, verdict.value])
    return _build_verdict_table(results, "The paper's claims", ["Claim", "Ours", "Verdict"], rows)


def build_side_by_side_tables(results: Results) -> list[Table]:
    """Return the compact form for a terminal: per metric, datasets × methods of "measured / published"."""
    values_by_metric: dict[str, list[PublishedValue]] = {}
    for value in list_published_values(results):
        values_by_metric.setdefault(value.metric, []).append(value)
    return [
        _build_side_by_side_table(results, get_metric(name), values)
        for name, values in values_by_metric.items()
    ]


def _build_verdict_table(
    results: Results, title: str, header: list[str], rows: list[list[str]]
) -> Table | None:
    if not rows:
        return None
    protocol = format_protocol_caption(results)
    return Table(title=title, header=header, rows=rows, protocol=protocol, text_column_count=len(header))


def _build_side_by_side_table(results: Results, metric: Metric, values: list[PublishedValue]) -> Table:
    values_by_pair = {(value.dataset, value.method): value for value in values}
    datasets = [name for name in results.datasets if any(value.dataset == name for value in values)]
    methods = [name for name in results.methods if any(value.method == name for value in values)]
    rows = [
        [dataset, *(_format_comparison(values_by_pair.get((dataset, method)), metric) for method in methods)]
        for dataset in datasets
    ]
    verdict_counts = Counter(value.verdict for value in values_by_pair.values())
    agreeing_count = verdict_counts[ValueVerdict.AGREES]
    judged_count = agreeing_count + verdict_counts[ValueVerdict.DIFFERS]
    note = (
        f"{agreeing_count} of {judged_count} agree within sampling error." if judged_count else "Not judged."
    )
    if agreeing_count < judged_count:
        note += " Those marked ! differ."
    return Table(
        title=f"{metric.title}, ours / published", header=["Dataset", *methods], rows=rows, notes=[note]
    )


def _format_comparison(value: PublishedValue | None, metric: Metric) -> str:
    if value is None:
        return MISSING
    text = f"{metric.format_value(value.measured)} / {metric.format_value(value.published)}"
    return f"!{text}" if value.verdict is ValueVerdict.DIFFERS else text
