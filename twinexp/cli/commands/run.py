"""`twinexp run`."""

import sys
from pathlib import Path

import click

from twinexp.cli.options import DEFAULT_RESULTS_ROOT, output_directory_option, overrides_option, quick_option
from twinexp.cli.program import ExitStatus


@click.command("run")
@click.argument("config")
@output_directory_option
@click.option(
    "--jobs",
    "-j",
    "worker_count",
    type=click.IntRange(min=1),
    help="The number of workers. [default: all usable cores]",
)
@overrides_option
@quick_option
@click.option("--fresh", is_flag=True, help="Compute every job again, ignoring cached results.")
@click.option("--dry-run", is_flag=True, help="Count the jobs and evaluations, and estimate the time.")
@click.option("--cluster", metavar="ADDRESS", help="Compute on the Dask cluster with this scheduler.")
def run_command(
    config: str,
    output_directory: Path | None,
    worker_count: int | None,
    overrides: tuple[str, ...],
    quick: bool,
    fresh: bool,
    dry_run: bool,
    cluster: str | None,
) -> None:
    """Run an experiment, print its tables and write its results."""
    from twinexp.experiment.config_files import find_config
    from twinexp.experiment.loading import load_experiment
    from twinexp.runner.dry_run import estimate_experiment
    from twinexp.runner.experiment import run_experiment

    experiment = load_experiment(config, overrides, quick)
    output_directory = output_directory or DEFAULT_RESULTS_ROOT / experiment.name
    if dry_run:
        click.echo(estimate_experiment(experiment, worker_count, output_directory, fresh))
        return
    results = run_experiment(
        experiment, output_directory, worker_count, fresh, cluster, source=find_config(config)
    )

    # Imported after the run, so that forked workers do not inherit the reporting libraries.
    from twinexp.reporting.build import format_terminal_report

    click.echo(format_terminal_report(results))
    if not results.failures.empty:
        sys.exit(ExitStatus.FAILURE)
