"""The rules of `twinexp check`. Each returns one `Finding`.

Tolerances are tested as `not difference <= tolerance`, so that NaN is a violation.
"""

import math

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from twinexp.experiment.definition import Experiment
from twinexp.record import PAIR_COLUMNS, Results
from twinexp.reporting.frames import list_failed_pairs
from twinexp.reporting.metric_names import ACCURACY
from twinexp.reporting.protocol import uses_same_folds
from twinexp.reporting.published.claims import ClaimVerdict, describe_claim, judge_claim, list_claims
from twinexp.reporting.published.means import compute_pair_means, get_metric
from twinexp.reporting.published.values import PublishedValue, ValueVerdict, list_published_values
from twinexp.reporting.text import format_count
from twinexp.reproduction.findings import Finding
from twinexp.reproduction.rescoring import rescore_folds

# A search can take a different path on a different processor.
_SCORE_TOLERANCE = 1.0  # in percentage points
_EVALUATION_TOLERANCE = 0.2  # relative
# Geometric means may differ by this factor, widened by this many standard errors of their difference.
_GEOMETRIC_MEAN_FACTOR = 2
_GEOMETRIC_MEAN_STANDARD_ERRORS = 3
_VALUE_FLOOR = 1e-12  # smaller values of a test function count as equal
_VALUE_RELATIVE_TOLERANCE = 1e-6  # for evaluating a test function again at a recorded point
_CHANGED_ROW_LIMIT = 1.5  # allows one changed prediction per repeat, plus floating-point error


def list_judged_values(results: Results) -> list[PublishedValue]:
    """Return the published values that the check applies to, including those without a result."""
    return [
        value
        for value in list_published_values(results)
        if get_metric(value.metric).is_percent and value.verdict is not ValueVerdict.NOT_JUDGED
    ]


def check_no_failed_jobs(results: Results) -> Finding:
    reasons = results.failures.groupby(PAIR_COLUMNS)["reason"].first()
    violations = [
        f"{method} on {dataset}: {reasons.get((dataset, method), 'no scores')}"
        for dataset, method in list_failed_pairs(results)
    ]
    return Finding("Every job has a result", violations)


def check_agreement_count(values: list[PublishedValue], min_agreeing: int) -> Finding:
    disagreements = _describe_disagreements(values)
    agreeing_count = len(values) - len(disagreements)
    rule = f"At least {min_agreeing} of {len(values)} published figures agree ({agreeing_count} do)"
    return Finding(rule, disagreements if agreeing_count < min_agreeing else [])


def check_published_column_means(values: list[PublishedValue], tolerance: float) -> Finding:
    means = pd.DataFrame(values).groupby(["method", "metric"], sort=False)[["measured", "published"]].mean()
    violations = [
        f"{method}, {metric}: {measured:.2f}, published {published:.2f}"
        for (method, metric), measured, published in means.itertuples()
        if not abs(measured - published) <= tolerance
    ]
    max_difference = (means["measured"] - means["published"]).abs().max()
    rule = f"Column means are within {tolerance:g} of the published ones (at most {max_difference:.2f} off)"
    return Finding(rule, violations)


def check_values_still_agree(results: Results, reference: Results) -> Finding:
    pairs = zip(list_published_values(results), list_published_values(reference), strict=True)
    values = [value for value, reference_value in pairs if reference_value.verdict is ValueVerdict.AGREES]
    if not values:
        return Finding("Published figures: none agrees in the reference", is_skipped=True)
    rule = f"The published figures that agree in the reference ({len(values)}) still agree"
    return Finding(rule, _describe_disagreements(values))


def check_claims_still_hold(results: Results, reference: Results) -> Finding | None:
    """Check the claims about scores that hold in `reference`. Return None if there are none."""
    claims = [
        claim
        for claim in list_claims(results)
        if claim.metric.is_percent and judge_claim(reference, claim).verdict is ClaimVerdict.HOLDS
    ]
    if not claims:
        return None
    violations = [
        f"{describe_claim(results, claim)}: {judge_claim(results, claim).evidence}"
        for claim in claims
        if judge_claim(results, claim, slack=_SCORE_TOLERANCE).verdict is not ClaimVerdict.HOLDS
    ]
    rule = (
        f"The claims about scores that hold in the reference ({len(claims)}) "
        f"hold to within {_SCORE_TOLERANCE:g} point"
    )
    return Finding(rule, violations)


def check_reference_column_means(results: Results, reference: Results) -> Finding:
    means = _compute_column_means(results)
    violations = [
        f"{method}, {name}: {means.loc[method, name]:.2f}, reference {expected:.2f}"
        for (method, name), expected in _compute_column_means(reference).stack().dropna().items()
        if not abs(means.loc[method, name] - expected) <= _SCORE_TOLERANCE
    ]
    return Finding(f"Column means are within {_SCORE_TOLERANCE:g} point of the reference", violations)


