"""Paths of the bundled configs, datasets and reference results."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parent
_WHEEL_DIRECTORY = _PACKAGE_DIRECTORY / "bundled"
# A wheel has the resources inside the package, and a source checkout has them beside it.
_ROOT_DIRECTORY = _WHEEL_DIRECTORY if _WHEEL_DIRECTORY.is_dir() else _PACKAGE_DIRECTORY.parent

CONFIG_DIRECTORY = _ROOT_DIRECTORY / "configs"
PUBLISHED_DIRECTORY = CONFIG_DIRECTORY / "published"
DATASET_DIRECTORY = _ROOT_DIRECTORY / "datasets"
REFERENCE_DIRECTORY = _ROOT_DIRECTORY / "results" / "reference"
