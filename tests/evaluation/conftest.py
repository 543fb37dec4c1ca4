from itertools import count

import pandas as pd
import pytest

import twinexp
from twinexp.evaluation import evaluator


@pytest.fixture
def run_on_table(tmp_path, monkeypatch):
    """Return a function that runs a config on a table, or on its own datasets, without a report."""
    monkeypatch.setattr("twinexp.reporting.build.render_report", lambda results: {})
    monkeypatch.chdir(tmp_path)
    run_numbers = count()

    def run_config(table=None, dataset_keys=None, **config):
        if table is not None:
            pd.DataFrame(table).to_csv("data.csv", index=False)
            config["datasets"] = [{"path": "data.csv", **(dataset_keys or {})}]
        return twinexp.run(config, out=f"out{next(run_numbers)}", jobs=1, quiet=True)

    return run_config


@pytest.fixture
def objective_arguments(monkeypatch):
    """Record the keyword arguments of every search's objective in this process."""
    calls = []
    objective_class = evaluator.CvObjective

    def create_objective(**arguments):
        calls.append(arguments)
        return objective_class(**arguments)

    monkeypatch.setattr(evaluator, "CvObjective", create_objective)
    monkeypatch.setattr("twinexp.runner.executors.processes.CAN_FORK", False)
    return calls
