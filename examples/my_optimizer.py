"""An optimizer as a plugin. In a config: `plugins: [my_optimizer.py]` and `optimizer: shrinking-box`."""

from twinexp import optimizer


@optimizer("shrinking-box")
def shrinking_box(search, population: int = 10, final_width: float = 0.02):
    """Random search in a box that shrinks around the best point so far."""
    yield search.random_points(2 * population)
    for done in search.rounds():
        best_before = search.best_score
        offsets = search.random_points(population) - 0.5
        scores = yield search.best_point + final_width**done * offsets
        search.counts["improved"] += scores.max() > best_before
