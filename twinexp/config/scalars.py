"""Resolves unquoted YAML scalars to numbers, booleans and null, including powers such as 2^-8."""

import math
import re

from twinexp.errors import InputError

Scalar = str | int | float | bool | None

_DECIMAL = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)"
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,99})")  # no leading zero, so 007 is a string
_FLOAT = re.compile(rf"(?![-+]?\d+$){_DECIMAL}([eE][-+]?\d+)?")
_POWER = re.compile(rf"(?P<sign>[-+]?)(?P<base>\d+(?:\.\d*)?) ?(?:\^|\*\*) ?[(]?(?P<exponent>{_DECIMAL})[)]?")
# As in YAML 1.2, `no`, `on`, dates and `1:30` are strings.
_CONSTANTS: dict[str, Scalar] = {
    "": None,
    "~": None,
    "null": None,
    "true": True,
    "false": False,
    ".inf": math.inf,
}
_MAX_EXACT_INTEGER = 2**53  # above this, a float does not represent every integer


def parse_scalar(text: str) -> Scalar:
    """Return the value of an unquoted scalar, or `text` itself if it is a string."""
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    power = _POWER.fullmatch(text)
    return _evaluate_power(power) if power else text


def parse_exponent_notation(text: str) -> Scalar:
    """Convert only the numbers that `yaml.safe_load` leaves as strings, such as 2^-8 and 1e-4."""
    is_scientific = _FLOAT.fullmatch(text) and "e" in text.lower()
    return parse_scalar(text) if is_scientific or _POWER.fullmatch(text) else text


def _evaluate_power(power: re.Match[str]) -> int | float:
    try:
        value: float = float(power["base"]) ** float(power["exponent"])
    except ArithmeticError as error:
        raise InputError(f"{power.string} is too large a number.") from error
    if power["sign"] == "-":
        value = -value
    is_integer = power["base"].isdigit() and power["exponent"].isdigit() and abs(value) < _MAX_EXACT_INTEGER
    return int(value) if is_integer else value
