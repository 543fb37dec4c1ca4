"""`twinexp report`."""

from pathlib import Path

import click

from twinexp.cli.options import PATH_TYPE


@click.command("report")
@click.argument("output_directory", metavar="DIR", type=PATH_TYPE)
def report_command(output_directory: Path) -> None:
    """Rebuild tables and figures from stored results."""
    from twinexp.reporting.build import format_terminal_report
    from twinexp.runner.output_files import rebuild_report

    click.echo(format_terminal_report(rebuild_report(output_directory)))
