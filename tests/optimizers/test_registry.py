import pytest

from twinexp import optimizer
from twinexp.errors import InputError
from twinexp.optimizers import registry
from twinexp.optimizers.registry import get_optimizer
from twinexp.optimizers.space import Space

LINE_SPACE = Space.parse({"x": {"low": 0, "high": 1}})


@pytest.mark.parametrize(
    ("name", "settings", "budget", "message"),
    [
        ("asfa", {}, None, "Did you mean 'afsa'"),
        ("pso", {"populaton": 5}, None, "Did you mean 'population'"),
        ("pso", {"population": 10**6}, None, "1000"),
        ("pso", {"population": 2.5}, None, "integer"),
        ("pso", {"inertia": True}, None, "a number"),
        ("pso", {"inertia": float("nan")}, None, "inertia"),
        ("pso", {"iterations": 10**6}, None, "limit is 2,000,000"),
        ("de", {"population": 3}, None, "equal to 4"),
        ("grid", {"iterations": 3}, None, "has no settings"),
        ("random", {}, 0, "from 1 to"),
        ("random", {}, 10**12, "2,000,000"),
    ],
)
def test_invalid_settings_raise_with_cause(name, settings, budget, message):
    with pytest.raises(InputError, match=message):
        get_optimizer(name).estimate_evaluation_count(settings, LINE_SPACE, budget)


def test_missing_package_raises_at_validation(monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda package: None)
    with pytest.raises(InputError, match="pip install optuna"):
        get_optimizer("tpe").validate_settings({})


def test_decorator_rejects_invalid_plugin():
    with pytest.raises(InputError, match="generator"):
        optimizer("mine")(lambda search: None)
    with pytest.raises(InputError, match="built-in"):
        optimizer("pso")(lambda search: (yield))
    with pytest.raises(InputError, match="'step' of the optimizer 'mine' has no default"):
        optimizer("mine")(lambda search, step: (yield))
    with pytest.raises(InputError, match="requires a name"):
        optimizer(lambda search: (yield))
