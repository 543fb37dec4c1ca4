"""The command line, in wall time."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.command_line import measure_command
from benchmarks.comparison import Case, MinSpeedup, build_comparison
from benchmarks.formatting import format_duration, format_megabytes, format_percentage_points
from benchmarks.tables import Table, check_limit
from benchmarks.timing import Timing
from twinexp.record import Results

_MAX_HELP_SECONDS = 0.3
_MAX_INTERACTIVE_SECONDS = 5
_MAX_AFSA_SECONDS = 90
_MAX_WORKER_BYTES = 1e9
_MAX_SWEEP_ACCURACY_LOSS = 0.003
_SMALL_CONFIG_LINES = ("datasets: [sonar, heart-c]", "classifier: twsvm", "optimizer: sweep")
_AFSA_METHOD = "AFSA-TWSVM"


class _Command(NamedTuple):
    title: str
    arguments: list[str]
    max_seconds: float


_SHORT_COMMANDS = (
    _Command("`twinexp --help`", ["--help"], _MAX_HELP_SECONDS),
    _Command("A small three-key config", ["run", "small.yaml", "--fresh"], _MAX_INTERACTIVE_SECONDS),
    _Command("The same again, once finished", ["run", "small.yaml"], _MAX_INTERACTIVE_SECONDS),
)


def benchmark_cli(quick: bool) -> Iterator[Table]:
    """--help, a small three-key config, and running that again."""
    run_count = 1 if quick else 2
    rows = []
    verdicts = []
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        (directory / "small.yaml").write_text("\n".join(_SMALL_CONFIG_LINES))
        measure_command(directory, "run", "small.yaml")  # compiles
        for command in _SHORT_COMMANDS:
            seconds = min(measure_command(directory, *command.arguments).seconds for _ in range(run_count))
            rows.append([command.title, format_duration(seconds)])
            verdicts.append(check_limit(command.title, seconds, command.max_seconds))
    description = f"From start to exit, report included. The config is `{'; '.join(_SMALL_CONFIG_LINES)}`."
    yield Table("The command line", description, ["Command", "Wall time"], rows, verdicts)


def benchmark_afsa(quick: bool) -> Iterator[Table]:
    """afsa_uci with one worker and with two, again once finished, and with sweep instead of AFSA."""
    arguments = ["run", "afsa_uci", "--out", "out"]
    if quick:
        arguments.append("--quick")
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        # The dry run compiles.
        measure_command(directory, "run", "afsa_uci", "--quick", "--set", "datasets=[sonar]", "--dry-run")
        serial_cost = measure_command(directory, *arguments, "--fresh", "--jobs", "1")
        serial_results = Results.load(directory / "out")
        parallel_cost = measure_command(directory, *arguments, "--fresh", "--jobs", "2")
        parallel_results = Results.load(directory / "out")
        cached_cost = measure_command(directory, *arguments)
        sweep_override = f"methods.{_AFSA_METHOD}.optimizer=sweep"
        measure_command(directory, *arguments, "--jobs", "1", "--set", sweep_override)
        sweep_results = Results.load(directory / "out")

    costs = {"`--jobs 1`": serial_cost, "`--jobs 2`": parallel_cost, "again, once finished": cached_cost}
    yield Table(
        "`twinexp run afsa_uci`",
        "From start to exit, report included. Memory is that of the largest process, shared pages included.",
        headers=["Command", "Wall time", "Peak memory of a process"],
        rows=[
            [title, format_duration(cost.seconds), format_megabytes(cost.peak_bytes)]
            for title, cost in costs.items()
        ],
        verdicts=[
            check_limit("`afsa_uci` with two workers", parallel_cost.seconds, _MAX_AFSA_SECONDS),
            check_limit(
                "`afsa_uci`: memory a worker", parallel_cost.peak_bytes, _MAX_WORKER_BYTES, format_megabytes
            ),
            check_limit("`afsa_uci` again, once finished", cached_cost.seconds, _MAX_INTERACTIVE_SECONDS),
        ],
    )

    serial_accuracies = serial_results.folds["accuracy"]
    parallel_accuracies = parallel_results.folds["accuracy"]
    case = Case(
        "twsvm",
        "afsa_uci",
        ours=Timing(parallel_cost.seconds, [parallel_accuracies.mean()]),
        peer=Timing(serial_cost.seconds, [serial_accuracies.mean()]),
        has_mismatch=not serial_accuracies.equals(parallel_accuracies),
    )
    description = "Every fold's accuracy must be the same."
    yield build_comparison("Two workers", "one worker", description, [case], MinSpeedup(1.8))
    yield _compare_searches(_extract_search_timings(sweep_results), _extract_search_timings(serial_results))


def _compare_searches(sweep_timings: Mapping[str, Timing], afsa_timings: Mapping[str, Timing]) -> Table:
    cases = [Case("twsvm", name, sweep_timings[name], afsa_timings[name]) for name in afsa_timings]
    description = "The searches of `afsa_uci`, on its folds and ranges, by their recorded times."
    table = build_comparison("sweep on the AFSA paper's data", "afsa", description, cases, MinSpeedup(10))
    accuracy_loss = fmean(case.peer.scores[0] - case.ours.scores[0] for case in cases)
    workload = "The same: mean accuracy points behind afsa"
    table.verdicts.append(
        check_limit(workload, accuracy_loss, _MAX_SWEEP_ACCURACY_LOSS, format_percentage_points)
    )
    return table


def _extract_search_timings(results: Results) -> dict[str, Timing]:
    """Return each dataset's search time and accuracy for `_AFSA_METHOD`, whatever its optimizer."""
    searches = results.searches[results.searches["method"] == _AFSA_METHOD]
    folds = results.folds[results.folds["method"] == _AFSA_METHOD]
    search_seconds = searches.groupby("dataset")["seconds"].sum()
    accuracies = folds.groupby("dataset")["accuracy"].mean()
    return {name: Timing(seconds, [accuracies[name]]) for name, seconds in search_seconds.items()}
