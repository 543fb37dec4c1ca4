import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from twinexp.linalg.lanczos import find_top_eigenvector

SPECTRA = {
    "uniform": lambda size: np.linspace(1, 0.1, size),
    "geometric": lambda size: np.logspace(0, -18, size),
    "clustered": lambda size: 1 - 1e-7 * np.arange(size),
    "repeated top": lambda size: np.where(np.arange(size) < 3, 1, 0.5),
    "rank one": lambda size: np.eye(size)[0],
}


@pytest.mark.parametrize("spectrum", SPECTRA)
@settings(max_examples=40)
@given(size=st.integers(1, 90), exponent=st.integers(-12, 12), seed=st.integers(0, 2**32))
def test_finds_a_unit_vector_of_the_top_eigenvalue(spectrum, size, exponent, seed):
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(size, size)))[0]
    matrix = rotation * SPECTRA[spectrum](size) @ rotation.T
    _, vector = find_top_eigenvector(np.pad(matrix * 10.0**exponent, (0, 3), constant_values=np.nan), size)
    assert np.linalg.norm(vector) == pytest.approx(1)
    assert_allclose(matrix @ vector, vector, atol=1e-11)