def check_geometric_means(results: Results, reference: Results) -> Finding:
    """Compare the first metric on a log scale, for values that span many orders of magnitude."""
    expected = _summarize_log_values(reference)
    actual_means = _summarize_log_values(results)["mean"].reindex(expected.index)
    sampling_errors = _GEOMETRIC_MEAN_STANDARD_ERRORS * math.sqrt(2) * expected["sem"]
    tolerances = math.log10(_GEOMETRIC_MEAN_FACTOR) + sampling_errors
    violations = []
    for (problem, method), expected_mean in expected["mean"].items():
        actual_mean = actual_means[problem, method]
        if not abs(actual_mean - expected_mean) <= tolerances[problem, method]:
            violations.append(
                f"{method} on {problem}: {10**actual_mean:.3g}, reference {10**expected_mean:.3g}"
            )
    return Finding("Geometric means of the final values are within noise of the reference", violations)


def check_evaluation_counts(results: Results, reference: Results) -> Finding:
    counts = results.summary.groupby("method")["evaluations"].sum()
    expected_counts = reference.summary.groupby("method")["evaluations"].sum()
    violations = [
        f"{method}: {counts[method]:,}, reference {expected:,}"
        for method, expected in expected_counts.items()
        if abs(counts[method] - expected) > _EVALUATION_TOLERANCE * expected
    ]
    rule = f"Each method's evaluations are within {_EVALUATION_TOLERANCE:.0%} of the reference"
    return Finding(rule, violations)


def check_rescored_parameters(experiment: Experiment, results: Results, subject: str) -> Finding:
    """Score the parameters recorded in `results` with the current code. `subject` names them in the rule."""
    folds = results.folds
    if uses_same_folds(results):  # later repeats reuse the parameters of the first
        folds = folds[folds["repeat"] == 0]
    folds_by_pair = folds.groupby(PAIR_COLUMNS, sort=False)
    violations = []
    with threadpool_limits(1):
        for (problem, method), recorded_folds in folds_by_pair:
            try:
                mismatch = _find_rescoring_mismatch(experiment, results, problem, method, recorded_folds)
            except Exception as error:  # an exception in the code under test is a finding, not a crash
                mismatch = f"{type(error).__name__}: {error}"
            if mismatch:
                violations.append(f"{method} on {problem}: {mismatch}")
    pair_count = format_count(len(folds_by_pair), f"{results.task.problem_noun} and method pair")
    return Finding(f"{subject}, scored again, give the recorded scores ({pair_count})", violations)


def _describe_disagreements(values: list[PublishedValue]) -> list[str]:
    return [
        f"{value.method} on {value.dataset}, {value.metric}: {value.measured:.2f}, "
        f"published {value.published:.2f} ± {value.tolerance:.2f} allowed"
        for value in values
        if value.verdict is not ValueVerdict.AGREES
    ]


def _compute_column_means(results: Results) -> pd.DataFrame:
    """Return methods × scores, each averaged over the datasets, in percent."""
    percent_metrics = [name for name in results.metrics if get_metric(name).is_percent]
    means = {name: compute_pair_means(results, name).mean() for name in percent_metrics}
    best_scores = results.searches.groupby(PAIR_COLUMNS)["best_score"].mean()
    means["best score of the search"] = 100 * best_scores.groupby("method").mean()
    return pd.DataFrame(means).reindex(results.methods)


def _summarize_log_values(results: Results) -> pd.DataFrame:
    """Return, by pair, the `mean` and standard error `sem` of log10 of the first metric."""
    values = results.folds.set_index(PAIR_COLUMNS)[results.metrics[0]].astype(float)
    return np.log10(values.clip(lower=_VALUE_FLOOR)).groupby(PAIR_COLUMNS).agg(["mean", "sem"]).fillna(0)


def _find_rescoring_mismatch(
    experiment: Experiment, results: Results, problem: str, method: str, recorded_folds: pd.DataFrame
) -> str | None:
    """Describe how the new scores of one pair differ from the recorded ones, or return None if they match."""
    metric = ACCURACY if ACCURACY in results.metrics else results.metrics[0]
    rescored_folds, rescored_pooled = rescore_folds(experiment, problem, method, recorded_folds)
    rescored = rescored_folds[metric]
    recorded = recorded_folds[metric]
    if not get_metric(metric).is_percent:
        if np.allclose(rescored, recorded, rtol=_VALUE_RELATIVE_TOLERANCE, atol=_VALUE_FLOOR):
            return None
        return f"mean {metric} {rescored.mean():.3g}, recorded {recorded.mean():.3g}"

    repeats = recorded_folds["repeat"]
    if metric in rescored_pooled:  # each fold of a pooled repeat takes the repeat's score
        rescored = rescored.fillna(repeats.map(rescored_pooled.set_index("repeat")[metric]))
        recorded_pooled = results.get_pooled_scores(metric).to_dict()
        recorded = recorded.fillna(
            repeats.map(lambda repeat: recorded_pooled.get((problem, method, repeat), np.nan))
        )
    differences = (rescored - recorded).abs().fillna(np.inf)
    description = f"{metric} {100 * rescored.mean():.2f}, recorded {100 * recorded.mean():.2f}"
    if metric != ACCURACY:
        return None if 100 * differences.mean() <= _SCORE_TOLERANCE else description
    changed_row_count = (differences * recorded_folds["n_test"]).groupby(repeats).sum().max()
    if changed_row_count < _CHANGED_ROW_LIMIT:
        return None
    return f"{description} ({changed_row_count:.0f} test rows)"
