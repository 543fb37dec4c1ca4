"""Our compiled linear algebra against BLAS and LAPACK."""

from collections.abc import Iterator
from statistics import geometric_mean

import numpy as np
from scipy.linalg.lapack import dpotrf

from benchmarks.comparison import Case, MinSpeedup, build_comparison
from benchmarks.formatting import format_duration
from benchmarks.measurements import time_cv_score
from benchmarks.problems import AFSA_DATASETS, Problem, generate_problem, load_problems
from benchmarks.tables import Table, Verdict
from benchmarks.timing import Timing, measure_best_time
from twinexp.linalg.cholesky import allocate_workspace, factor_partially, round_up_to_tile

_DGEMM_SIZES = (500, 1000, 2000)
_CHOLESKY_SIZES = (100, 200, 300, 500, 1000, 2000)
# The matrices have a condition number near 5 and entries near 1, so rounding error is far below this.
_FACTOR_TOLERANCE = 1e-10
_MIN_CHOLESKY_RUN_COUNT = 5
_GIGA = 1e9


def benchmark_blas_share(quick: bool) -> Iterator[Table]:
    """The fraction of the machine's dgemm rate that the kernel 10-fold score reaches."""
    dgemm_sizes = _DGEMM_SIZES[:1] if quick else _DGEMM_SIZES
    dgemm_rate = max(map(_measure_dgemm_rate, dgemm_sizes))
    problems = load_problems(AFSA_DATASETS, quick)
    if not quick:
        problems += [generate_problem(1000, 20), generate_problem(3000, 20)]
    rows = []
    shares = {}
    for problem in problems:
        seconds = time_cv_score("twsvm", problem.make_typical_params("rbf"), problem).seconds
        flop_count = _count_dense_flops(problem)
        rate = flop_count / seconds
        shares[problem.name] = rate / dgemm_rate
        rows.append(
            [
                problem.name,
                f"{flop_count / _GIGA:.3f}",
                format_duration(seconds),
                f"{rate / _GIGA:.1f}",
                f"{shares[problem.name]:.0%}",
            ]
        )
    title = "Kernel twsvm, share of the BLAS rate"
    description = (
        f"numpy's dgemm reaches {dgemm_rate / _GIGA:.1f} GFLOP/s on one thread. The count covers the "
        "kernel's product with itself, and for each fold and plane the removal of the test columns and the "
        "elimination of the own rows, all as symmetric operations. Distances, exponentials and the QPs are "
        "timed but not counted. These loops are compiled for this processor, so they can exceed 100% of a "
        "narrower BLAS kernel."
    )
    worst_name = min(shares, key=shares.__getitem__)
    verdict = Verdict(
        title,
        peer_name="dgemm",
        geometric_mean=f"{geometric_mean(shares.values()):.0%}",
        worst_case=f"{shares[worst_name]:.0%} ({worst_name})",
    )
    yield Table(title, description, ["Data", "GFLOP", "10-fold score", "GFLOP/s", "Share"], rows, [verdict])


def benchmark_cholesky(quick: bool) -> Iterator[Table]:
    """Our tiled Cholesky factorisation against LAPACK's dpotrf."""
    sizes = _CHOLESKY_SIZES[:1] if quick else _CHOLESKY_SIZES
    cases = [_compare_cholesky(size) for size in sizes]
    description = (
        "Both sides factorise the same positive definite matrix in place, and copying it is not timed. "
        "LAPACK is scipy's, on the faster of the upper and the lower triangle. The factors must agree to "
        f"{_FACTOR_TOLERANCE:g}."
    )
    yield build_comparison("Cholesky factorisation", "dpotrf", description, cases, MinSpeedup(1))


def _compare_cholesky(size: int) -> Case:
    samples = np.random.default_rng(0).normal(size=(size, size))
    matrix = samples @ samples.T / size + np.eye(size)
    our_seconds, our_factor = _time_tiled_cholesky(matrix)
    upper_seconds, lapack_factor = _time_dpotrf(matrix, lower=False)
    lower_seconds, _ = _time_dpotrf(matrix, lower=True)
    factor_error = np.abs(np.triu(our_factor - lapack_factor)).max()
    return Case(
        "tiled",
        f"{size:,} rows",
        ours=Timing(our_seconds),
        peer=Timing(min(upper_seconds, lower_seconds)),
        has_mismatch=not factor_error <= _FACTOR_TOLERANCE,  # also true for NaN
    )


def _time_tiled_cholesky(matrix: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the time, and a matrix whose upper triangle is the factor."""
    size = len(matrix)
    padded_size = round_up_to_tile(size)
    workspace = allocate_workspace(padded_size, padded_size)
    padded_matrix = np.eye(*workspace.shape)
    padded_matrix[:size, :size] = matrix
    # The first run may compile, and the minimum excludes it.
    seconds, _ = measure_best_time(
        lambda: factor_partially(workspace, size, size, 0.0),
        _MIN_CHOLESKY_RUN_COUNT + 1,
        prepare=lambda: np.copyto(workspace, padded_matrix),
    )
    return seconds, workspace[:size, :size]


def _time_dpotrf(matrix: np.ndarray, lower: bool) -> tuple[float, np.ndarray]:
    """Return the time, and a matrix whose selected triangle is the factor."""
    workspace = np.empty_like(matrix, order="F")  # scipy would copy a C-ordered array
    seconds, _ = measure_best_time(
        lambda: dpotrf(workspace, lower=lower, clean=False, overwrite_a=True),
        _MIN_CHOLESKY_RUN_COUNT,
        prepare=lambda: np.copyto(workspace, matrix.T),
    )
    return seconds, workspace


def _measure_dgemm_rate(size: int) -> float:
    """Return the floating-point operations per second of a product of two square matrices."""
    left, right, product = np.random.default_rng(0).random((3, size, size))
    seconds, _ = measure_best_time(lambda: np.matmul(left, right, out=product))
    return 2 * size**3 / seconds


def _count_dense_flops(problem: Problem) -> float:
    """Count the operations of `compute_sample_gram` and `eliminate_own_rows`, without padding."""
    row_count = len(problem.y)
    flop_count = float(row_count**2 * (row_count + 1))
    for train, test in problem.folds:
        for other_row_count in np.bincount(problem.y[train]).tolist():
            flop_count += len(train) ** 2 * len(test) + (len(train) ** 3 - other_row_count**3) / 3
    return flop_count
