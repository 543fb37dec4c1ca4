"""The factorisation and the duality gap, compiled for vector widths other than the host's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TARGETS = {
    "8 lanes": {"TWINEXP_LANES": "8"},
    "4 lanes, no AVX": {"TWINEXP_LANES": "4", "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
}
TEST_IDS = [
    "tests/linalg/test_cholesky.py",
    "tests/estimators/test_exactness.py::test_the_duality_gap_closes_for_any_row_order",
]


@pytest.mark.sets_own_cpu
@pytest.mark.parametrize("target", TARGETS)
def test_solver_passes_on_another_target(target):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *TEST_IDS]
    root = Path(__file__).parents[2]
    result = subprocess.run(
        command, cwd=root, env=os.environ | TARGETS[target], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
