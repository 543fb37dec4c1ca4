import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from twinexp.linalg.vector import fast_exp


@settings(max_examples=500)
@given(st.floats(-68.99, 0))
@example(-math.log(2) / 2)
def test_fast_exp_is_exp_to_rounding_error(x):
    assert fast_exp(x) == pytest.approx(math.exp(x), rel=5e-16, abs=0)


@given(st.floats(max_value=-69))
@example(-math.inf)
def test_fast_exp_of_a_very_negative_number_is_zero(x):
    assert fast_exp(x) == 0


def test_fast_exp_of_zero_is_exactly_one():
    assert fast_exp(0.0) == fast_exp(-0.0) == 1
