import pandas as pd

from twinexp.reporting.figures.convergence import compute_convergence_curves
from twinexp.reporting.figures.sensitivity import compute_profile


def test_convergence_curves_forward_fill_sparse_and_short_histories():
    history = pd.DataFrame(
        {"repeat": 0, "fold": [0, 0, 0, 1, 1], "evaluation": [1, 3, 4, 1, 2], "score": [1.0, 5, 2, 3, 4]}
    )
    curves = compute_convergence_curves(history)
    assert curves.evaluation_counts.tolist() == [1, 2, 3, 4]
    assert curves.best_scores.tolist() == [[1, 1, 5, 5], [3, 4, 4, 4]]


def test_profile_is_median_of_best_score_per_search():
    points = [{"k": choice} for choice in "aaaab"]
    sample = pd.DataFrame({"params": points, "search": [0, 0, 1, 2, 0], "shortfall": [-9.0, -1, -2, -6, 0]})
    assert compute_profile(sample, "k", ["b", "a"]).to_numpy().tolist() == [[0, 0], [1, -2]]
