"""`twinexp fit`."""

from pathlib import Path

import click

from twinexp.cli.options import PATH_TYPE, overrides_option


@click.command("fit")
@click.argument("config")
@click.option("--dataset", help="Required if the config has several.")
@click.option("--method", help="Required if the config has several.")
@click.option(
    "-o", "--output", "model_path", metavar="MODEL", type=PATH_TYPE, required=True, help="The file to write."
)
@overrides_option
def fit_command(
    config: str, dataset: str | None, method: str | None, model_path: Path, overrides: tuple[str, ...]
) -> None:
    """Tune a method on all rows of a dataset, and save the model."""
    from twinexp.experiment.loading import load_experiment
    from twinexp.runner.fitting import fit_and_save_model

    click.echo(fit_and_save_model(load_experiment(config, overrides), dataset, method, model_path))
