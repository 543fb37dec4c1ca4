"""`python -m benchmarks`."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click
from threadpoolctl import threadpool_limits

from benchmarks import libtwinsvm
from benchmarks.formatting import format_duration
from benchmarks.sections import SECTIONS
from benchmarks.tables import VERDICT_HEADERS, Table
from benchmarks.timing import MAX_RUN_COUNT, describe_blas
from twinexp.runner.machine import describe_machine

_METHOD = (
    f"Times are CPU seconds on one thread, the best of up to {MAX_RUN_COUNT} runs, without compilation. Both "
    "sides get the same rows, scaled to [0, 1], and the same folds and parameters: the defaults unless "
    "stated, with gamma at 1 / the rows' mean squared distance. Ours starts from the arrays in each run. "
    "A target must hold for each model's geometric mean. Accuracies are percentages."
)
_QUICK_WARNING = "**A quick run: the targets are not set for these cases.**"
_SECTION_HELP = "\n".join(f"{name:12}{run_section.__doc__}" for name, run_section in SECTIONS.items())


def _build_summary(tables: Sequence[Table], quick: bool) -> Table:
    environment = [
        ", ".join(f"{key} {value}" for key, value in part.items()) for part in describe_machine(None).values()
    ]
    environment += [f"BLAS: {describe_blas()}", *libtwinsvm.describe_worker()]
    description = "\n".join([_METHOD, "", *(f"- {line}" for line in environment)])
    if quick:
        description = f"{_QUICK_WARNING} {description}"
    verdicts = [verdict for table in tables for verdict in table.verdicts]
    return Table("Summary", description, VERDICT_HEADERS, verdicts)


@click.command(epilog=f"\b\n{_SECTION_HELP}")
@click.argument("section_names", nargs=-1, type=click.Choice(list(SECTIONS)), metavar="[SECTION]...")
@click.option("--quick", is_flag=True, help="Use a few small cases, as a smoke test.")
@click.option(
    "--out",
    "output_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the Markdown to this file.",
)
def main(section_names: tuple[str, ...], quick: bool, output_path: Path | None) -> None:
    """Time twinexp against its peers, in all sections or those named.

    Exits with status 1 if a peer that solves the same problem gives a different result.
    """
    tables: list[Table] = []
    with threadpool_limits(1):
        for name in section_names or SECTIONS:
            start = time.perf_counter()
            for table in SECTIONS[name](quick):
                tables.append(table)
                click.echo(table.format_markdown())
            click.echo(f"Section {name} took {format_duration(time.perf_counter() - start)}.\n", err=True)

    summary = _build_summary(tables, quick)
    click.echo(summary.format_markdown())
    if output_path:
        output_path.parent.mkdir(parents=True, exist_ok=True)
        page = "\n".join(table.format_markdown() for table in (summary, *tables))
        output_path.write_text(page, encoding="utf-8")
    if any(table.has_mismatch for table in tables):
        sys.exit(1)


if __name__ == "__main__":
    main()
