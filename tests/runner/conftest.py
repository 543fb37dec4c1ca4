import os
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import yaml

import twinexp
from twinexp.record import Results

# An optimizer that logs each search. From the third on, it injects the fault named in the file `fault`.
PLUGIN = """
import os, signal, time
from pathlib import Path
from twinexp import optimizer

DIRECTORY = Path({directory!r})

@optimizer("faulty")
def inject_fault(search):
    with open(DIRECTORY / "log", "a") as log:
        print(os.getpid(), file=log)
    search_count = len((DIRECTORY / "log").read_text().split())
    fault = (DIRECTORY / "fault").read_text() if search_count >= 3 else ""
    while fault == "hang" and (DIRECTORY / "fault").read_text() == "hang":
        time.sleep(0.02)
    if fault == "spin":
        sum(range(10**15))  # holds the GIL and ignores signals, as compiled code does
    if fault == "crash" or (fault == "crash once" and search_count == 3):
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "raise":
        raise ZeroDivisionError("injected fault")
    while True:
        yield search.rng.random((2, search.dimensions))
"""


class Project:
    """A directory with a data file, a plugin and a config of four jobs."""

    def __init__(self, directory):
        self.directory = directory
        self.output_directory = directory / "out"
        self.config_path = directory / "study.yaml"
        self.processes = []
        self.write_dataset("a.csv", seed=0)
        (directory / "plugin.py").write_text(PLUGIN.format(directory=str(directory)))
        self.set_fault("")
        self.config = {
            "datasets": ["a.csv"],
            "classifier": "lstsvm",
            "methods": {"Custom": {"optimizer": "faulty"}},
            "budget": 4,
            "protocol": {"folds": 4, "inner_folds": 2},
            "plugins": ["plugin.py"],
        }

    def write_dataset(self, name, seed):
        rng = np.random.default_rng(seed)
        labels = np.arange(48) % 2
        frame = pd.DataFrame(rng.normal(size=(48, 3)) + labels[:, None], columns=["p", "q", "r"])
        frame.assign(label=np.array(["no", "yes"])[labels]).to_csv(self.directory / name, index=False)

    def write_config(self):
        self.config_path.write_text(yaml.safe_dump(self.config, sort_keys=False))
        return self.config_path

    def set_fault(self, name):
        """Select the fault that the plugin injects, and clear its log."""
        (self.directory / "fault.new").write_text(name)
        (self.directory / "fault.new").replace(self.directory / "fault")
        (self.directory / "log").write_text("")

    def list_search_pids(self):
        """Return the process id of each search since the last `set_fault`."""
        return [int(pid) for pid in (self.directory / "log").read_text().split()]

    def list_cache_files(self):
        return sorted((self.output_directory / ".twinexp" / "cells").glob("*.gz"))

    def run_experiment(self, **options):
        return twinexp.run(self.write_config(), **{"out": self.output_directory, "jobs": 1} | options)

    def start_python(self, *arguments, **options):
        options = {"cwd": self.directory, "start_new_session": True, "text": True} | options
        self.processes.append(subprocess.Popen([sys.executable, *map(str, arguments)], **options))
        return self.processes[-1]

    def start_cli_run(self, *arguments, setup_code=""):
        """Start `twinexp run` in its own process group, as a shell does."""
        code = (
            "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
            f"{setup_code}\nfrom twinexp.cli import main; main()"
        )
        arguments = ["run", self.write_config(), "--out", self.output_directory, *arguments]
        return self.start_python("-c", code, *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def compute_expected_rows(self):
        """Return the result rows of a run without faults, in a separate directory."""
        self.set_fault("")
        return self.get_result_rows(self.run_experiment(out=self.directory / "expected"))

    def get_result_rows(self, results=None):
        """Return the rows of `results`, or of the output directory, without the timing columns."""
        results = results or Results.load(self.output_directory)
        return [
            frame.drop(columns=frame.filter(like="seconds").columns)
            .sort_values(["dataset", "method", "repeat", "fold"], kind="stable")
            .to_dict("records")
            for frame in (results.folds, results.searches, results.history)
        ]

    @staticmethod
    def wait_until(condition, timeout=120):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"the condition is still false after {timeout} s"
            time.sleep(0.02)


@pytest.fixture
def project(tmp_path, monkeypatch):
    # Rendering takes most of a small run's time. Runs in subprocesses still render.
    monkeypatch.setattr(
        "twinexp.reporting.build.render_report", lambda results: {"report.html": os.urandom(8)}
    )
    project = Project(tmp_path)
    yield project
    for process in project.processes:
        process.kill()
        process.wait()
