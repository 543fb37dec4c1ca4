"""The training data that new rows are matched to."""

from dataclasses import dataclass

from twinexp.data.layout import Layout


@dataclass(frozen=True)
class TrainingSchema:
    """The layout of a training file, with the names and types of its features."""

    layout: Layout
    feature_names: list[str]
    categories: dict[str, list[str]]  # by categorical feature; all other features are numeric
