import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from twinexp.reporting.statistics import permutation
from twinexp.reporting.statistics.ranking import (
    Ranking,
    adjust_holm,
    compute_corrected_t_test,
    compute_signed_rank_test,
)

# The AUC (in thousandths) of four variants of C4.5 on 14 datasets, from Demšar (2006), JMLR 7. His ranks
# separate two entries that both print as 0.975, hence the 975.1.
DEMSAR = pd.DataFrame(
    {
        "C4.5": [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
        "+m": [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
        "+cf": [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975.1, 946],
        "+m+cf": [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
    }
)


def test_results_match_demsar_example():
    ranking = Ranking(DEMSAR / 1000)
    assert ranking.average_ranks.round(3).tolist() == [3.143, 2.0, 2.893, 1.964]
    # He works from the rounded ranks, so his two decimals hold to within 0.01.
    assert (ranking.friedman.chi_square, ranking.friedman.f_statistic) == pytest.approx(
        (9.28, 3.69), abs=0.01
    )
    assert ranking.friedman.degrees_of_freedom == (3, 39)
    assert ranking.friedman.p < 0.05
    assert round(ranking.nemenyi.critical_difference, 2) == 1.25
    assert ranking.find_equivalent_groups() == [["+m+cf", "+m", "+cf", "C4.5"]]
    test = ranking.compute_wilcoxon_test("+m", "C4.5")
    assert (test.positive_rank_sum, test.negative_rank_sum) == (93, 12)
    assert test.p < 0.05


def test_friedman_agrees_with_scipy_without_ties():
    values = np.random.default_rng(0).normal(np.arange(5) / 3, size=(12, 5))
    test = Ranking(pd.DataFrame(values)).friedman
    chi_square = stats.friedmanchisquare(*values.T).statistic
    assert test.chi_square == pytest.approx(chi_square)
    # Iman and Davenport's F is that of a two-way analysis of variance on the ranks.
    ranks = stats.rankdata(values, axis=1)
    between_methods = 12 * ((ranks.mean(axis=0) - 3) ** 2).sum()
    expected_f = (between_methods / 4) / (((ranks - ranks.mean(axis=0)) ** 2).sum() / 44)
    assert test.f_statistic == pytest.approx(expected_f)


def compute_sum_of_squares(rank_sums):
    return (rank_sums**2).sum(axis=-1)


def enumerate_rank_sums(values):
    """Return the rank sums under every permutation within rows, starting with the observed ones."""
    sums = np.zeros((1, values.shape[1]))
    for row in stats.rankdata(values, axis=1):
        sums = (sums[:, None] + list(itertools.permutations(row))).reshape(-1, len(row))
    return sums


def assert_within_sampling_error(sampled_p, exact_p):
    assert abs(sampled_p - exact_p) <= 4 * np.sqrt(exact_p * (1 - exact_p) / 9999)


SMALL_TABLES = st.sampled_from([(2, 3), (3, 3), (6, 3), (2, 4), (3, 4), (2, 5)]).flatmap(
    lambda shape: arrays(float, shape, elements=st.integers(0, 5), fill=st.nothing())
)


@settings(deadline=None)
@given(SMALL_TABLES)
def test_friedman_equals_enumeration_with_ties(values):
    statistics = compute_sum_of_squares(enumerate_rank_sums(values))
    test = Ranking(pd.DataFrame(values)).friedman
    assert test.p == pytest.approx(np.mean(statistics >= statistics[0]))
    assert test.resample_count is None


def test_friedman_equals_scipy_permutation_test():
    values = np.array([[3.0, 2, 1], [3, 3, 1], [2, 3, 1], [3, 1, 2]])
    expected = stats.permutation_test(
        values.T,
        lambda *columns, axis: stats.friedmanchisquare(*columns, axis=axis).statistic,
        permutation_type="samples",
        alternative="greater",
        n_resamples=np.inf,
    )
    assert Ranking(pd.DataFrame(values)).friedman.p == pytest.approx(expected.pvalue)


def test_sampled_friedman_p_matches_the_closed_form():
    # Each dataset has one winner among 10 methods, and two of the three have the same one.
    test = Ranking(pd.DataFrame(np.eye(10)[[0, 0, 1]])).friedman
    assert test.resample_count == 9999
    assert_within_sampling_error(test.p, 1 - 0.9 * 0.8)


def test_sampled_results_ignore_row_order_column_order_and_direction():
    rng = np.random.default_rng(0)
    values = rng.integers(4, size=(7, 9)).astype(float)
    expected = Ranking(pd.DataFrame(values))
    assert expected.friedman.resample_count == 9999
    for variant in (values, rng.permutation(values), rng.permutation(values, axis=1), -values):
        permutation._compute_cached_null.cache_clear()
        ranking = Ranking(pd.DataFrame(variant))
        assert (ranking.friedman, ranking.nemenyi) == (expected.friedman, expected.nemenyi)


@pytest.mark.parametrize(("shape", "expected_p"), [((20, 10), 1e-4), ((101, 100), 1e-3)])
def test_sampled_p_is_bounded_by_resolution(shape, expected_p):
    values = np.tile(np.arange(shape[1], dtype=float), (shape[0], 1))
    assert Ranking(pd.DataFrame(values)).friedman.p == expected_p


def test_all_ties_give_p_of_one_at_any_size():
    ranking = Ranking(pd.DataFrame(np.ones((50, 20))))
    assert (ranking.friedman.p, ranking.compute_wilcoxon_test(0, 1).p) == (1, 1)
    assert ranking.find_methods_behind(0) == []


@settings(deadline=None)
@given(SMALL_TABLES)
def test_critical_difference_controls_familywise_error_rate(values):
    ranges = np.ptp(enumerate_rank_sums(values), axis=1) / len(values)
    test = Ranking(pd.DataFrame(values)).nemenyi
    assert np.mean(ranges >= test.critical_difference) <= 0.05
    if not test.is_asymptotic:
        next_lower = ranges[ranges < test.critical_difference].max()
        assert np.mean(ranges >= next_lower) > 0.05


def test_difference_equal_to_critical_difference_is_significant():
    # Two datasets have the same best and worst of 8 methods with probability 1/56.
    ranking = Ranking(pd.DataFrame([np.arange(8.0)] * 2), lower_is_better=True)
    assert (ranking.nemenyi.critical_difference, ranking.nemenyi.is_asymptotic) == (7, False)
    assert ranking.find_methods_behind(0) == [7]
    assert ranking.find_equivalent_groups() == [list(range(7)), list(range(1, 8))]


def test_two_concordant_datasets_are_not_significant():
    ranking = Ranking(pd.DataFrame([[3.0, 2, 1], [6, 5, 4]], columns=list("abc")))
    assert ranking.friedman.p == pytest.approx(1 / 6)
    assert ranking.find_equivalent_groups() == [["a", "b", "c"]]


def test_groups_are_maximal_within_critical_difference():
    ranking = Ranking(pd.DataFrame([[1.0, 2, 3, 4]] * 6, columns=list("abcd")), lower_is_better=True)
    assert 1 < ranking.nemenyi.critical_difference < 2
    assert ranking.find_equivalent_groups() == [["a", "b"], ["b", "c"], ["c", "d"]]


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=9))
def test_wilcoxon_equals_enumeration_with_ties_and_zeros(differences):
    ranks = stats.rankdata(np.abs(differences))
    signs = np.sign(differences)
    flips = np.array(list(itertools.product([-1, 1], repeat=len(signs))))
    expected = np.mean(np.abs(flips @ (ranks * signs)) >= abs(ranks @ signs))
    assert compute_signed_rank_test(np.array(differences, dtype=float)).p == pytest.approx(expected)


@pytest.mark.parametrize("size", [20, 150])
def test_wilcoxon_agrees_with_scipy(size):
    differences = np.random.default_rng(0).normal(0.3, size=size)
    actual = compute_signed_rank_test(differences)
    expected = stats.wilcoxon(differences, method="exact")
    assert (min(actual.positive_rank_sum, actual.negative_rank_sum), actual.p) == pytest.approx(
        (expected.statistic, expected.pvalue)
    )


def test_wilcoxon_on_equal_magnitudes_is_the_sign_test():
    exact = compute_signed_rank_test(np.repeat([1.0, -1, 0], [62, 42, 30]))
    assert (exact.p, exact.resample_count) == (pytest.approx(stats.binomtest(62, 104).pvalue), None)
    sampled = compute_signed_rank_test(np.repeat([1.0, -1, 0], [165, 135, 30]))
    assert sampled.resample_count == 9999
    assert_within_sampling_error(sampled.p, stats.binomtest(165, 300).pvalue)


def test_wilcoxon_p_does_not_underflow():
    assert compute_signed_rank_test(np.arange(1.0, 201)).p / 2.0**-199 == pytest.approx(1)
    assert compute_signed_rank_test(np.arange(1.0, 2001)).p == 1e-4


def test_differences_equal_in_decimal_share_rank():
    test = Ranking(pd.DataFrame({"a": [85.3, 0.1], "b": [85.2, 0.2]})).compute_wilcoxon_test("a", "b")
    assert (test.positive_rank_sum, test.negative_rank_sum) == (1.5, 1.5)


def test_holm_adjustment_is_step_down_and_monotone():
    assert adjust_holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert adjust_holm([0.6, 0.7]) == [1, 1]


def test_corrected_t_is_scaled_paired_t():
    differences = np.random.default_rng(0).normal(1, size=10)
    paired_test = stats.ttest_1samp(differences, 0)
    assert compute_corrected_t_test(differences, 0) == pytest.approx(paired_test.pvalue)
    scaled = paired_test.statistic / np.sqrt(1 + 10 / 9)
    assert compute_corrected_t_test(differences, 1 / 9) == pytest.approx(2 * stats.t.sf(scaled, 9))
    assert compute_corrected_t_test(np.zeros(10), 1 / 9) == 1


@pytest.mark.parametrize(("split_count", "expected_p"), [(2, 1 / 2), (3, 1 / 4), (5, 1 / 16), (10, 1 / 512)])
def test_constant_differences_use_sign_test(split_count, expected_p):
    correct_counts = np.arange(split_count) + 3
    differences = (correct_counts + 1) / 15 - correct_counts / 15  # equal up to floating-point error
    assert compute_corrected_t_test(differences, 1 / (split_count - 1)) == expected_p


def test_repeats_do_not_reduce_variance_factor():
    differences = np.random.default_rng(0).normal(0.5, size=100)
    t = differences.mean() / np.sqrt((1 / 10 + 1 / 9) * differences.var(ddof=1))
    assert compute_corrected_t_test(differences, 1 / 9) == pytest.approx(2 * stats.t.sf(t, 99))
