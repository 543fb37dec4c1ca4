"""Estimator parameters declared as annotated class attributes, and their validation."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, ClassVar, Self, dataclass_transform, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from sklearn.base import BaseEstimator

from twinexp.errors import InputError
from twinexp.estimators.docstrings import complete_docstring

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]


def make_log_range(low_exponent: int, high_exponent: int, **options: Any) -> dict[str, Any]:
    """Return the range from 2^low_exponent to 2^high_exponent, in a config's syntax."""
    return {"low": 2.0**low_exponent, "high": 2.0**high_exponent, "scale": "log", **options}


@dataclass_transform(kw_only_default=True, eq_default=False)
class DeclarativeEstimator(BaseEstimator):  # type: ignore[misc]  # scikit-learn has no type annotations
    """An estimator whose annotated class attributes are the keyword parameters of its constructor."""

    _declared_docstring: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in getattr(cls, "__dataclass_fields__", {}).keys() & vars(cls).keys():
            # A new default without an annotation keeps the inherited annotation.
            if name not in cls.__annotations__:
                cls.__annotations__[name] = get_type_hints(cls, include_extras=True)[name]
        cls._declared_docstring = cls.__doc__ or cls.__name__
        dataclass(cls, kw_only=True, eq=False, repr=False)

        declared_in_order = [owner for owner in cls.__mro__ if "_declared_docstring" in vars(owner)]
        # A subclass's own parameters come first, since they define its model.
        names = [name for owner in declared_in_order for name in owner.__annotations__]
        defaults = {field.name: field.default for field in fields(cls)}
        cls.__doc__ = complete_docstring(
            [vars(owner)["_declared_docstring"] for owner in reversed(declared_in_order)],
            {name: defaults[name] for name in [*names, *defaults] if name in defaults},
        )

    def check_parameters(self) -> None:
        """Raise InputError for a parameter value that its annotation does not allow."""
        estimator_class: Any = type(self)
        for name, validator in _build_validators(estimator_class).items():
            value = getattr(self, name)
            try:
                validator.validate_python(value.item() if isinstance(value, np.generic) else value)
            except ValidationError as error:
                alternatives = (each["msg"].removeprefix("Input should be ") for each in error.errors())
                raise InputError(
                    f"'{name}' is {value!r}, and should be {', or '.join(alternatives)}."
                ) from None

    def copy_with(self, **parameters: Any) -> Self:
        """Return a shallow copy with `parameters` replaced. Unlike `clone`, it validates nothing."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__, **parameters)
        return copy


@cache
def _build_validators(estimator_class: Any) -> dict[str, TypeAdapter[Any]]:
    annotations = get_type_hints(estimator_class, include_extras=True)
    return {field.name: _build_validator(annotations[field.name]) for field in fields(estimator_class)}


@cache
def _build_validator(annotation: Any) -> TypeAdapter[Any]:
    config = ConfigDict(strict=True, allow_inf_nan=False, arbitrary_types_allowed=True)
    return TypeAdapter(annotation, config=config)
