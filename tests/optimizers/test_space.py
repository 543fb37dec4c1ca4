import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinexp.errors import InputError
from twinexp.optimizers.space import Space


def list_grid_values(entry):
    (dimension,) = Space.parse({"c": entry}).dimensions
    return dimension.decode(dimension.grid()).tolist()


@pytest.mark.parametrize(
    ("entry", "values"),
    [
        ({"low": 2**-8, "high": 2**8, "scale": "log", "steps": 17}, [2.0**power for power in range(-8, 9)]),
        ({"low": 1e-3, "high": 100, "scale": "log", "steps": 6}, [0.001, 0.01, 0.1, 1, 10, 100]),
        ({"low": 1, "high": 10, "steps": 10}, list(range(1, 11))),
        ({"low": -1, "high": 1, "steps": 3}, [-1, 0, 1]),
        ({"low": 2, "high": 5, "integer": True}, [2, 3, 4, 5]),
        ({"low": 1, "high": 1000, "integer": True, "scale": "log", "steps": 4}, [1, 10, 100, 1000]),
    ],
)
def test_grid_values_are_exact(entry, values):
    assert list_grid_values(entry) == values


def test_range_normalises_numeric_types():
    space = Space.parse(
        {"c": {"low": 1, "high": 2}, "k": {"low": 1.0, "high": 1e2, "steps": 3.0, "integer": True}}
    )
    expected = {
        "c": {"low": 1.0, "high": 2.0, "scale": "linear", "steps": 9},
        "k": {"low": 1, "high": 100, "scale": "linear", "steps": 3, "integer": True},
    }
    assert repr(space.to_config()) == repr(expected)


def test_choices_keep_their_types():
    choices = [1, 1.0, True, None, "sqrt", [3, 4]]
    assert repr(list_grid_values(choices)) == repr(choices)


def test_integers_have_equal_bins():
    space = Space.parse({"k": {"low": 1, "high": 4, "integer": True}})
    values = space.decode((np.arange(400)[:, None] + 0.5) / 400)["k"]
    assert np.bincount(values).tolist() == [0, 100, 100, 100, 100]


@given(st.floats(1e-12, 1e6), st.floats(1.5, 1e6), st.sampled_from(["linear", "log"]), st.floats(0, 1))
def test_encode_inverts_decode(low, ratio, scale, coordinate):
    (dimension,) = Space.parse({"c": {"low": low, "high": low * ratio, "scale": scale}}).dimensions
    value = dimension.decode(np.array([coordinate]))
    assert low <= value[0] <= low * ratio
    assert dimension.encode(value)[0] == pytest.approx(coordinate, abs=1e-9)


def test_config_round_trips_in_any_key_order():
    config = {"c3": {"same_as": "c2"}, "c2": {"same_as": "c1"}, "k": [3, 5], "c1": {"low": 0, "high": 2}}
    space = Space.parse(config)
    assert space == Space.parse(space.to_config()) == Space.parse(dict(reversed(config.items())))
    assert space.list_extremes() == {"c1": [0, 2], "c2": [0, 2], "c3": [0, 2], "k": [3, 5]}
    assert space.grid_size() == 18


def test_anchors_scale_only_relative_ranges():
    space = Space.parse({"gamma": {"low": 0.5, "high": 4, "relative": True}, "sigma": {"low": 1, "high": 2}})
    adapted = space.adapt_to_data({"gamma": 10, "sigma": 3}, frozenset({"c1"}))
    assert adapted.list_extremes() == {"gamma": [5, 40], "sigma": [1, 2]}
    assert adapted.cheap == {"c1"}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"low": 2, "high": 2}, "is empty"),
        ({"low": 0, "high": 2, "scale": "log"}, "above 0"),
        ({"low": 0, "hihg": 2}, "Did you mean 'high'"),
        ({"low": 0}, "requires 'high'"),
        ({"low": "small", "high": 2}, "'low' of 'c' must be a finite number, got 'small'"),
        ({"low": 0, "high": float("inf")}, "finite number"),
        ({"low": float("nan"), "high": 1}, "finite number"),
        ({"low": 0, "high": 10**400}, "finite number"),
        ({"low": 0, "high": 1, "steps": 10**9}, "10,000"),
        ({"low": 0, "high": 1, "scale": "cubic"}, "linear or log, got 'cubic'"),
        ({"low": True, "high": 2}, "finite number, got True"),
        ({"low": -1e308, "high": 1e308}, "too wide"),
        ({"low": 0, "high": 1, "steps": 2.5}, "'steps' of 'c' must be an integer from 2"),
        ({"low": 0, "high": 1, "integer": 1}, "true or false, got 1"),
        ({"low": 0, "high": 1, 3: 4}, "unknown key '3'"),
        ({"low": 0.5, "high": 3, "integer": True}, "must be integers.*got 0.5 and 3"),
        ({"low": 1, "high": 3, "relative": True}, "cannot be relative"),
        ({"same_as": "d"}, "not searched"),
        ({"same_as": "c"}, "cycle: c -> c"),
        ({"same_as": "c", "low": 1}, "no other key"),
        ([], "choices"),
        (3, "To fix its value"),
    ],
)
def test_invalid_entry_raises_with_cause(entry, message):
    with pytest.raises(InputError, match=message):
        Space.parse({"c": entry})
