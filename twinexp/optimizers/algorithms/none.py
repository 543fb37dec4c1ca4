"""The optimizer that disables tuning."""

import numpy as np

from twinexp.optimizers.registry import optimizer
from twinexp.optimizers.search import PointGenerator, Search


@optimizer("none", finite=True, length=lambda settings, space: 1)
def evaluate_centre(search: Search) -> PointGenerator:
    """No tuning: the classifier keeps its given or default parameters.

    An untuned classifier runs no search, so this is called only on a test function, which has no defaults.
    """
    yield np.full(search.dimensions, 0.5)
