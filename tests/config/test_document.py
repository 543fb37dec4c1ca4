import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from twinexp.config.document import Document
from twinexp.errors import InputError


@pytest.fixture
def read_document(tmp_path):
    def write_and_read(text, encoding="utf-8"):
        (tmp_path / "my.yaml").write_bytes(text.encode(encoding))
        return Document.read(tmp_path / "my.yaml")

    return write_and_read


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-4", 1e-4),
        ("2^-8", 1 / 256),
        ("2^8", 256),
        ("2**3", 8),
        ("-2^2", -4),
        ("10^(-2)", 0.01),
        ("2^0.5", 2**0.5),
        (".5", 0.5),
        ("'1e-4'", "1e-4"),
        ("no", "no"),
        ("False", False),
        ("007", "007"),
        ("1:30", "1:30"),
        ("2019-01-01", "2019-01-01"),
        ("", None),
    ],
)
def test_scalar_resolves_to_expected_type_and_value(read_document, text, value):
    parsed = read_document(f"a: {text}").values["a"]
    assert parsed == value and type(parsed) is type(value)


def test_mapping_keys_stay_strings(read_document):
    assert list(read_document("on: each\n1.10: a\nnull: b").values) == ["on", "1.10", "null"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encodings_and_line_endings_are_read(read_document, encoding):
    assert read_document("title: Größe\r\nb: 1\r\n", encoding).values == {"title": "Größe", "b": 1}


def test_merge_keys_match_pyyaml(read_document):
    text = "a: &a {x: 1, y: 2}\nb: &b {x: 5, z: 6}\nc: {y: 3, <<: [*a, *b]}\nd: {<<: *a, x: 9}"
    assert read_document(text).values == yaml.safe_load(text)


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text("ab1e^- :#"),
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(st.text("ab.", min_size=1), inner, max_size=3)
        ),
        max_leaves=10,
    )
)
def test_json_value_round_trips(value):
    document = Document("test")
    document.apply_assignment(f"key={json.dumps([value])}")
    assert document.values == {"key": [value]}


EXPONENTIAL_ALIASES = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)
EXPONENTIAL_MERGES = "a0: &a0 {}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb:\n  c: 1\n  c: 2", "line 4: the key 'c' is repeated; it is also on line 3"),
        ("a: [1, 2\nb: 3", "line 2: not valid YAML"),
        ("a:\n\tb: 1", "line 2: not valid YAML"),
        ("a: 1\n---\nb: 2", "line 2: not valid YAML"),
        ("a: 1\nb: 9^999", "line 2: b: 9\\^999 is too large"),
        ("a: {<<: [1]}", "line 1: `<<` merges mappings only"),
        ("a:\n\tb: 2", "Use spaces in place of tabs"),
        ("[a]: 1", "a key must be a name"),
        ("", "is not a config"),
        ("- sonar", "is not a config"),
        ("a: &a [*a]", "too large"),
        pytest.param(EXPONENTIAL_ALIASES, "too large", id="aliases"),
        pytest.param(EXPONENTIAL_MERGES, "too large", id="merges"),
        pytest.param("a: " + "[" * 900, "levels deep", id="depth"),
        pytest.param("#" * 200_001, "too large for a config", id="size"),
    ],
)
def test_invalid_file_raises_with_cause(read_document, text, message):
    with pytest.raises(InputError, match=message):
        read_document(text)


def test_legacy_encoding_raises_with_cause(read_document):
    with pytest.raises(InputError, match="not UTF-8"):
        read_document("title: Größe", "cp1252")


def test_assignment_sets_component_list_and_aliased_values(read_document):
    document = read_document("classifier: twsvm\nd: [a, b]\nmethods: {v1.5: &m {budget: 1}, B: *m, C: {}}")
    for assignment in ["classifier.c1=2^2", "d.1=c", "methods.v1.5.budget=9", "methods.C=null", "p.q=[1e-3]"]:
        document.apply_assignment(assignment)
    assert document.values == {
        "classifier": {"name": "twsvm", "c1": 4},
        "d": ["a", "c"],
        "methods": {"v1.5": {"budget": 9}, "B": {"budget": 1}},
        "p": {"q": [0.001]},
    }


@pytest.mark.parametrize("assignment", ["a", "=1", "a=", "a.b=1", "d.2=x", "d.x=1", "a=[1", "z=null"])
def test_invalid_assignment_is_cited_in_error(read_document, assignment):
    with pytest.raises(InputError) as error:
        read_document("a: 1\nd: [x]").apply_assignment(assignment)
    assert str(error.value).startswith(f"--set {assignment}: ")


def test_mapping_is_converted_to_plain_values():
    mapping = {"a": np.array([1.5]), "b": (Path("x.csv"), range(2)), "c": {"low": "2^-1", "high": "1e2"}}
    assert Document.from_mapping(mapping).values == {
        "a": [1.5],
        "b": ["x.csv", [0, 1]],
        "c": {"low": 0.5, "high": 100},
    }
    with pytest.raises(InputError, match=r"config: a: .* got object"):
        Document.from_mapping({"a": object()})


def test_location_follows_overrides_and_falls_back_to_ancestor(read_document):
    document = read_document("a:\n  b: {c: 1}\n  d:\n    - x\n    - y")
    document.apply_assignment("a.b={c: 2}")
    assert document.get_location(("a", "b", "c")) == "--set a.b={c: 2}"
    assert document.get_location(("a", "d", 1)) == f"{document.origin}, line 5"
    assert document.get_location(("a", "absent")) == f"{document.origin}, line 1"
    assert document.get_location(("absent",)) == document.origin
    assert document.overridden_keys == {"a"}
