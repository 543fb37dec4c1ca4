"""`twinexp check`."""

import sys
from pathlib import Path

import click

from twinexp.cli.options import DEFAULT_RESULTS_ROOT, output_directory_option, overrides_option, quick_option
from twinexp.cli.program import ExitStatus


@click.command("check")
@click.argument("config")
@output_directory_option
@overrides_option
@quick_option
@click.option("--rescore-only", is_flag=True, help="Only score the reference's parameters again.")
def check_command(
    config: str, output_directory: Path | None, overrides: tuple[str, ...], quick: bool, rescore_only: bool
) -> None:
    """Check results against the paper and the reference results."""
    from twinexp.experiment.loading import load_experiment
    from twinexp.reproduction.regression import check_experiment

    experiment = load_experiment(config, overrides, quick)
    output_directory = output_directory or DEFAULT_RESULTS_ROOT / experiment.name
    report = check_experiment(experiment, output_directory, rescore_only)
    click.echo(report.text)
    if not report.passed:
        sys.exit(ExitStatus.FAILURE)
