import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinexp.persistence.csv_tables import encode_csv


def encode_label(label):
    return encode_csv(pd.DataFrame({"prediction": [label]})).decode()


def test_formulas_are_escaped_in_header_and_values():
    frame = pd.DataFrame({"=head": ["=1+1", "@x", "+A1", "-2+3", "-2.5"], "n": -1.0})
    column = [row[0] for row in csv.reader(io.StringIO(encode_csv(frame).decode()))]
    assert column == ["'=head", "'=1+1", "'@x", "'+A1", "'-2+3", "-2.5"]


@pytest.mark.parametrize("label", ["+", "-", "-ve", "+ve", "+1", "++", "+/-", "=", "-1E-3", "+5 %", "'+"])
def test_non_formula_label_is_written_unchanged(label):
    assert encode_label(label) == f"prediction\n{label}\n"


@pytest.mark.parametrize("label", ["=a", "+SUM(1)", "-b2", "+1+1", "-cmd|x!y", "@SUM(1)", "\t=1", "--1"])
def test_formula_label_is_escaped(label):
    assert encode_label(label) == f"prediction\n'{label}\n"


@given(st.lists(st.tuples(st.text('ab ,"\n\r{σ'), st.floats(allow_nan=False)), min_size=1))
def test_values_round_trip_through_csv_reader(rows):
    expected_rows = [(f"x{text}", number) for text, number in rows]
    content = encode_csv(pd.DataFrame(expected_rows, columns=["text", "number"])).decode()
    _, *parsed_rows = csv.reader(io.StringIO(content, newline=""))
    assert [(text, float(number)) for text, number in parsed_rows] == expected_rows
