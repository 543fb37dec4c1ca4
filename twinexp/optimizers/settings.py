"""An optimizer's settings: their constrained types, and their validation against its signature."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from twinexp.errors import InputError, format_suggestion
from twinexp.optimizers.search import MAX_EVALUATIONS

MAX_POPULATION = 1_000  # some optimizers hold an array for every pair of members
MAX_COEFFICIENT = 1e6  # far above any useful value on the unit cube, and far from overflow

Settings = Mapping[str, Any]

Count = Annotated[int, Field(ge=1, le=MAX_EVALUATIONS)]
Iterations = Count | None
Population = Annotated[int, Field(ge=2, le=MAX_POPULATION)]
Positive = Annotated[float, Field(gt=0, le=MAX_COEFFICIENT)]
NonNegative = Annotated[float, Field(ge=0, le=MAX_COEFFICIENT)]
Fraction = Annotated[float, Field(ge=0, le=1)]


def list_setting_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Return the parameters of an optimizer function that follow `search`."""
    return list(inspect.signature(function, eval_str=True).parameters.values())[1:]


def validate_setting(optimizer_name: str, function: Callable[..., Any], key: str, value: Any) -> Any:
    """Return `value` converted to the annotated type of the parameter `key` of `function`."""
    validators = _build_validators(function)
    if key not in validators:
        hint = format_suggestion(key, validators) if validators else "It has no settings."
        raise InputError(f"The optimizer '{optimizer_name}' has no setting '{key}'. {hint}")

    subject = f"'{key}' of the optimizer '{optimizer_name}'"
    try:
        validated = validators[key].validate_python(value)
    except ValidationError as error:
        requirement = error.errors()[0]["msg"].removeprefix("Input ")
        raise InputError(f"{subject} {requirement}, got {value!r}.") from None
    # In lax mode, pydantic converts a bool to a number.
    if isinstance(value, bool) and not isinstance(validated, bool):
        raise InputError(f"{subject} should be a number, got {value}.")
    return validated


@cache
def _build_validators(function: Callable[..., Any]) -> dict[str, TypeAdapter[Any]]:
    return {
        parameter.name: TypeAdapter(Any if parameter.annotation is parameter.empty else parameter.annotation)
        for parameter in list_setting_parameters(function)
    }
