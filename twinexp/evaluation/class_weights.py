"""Class weights. A config names classes by label, whereas estimators are fitted to class codes."""

from collections.abc import Mapping, Sequence
from typing import Any

from twinexp.data.values import normalize_value
from twinexp.errors import InputError


def encode_class_weight(class_weight: Any, classes: Sequence[str]) -> Any:
    """Replace the labels of a `class_weight` mapping by class codes. Any other value is returned as is."""
    if not isinstance(class_weight, Mapping):
        return class_weight
    code_of_normalized_label = {normalize_value(label): code for code, label in enumerate(classes)}
    encoded = dict.fromkeys(range(len(classes)), 1)
    for label, weight in class_weight.items():
        normalized_label = normalize_value(str(label))
        if label in classes:
            encoded[classes.index(label)] = weight
        elif normalized_label in code_of_normalized_label:
            encoded[code_of_normalized_label[normalized_label]] = weight
        else:
            raise InputError(f"`class_weight` names '{label}', but the classes are {', '.join(classes)}.")
    return encoded


def encode_parameters(params: Mapping[str, Any], classes: Sequence[str]) -> dict[str, Any]:
    """Return a copy of `params` in which `class_weight` refers to class codes."""
    encoded = dict(params)
    if "class_weight" in encoded:
        encoded["class_weight"] = encode_class_weight(encoded["class_weight"], classes)
    return encoded
