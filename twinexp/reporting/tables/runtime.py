"""The table of CPU times and evaluation counts."""

import numpy as np
import pandas as pd

from twinexp.evaluation.metrics import METRICS, MISSING
from twinexp.record import Results
from twinexp.reporting.document import Table
from twinexp.reporting.frames import pivot_summary
from twinexp.reporting.metric_names import RUNTIME
from twinexp.reporting.protocol import format_protocol_caption
from twinexp.reporting.statistics.ranking import Ranking
from twinexp.reporting.text import format_count


def build_runtime_table(results: Results) -> Table:
    seconds = pivot_summary(results, RUNTIME)
    evaluations = pivot_summary(results, "evaluations")
    table = Table(
        title=METRICS[RUNTIME].title,
        header=[results.task.problem_header, *results.methods],
        rows=[_format_row(name, seconds.loc[name], evaluations.loc[name]) for name in results.datasets],
        caption=(
            "Search and scoring on one thread, summed over folds and repeats, with the evaluations spent in "
            "parentheses."
        ),
        protocol=format_protocol_caption(results),
    )
    complete_datasets = Ranking(seconds).datasets
    if len(complete_datasets) > 1:
        total_seconds = seconds.loc[complete_datasets].sum(min_count=1)
        table.footer.append(_format_row("Total", total_seconds, evaluations.loc[complete_datasets].sum()))
        if len(complete_datasets) < len(table.rows):
            dataset_count = format_count(len(complete_datasets), "dataset")
            table.notes.append(f"The total uses {dataset_count}: {', '.join(complete_datasets)}.")
    return table


def _format_row(label: str, seconds: pd.Series, evaluation_counts: pd.Series) -> list[str]:
    return [label, *map(_format_cell, seconds, evaluation_counts, strict=True)]


def _format_cell(seconds: float, evaluation_count: float) -> str:
    if np.isnan(seconds):
        return MISSING
    text = METRICS[RUNTIME].format_value(seconds)
    return f"{text} ({evaluation_count:,.0f})" if evaluation_count else text
