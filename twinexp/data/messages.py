"""Formatting of value lists for errors and notes."""

from collections.abc import Sequence


def format_truncated_list(items: Sequence[str], max_count: int = 3) -> str:
    """Join the first `max_count` items with commas, and append an ellipsis if there are more."""
    if len(items) > max_count:
        items = [*items[:max_count], "..."]
    return ", ".join(items)
