import time

import numpy as np
import pytest
from numba import float64
from numba.core import event

from twinexp import clock
from twinexp.linalg import code_cache
from twinexp.linalg.jit import jit_entry, jit_entry_ordered, jit_internal
from twinexp.linalg.vector import dot, square


@pytest.fixture
def disabled_cache(monkeypatch):
    monkeypatch.setattr(code_cache, "_list_directories", lambda create=False: [])


def test_compilation_does_not_advance_the_clock(disabled_cache, monkeypatch):
    elapsed_seconds = [0.0]

    class SlowCompilation(event.Listener):
        def on_start(self, _):
            elapsed_seconds[0] += 60

        def on_end(self, _):
            pass

    monkeypatch.setattr(clock, "_excluded_seconds", 0.0)
    monkeypatch.setattr(clock, "_get_child_process_seconds", lambda: 0.0)
    for name in ("process_time", "thread_time", "perf_counter"):
        monkeypatch.setattr(time, name, lambda: elapsed_seconds[0])
    start = clock.get_cpu_seconds()
    with event.install_listener("numba:compile", SlowCompilation()):
        assert jit_entry(lambda value: value + 1)(1) == 2
    assert elapsed_seconds == [60] and clock.get_cpu_seconds() == start


def test_literal_arguments_share_one_overload(disabled_cache):
    @jit_internal
    def double_value(value):
        return 2 * value

    @jit_entry
    def sum_doubles(value):
        return double_value(1) + double_value(2) + double_value(value)

    assert sum_doubles(3) == 12
    assert len(double_value.signatures) == 1


def test_square_uses_fastmath_flags_of_each_caller(disabled_cache):
    def add_square(x, y):
        return square(x) + y

    def list_multiplications(decorator):
        function = decorator(add_square)
        assert function(3.0, 1.0) == 10
        return [line for line in function.inspect_llvm(function.signatures[0]).splitlines() if "fmul" in line]

    assert {"contract" in line for line in list_multiplications(jit_entry_ordered)} == {False}
    assert {"contract" in line for line in list_multiplications(jit_entry)} == {True}


def test_calling_internal_function_from_python_raises():
    dot.compile((float64[::1], float64[::1]))
    with pytest.raises(TypeError, match="dot has no Python wrapper"):
        dot(np.ones(2), np.ones(2))
