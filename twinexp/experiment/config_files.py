"""Finds a config file by its path or by the name of a bundled config."""

from pathlib import Path

from twinexp.errors import InputError, format_suggestion
from twinexp.resources import CONFIG_DIRECTORY

# A path with one of these suffixes is a data file that was passed in place of a config.
_DATA_SUFFIXES = {".csv", ".tsv", ".data", ".arff", ".dat", ".tab", ".mat", ".xlsx"}


def list_bundled_configs() -> dict[str, Path]:
    """Return the path of each bundled config, by name."""
    return {path.stem: path for path in sorted(CONFIG_DIRECTORY.glob("*.yaml"))}


def find_config(path_or_name: str | Path) -> Path:
    """Return the path of a config. An existing file takes precedence over a bundled name."""
    path = Path(path_or_name)
    if path.is_file():
        if path.suffix.lower() in _DATA_SUFFIXES:
            raise InputError(f"{path} is data, not a config. `twinexp init {path}` writes a config for it.")
        return path

    bundled_configs = list_bundled_configs()
    if str(path) in bundled_configs:
        return bundled_configs[str(path)]

    candidates = [file for file in (Path(f"{path}.yaml"), Path(f"{path}.yml")) if file.is_file()]
    hint = f"Did you mean '{candidates[0]}'?" if candidates else format_suggestion(path.stem, bundled_configs)
    raise InputError(f"'{path}' is neither a config file nor a bundled config. {hint}")
