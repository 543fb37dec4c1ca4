"""`twinexp overview`."""

from pathlib import Path

import click

from twinexp.cli.options import PATH_TYPE, output_path_option


@click.command("overview")
@click.argument("directories", metavar="DIR...", nargs=-1, required=True, type=PATH_TYPE)
@output_path_option
def overview_command(directories: tuple[Path, ...], output_path: Path | None) -> None:
    """Compare results with published values and claims, in Markdown.

    Each DIR is an experiment's output directory, or the parent of several.
    """
    from twinexp.cli.output import write_output
    from twinexp.persistence.record_files import find_record_directories
    from twinexp.reproduction.overview import build_overview

    record_directories = [found for parent in directories for found in find_record_directories(parent)]
    link_base = output_path.parent if output_path else Path()
    page = build_overview(record_directories, link_base)
    write_output(page.encode(), output_path, "overview")
