"""Finds the parameters that a classifier declares and never reads."""

import ast
import inspect
import textwrap
from dataclasses import fields
from functools import cache
from typing import Any


@cache
def find_unread_parameters(estimator_class: Any, base_class: Any) -> frozenset[str]:
    """The parameters added below `base_class` that no method reads. Empty where the source cannot tell."""
    unread = {field.name for field in fields(estimator_class)} - {field.name for field in fields(base_class)}
    members = [
        getattr(member, "fget", None) or getattr(member, "func", member)  # properties, cached or not
        for owner in estimator_class.__mro__
        if owner not in base_class.__mro__
        for name, member in vars(owner).items()
        if not name.startswith("__")
    ]
    for method in filter(inspect.isfunction, map(inspect.unwrap, members)):
        attributes = _list_read_attributes(method)
        if attributes is None or attributes & {"__dict__", "get_params"}:
            return frozenset()
        unread -= attributes
    return frozenset(unread)


def _list_read_attributes(method: Any) -> set[str] | None:
    """The attribute names in a method. None if it has no source, or hands `self` to other code."""
    try:
        nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(method)))))
    except OSError, SyntaxError, TypeError:
        return None
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    owners = {node.value for node in attributes}
    if any(isinstance(node, ast.Name) and node.id == "self" and node not in owners for node in nodes):
        return None
    return {node.attr for node in attributes}
