import numpy as np
import pytest

from twinexp.evaluation.metrics import MISSING
from twinexp.reporting.protocol import format_protocol_paragraph
from twinexp.reporting.tables import diagnostics
from twinexp.reporting.tables.datasets import build_dataset_table
from twinexp.reporting.tables.runtime import build_runtime_table
from twinexp.reporting.tables.scores import build_metric_table, build_metric_test_table, build_tie_table

SCORES = {
    "one": {"A": [0.9, 0.92, 0.94], "B": [0.8, 0.81, 0.85]},
    "two": {"A": [0.7, 0.8, 0.9], "B": [0.9, 0.7, 0.80001]},
    "three": {"A": [0.5, 0.7, 0.6], "B": [0.7, 0.6, 0.65]},
}


def get_footer_rows(table):
    return {label: cells for label, *cells in table.footer}


def test_accuracy_table_has_means_outcomes_and_ranks(make_results):
    table = build_metric_table(make_results(SCORES), "accuracy")
    assert table.header == ["Dataset", "A", "B"]
    assert table.rows[0] == ["one", "92.00 ± 2.00", "82.00 ± 2.65"]
    assert get_footer_rows(table) == {
        "Mean": ["77.33", "75.67"],
        "W-T-L": ["", "1-1-1"],
        "W-T-L (t-test)": ["", "1-2-0"],
        "Average rank": ["1.50", "1.50"],
    }
    assert table.best_cells == {(0, 1), (1, 1), (1, 2), (2, 2), (3, 1), (6, 1), (6, 2)}


def test_lower_time_is_better(make_results):
    table = build_metric_table(
        make_results({"one": SCORES["one"]}, ("accuracy", "time_to_score")), "time_to_score"
    )
    assert table.rows == [["one", "0.920 ± 0.0200", "0.820 ± 0.0265"]]
    assert table.best_cells == {(0, 2)}
    assert get_footer_rows(table) == {"W-T-L": ["", "0-0-1"]}
    assert "90%" in table.caption


def test_unreached_target_is_missing_and_counted(make_results):
    results = make_results(SCORES, ("accuracy", "time_to_score"))
    results.folds.loc[0, "time_to_score"] = np.nan
    table = build_metric_table(results, "time_to_score")
    assert table.rows[0][1] == MISSING
    assert "never reached the target: one (1 of 3)" in table.notes[0]


def test_summary_marks_failed_job_as_missing(make_results):
    results = make_results(SCORES, failures=[("one", "B", 0, 2, "no convergence")])
    table = build_metric_table(results, "accuracy")
    assert table.rows[0] == ["one", "92.00 ± 2.00", MISSING]
    assert get_footer_rows(table)["Mean"] == ["70.00", "72.50"]
    assert get_footer_rows(table)["W-T-L (t-test)"] == ["", "0-2-0"]
    assert "2 of 3 datasets (two, three)" in table.notes[1]
    assert "2 of 3 datasets (two, three)" in build_metric_test_table(results, "accuracy").caption
    assert build_runtime_table(results).rows[0] == ["one", "3.75 (60)", MISSING]
    assert build_runtime_table(results).footer == [["Total", "7.50 (120)", "7.50 (120)"]]
    assert diagnostics.build_failure_table(results).rows == [["one", "B", "no convergence", "1"]]


def test_method_without_results_is_excluded_from_summary(make_results):
    results = make_results(SCORES, failures=[(name, "B", 0, 0, "raised") for name in SCORES])
    table = build_metric_table(results, "accuracy")
    assert get_footer_rows(table) == {"Mean": ["77.33", MISSING], "W-T-L": ["", MISSING]}
    assert "leave out B" in table.notes[1]


def test_captions_state_protocol(make_results):
    optimistic = make_results(SCORES, tuning="same-folds", note="Small budgets")
    for table in (build_metric_table(optimistic, "accuracy"), build_runtime_table(optimistic)):
        assert all(phrase in table.format_caption() for phrase in ("3-fold", "optimistic", "Small budgets"))
    assert diagnostics.build_optimism_table(optimistic) is None
    nested = build_metric_table(make_results(SCORES), "accuracy").format_caption()
    assert "over folds" in nested
    assert "nested" in nested
    assert "optimistic" not in nested
    repeated = build_metric_table(make_results({"d": {"A": [[0.5, 0.6], [0.7, 0.8]]}}), "accuracy").caption
    assert "over the means of the repeats" in repeated


@pytest.mark.parametrize("shuffle", [True, False])
def test_t_test_is_omitted_for_fixed_split(make_results, shuffle):
    scores = {"d": {"A": [[0.9], [0.91], [0.92]], "B": [[0.5], [0.52], [0.5]]}}
    table = build_metric_table(make_results(scores, shuffle=shuffle), "accuracy")
    assert ("W-T-L (t-test)" in get_footer_rows(table)) == shuffle


def test_diagnostic_tables_summarise_searches_and_ties(make_results):
    results = make_results(SCORES)
    results.folds.loc[:2, "params"] = [
        f'{{"c1": {c1}, "c2": 2, "rule": "{rule}"}}'
        for c1, rule in [(8.0, "raw"), (0.5, "norm"), (1.0, "raw")]
    ]
    results.folds["ties"] = np.where(results.folds["method"] == "A", 2, np.nan)
    assert build_dataset_table(results).rows[0] == ["one", "100", "2", "0", "2", "60.00"]
    assert diagnostics.build_optimism_table(results).rows[0] == ["one", "3.00", "3.00"]
    assert (
        diagnostics.build_parameter_table(results).rows[0][2]
        == "c1 = 1 (0.5 to 8); c2 = 2; rule = raw (2 of 3)"
    )
    assert diagnostics.build_behaviour_table(results).rows[0] == ["one", "A", "prey 9; swarm 0"]
    assert build_tie_table(results, "ties").rows[0] == ["one", "6 of 30"]


def test_protocol_paragraph_reflects_config(make_results):
    paragraph = format_protocol_paragraph(make_results(SCORES, seed=7, label_noise=0.1))
    for phrase in ("3 datasets", "seed was 7", "10% of the training labels", "c1 in [0.01, 100] (log scale)"):
        assert phrase in paragraph
