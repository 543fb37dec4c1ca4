"""Scores the recorded parameters of a run again."""

import pandas as pd

from twinexp.evaluation.task import RescoredFolds
from twinexp.experiment.definition import Experiment
from twinexp.runner.planning import plan_undivided_job


def rescore_folds(
    experiment: Experiment, dataset: str, method: str, recorded_folds: pd.DataFrame
) -> RescoredFolds:
    """Recompute one method's rows of folds.csv on one problem, with the same index, and any pooled scores.

    The config's fixed parameters take precedence over the recorded ones, so a changed config is detected.
    """
    return experiment.task.rescore_folds(plan_undivided_job(experiment, dataset, method), recorded_folds)
