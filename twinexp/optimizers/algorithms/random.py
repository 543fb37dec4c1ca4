"""Random search."""

from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search

_BATCH_SIZE = 50  # small, because the history interpolates the times within a batch


@optimizer("random")
def run_random_search(search: Search) -> PointGenerator:
    """Random search: independent uniform points."""
    for _ in search.rounds():
        yield search.random_points(_BATCH_SIZE)
