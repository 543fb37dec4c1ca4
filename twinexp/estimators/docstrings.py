"""Completes an estimator's numpydoc docstring with the parameters and attributes that it inherits."""

import inspect
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

_SECTION_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\w[\w, ]*?)(?: : (.*?)(?:, default=.*)?)?$((?:\n +.*)*)", re.MULTILINE)


class _Entry(NamedTuple):
    type_text: str
    description: str  # indented, and starting with a newline


def complete_docstring(docstrings: Iterable[str], defaults: Mapping[str, Any]) -> str:
    """Return the last docstring, with every parameter in `defaults` and all documented attributes.

    `docstrings` run from the base class to the subclass, so that a later entry overrides an earlier one.
    """
    parameters: dict[str, _Entry] = {}
    attributes: dict[str, _Entry] = {}
    for docstring in docstrings:
        introduction, *parts = _SECTION_HEADING.split(inspect.cleandoc(docstring))
        sections = dict(zip(parts[::2], parts[1::2], strict=True))
        parameters |= _parse_entries(sections.pop("Parameters", ""))
        attributes |= _parse_entries(sections.pop("Attributes", ""))

    parameter_lines = []
    for name, default in defaults.items():
        entry = parameters.get(name, _Entry(type(default).__name__, ""))
        parameter_lines.append(f"{name} : {entry.type_text}, default={default!r}{entry.description}")
    attribute_lines = [f"{name} : {entry.type_text}{entry.description}" for name, entry in attributes.items()]
    sections = {"Parameters": "\n".join(parameter_lines), "Attributes": "\n".join(attribute_lines)} | sections
    blocks = [
        f"{heading}\n{'-' * len(heading)}\n{text.strip()}" for heading, text in sections.items() if text
    ]
    return "\n\n".join([introduction.rstrip(), *blocks])


def _parse_entries(section: str) -> dict[str, _Entry]:
    return {
        name.strip(): _Entry(type_text, description)
        for names, type_text, description in _ENTRY.findall(section)
        for name in names.split(",")
    }
