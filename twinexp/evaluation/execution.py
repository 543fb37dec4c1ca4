"""Runs a job of any task, and converts its output to result tables."""

import json
from dataclasses import dataclass

import pandas as pd

from twinexp.errors import describe_error
from twinexp.evaluation.job import Job

HISTORY_COLUMNS = ["repeat", "fold", "evaluation", "seconds", "score", "params"]


@dataclass(frozen=True)
class JobTables:
    """One job's rows of the result tables, without the dataset and method columns."""

    folds: pd.DataFrame
    searches: pd.DataFrame
    history: pd.DataFrame
    extras: dict[str, pd.DataFrame]


def run_job(job: Job) -> JobTables:
    """Run `job` and return its tables. `searches` and `history` are empty if it is not tuned."""
    output = job.task.run_job(job)
    search = output.search
    if search is None:
        return JobTables(output.folds, pd.DataFrame(), pd.DataFrame(columns=HISTORY_COLUMNS), output.extras)
    keys = {"repeat": job.repeat, "fold": job.fold}
    search_row = keys | {
        "best_score": search.best_score,
        "evaluations": search.evaluations,
        "seconds": search.seconds,
        "counts": json.dumps(search.counts),
        "searched": json.dumps(search.searched),
        "failed": search.failed,
        "first_error": describe_error(output.first_error) if output.first_error else "",
    }
    history = search.history.assign(**keys)[HISTORY_COLUMNS].reset_index(drop=True)
    return JobTables(output.folds, pd.DataFrame([search_row]), history, output.extras)
