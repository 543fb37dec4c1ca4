"""The top-level names, which twinexp/__init__.pyi lists."""

import pytest

import twinexp
from twinexp.estimators.registry import get_classifier, list_classifier_names


def test_every_export_resolves():
    assert dir(twinexp) == sorted(twinexp.__all__)
    for name in twinexp.__all__:
        assert getattr(twinexp, name).__name__ == name


def test_exports_are_built_in_classifiers_and_plugin_api():
    estimators = (get_classifier(name).build_estimator({}) for name in list_classifier_names())
    class_names = {type(estimator).__name__ for estimator in estimators}
    other_names = {"run", "optimizer", "InputError", "SolverError", "TwinClassifier", "Plane", "Loss"}
    assert set(twinexp.__all__) >= class_names | other_names


def test_unknown_name_raises_attribute_error():
    with pytest.raises(AttributeError, match="absent"):
        _ = twinexp.absent
