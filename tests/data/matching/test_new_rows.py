"""A saved model parses new files with its training file's options, or rejects them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from twinexp.data.matching.new_rows import read_new_rows
from twinexp.data.preprocessing import Preprocessor
from twinexp.data.spec import PreprocessSpec
from twinexp.errors import InputError
from twinexp.estimators.registry import get_classifier
from twinexp.evaluation.decisions import DecisionModel
from twinexp.persistence.model_file import load_model, predict_file, save_model

EXPORT = "Ventes 2020\nmass;city;kind\n1.500;Orléans;a\n2,5;Paris;b\n3.250;Orléans;a\n"
EXPORT_KEYS = {"encoding": "cp1252", "separator": ";", "decimal": ",", "skip_rows": 1, "header": True}
FLAGS = "id,mass,flag,kind\n" + "".join(f"{i},{i * 7 % 10}.5,{i % 2},{i % 3 % 2}\n" for i in range(20))


@pytest.fixture
def train_model(load_dataset, tmp_path):
    """Save a model of the content, and return a function that reads new content as `predict` does."""

    def train_and_save(content, file_name="data.csv", **keys):
        dataset = load_dataset(content, file_name, **keys)
        preprocessor = Preprocessor.fit(dataset.features, PreprocessSpec())
        estimator = get_classifier("lstsvm").build_estimator({})
        estimator.fit(preprocessor.transform(dataset.features), dataset.labels)
        save_model(
            tmp_path / "model",
            dataset,
            preprocessor,
            "lstsvm",
            {},
            DecisionModel(estimator, len(dataset.classes)),
        )
        layout = load_model(tmp_path / "model").layout

        def read_rows(content, file_name="new.csv", **keys):
            if content is not None:
                (tmp_path / file_name).write_bytes(
                    content if isinstance(content, bytes) else content.encode()
                )
            columns, categories = preprocessor.columns, preprocessor.categories
            return (
                read_new_rows(tmp_path / file_name, layout, columns, categories, keys)[0].to_numpy().tolist()
            )

        return read_rows

    return train_and_save


def test_predict_applies_the_decimal_key(train_model, tmp_path):
    train_model("pay;band\n" + "".join(f"1.{i}00;low\n3.{i}50;high\n" for i in range(10)), decimal=",")
    predictions = predict_file(tmp_path / "model", tmp_path / "data.csv")["prediction"]
    assert predictions.tolist() == ["low", "high"] * 10


@pytest.mark.parametrize(
    ("content", "keys", "expected"),
    [
        ("Ventes 2021\nmass;city\n1.500;Orléans\n".encode("cp1252"), {}, [[1500, "Orléans"]]),
        ("mass;city\n1.500;Paris\n2;Paris\n", {}, [[1500, "Paris"], [2, "Paris"]]),
        ("mass,city\n1.500,Paris\n2.25,Paris\n", {}, [[1.5, "Paris"], [2.25, "Paris"]]),
        ("mass,city\n1.500,Orléans\n", {"encoding": "utf-8", "decimal": "."}, [[1.5, "Orléans"]]),
        ("1;Paris\n2;Paris\n", {"skip_rows": 0}, [[1, "Paris"], [2, "Paris"]]),
        (
            "@relation r\n@attribute mass real\n@attribute city string\n@data\n1.500,Paris\n",
            {},
            [[1.5, "Paris"]],
        ),
    ],
)
def test_new_file_in_another_format_is_parsed(train_model, content, keys, expected):
    assert train_model(EXPORT.encode("cp1252"), **EXPORT_KEYS)(content, **keys) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("mass,city\n1.5,Orléans\n", "valid UTF-8, not cp1252"),
        ("mass,city\n1.500,Paris\n", "'1.500' could mark decimals or.*thousands"),
        ("1;Paris\n2;Paris\n", "`skip_rows: 1` would skip rows that look like data"),
        ("mass;city\n1.5;Paris\n", "(?s)'1.5' is not a number.*reading options.*`decimal: ','`"),
    ],
)
def test_new_file_that_contradicts_options_is_rejected(train_model, content, message):
    with pytest.raises(InputError, match=message):
        train_model(EXPORT.encode("cp1252"), **EXPORT_KEYS)(content)


def test_skipped_rows_equal_to_the_training_files_are_skipped(train_model):
    read_rows = train_model("4,2\n1.5,0\n2.5,1\n3.5,0\n4.5,1\n", skip_rows=1, target=1)
    assert read_rows(None, "data.csv") == [[1.5], [2.5], [3.5], [4.5]]


def test_single_column_is_not_split_at_the_decimal_comma(train_model):
    assert train_model("mass;kind\n1,5;0\n2,5;1\n")("3,1\n4,0\n") == [[3.1], [4.0]]


def test_case_sensitive_missing_and_categorical_are_kept(train_model):
    content = "gene,site,x,kind\nAA,1,1.5,a\nAa,2,-9,b\naa,3,2.5,a\n"
    read_rows = train_model(content, case_sensitive=True, missing=-9, categorical="site")
    first, second = read_rows("gene,site,x\nAa,2,-9\naA,3,1\n")
    assert (first[:2], second) == (["Aa", "2"], ["aA", "3", 1])
    assert np.isnan(first[2])


def test_header_read_as_categories_is_rejected(train_model):
    read_rows = train_model("red,big,a\nblue,small,b\nred,small,a\n", header=False, target=2)
    with pytest.raises(InputError, match="could be a header"):
        read_rows("colour,size\nred,big\n")
    assert read_rows("colour,size\nred,big\n", header=True) == [["red", "big"]]


def test_sheet_is_kept_and_numeric_cells_ignore_the_decimal_key(train_model, tmp_path):
    table = pd.DataFrame({"mass": [1.234, "2.500"], "kind": ["a", "b"]})
    with pd.ExcelWriter(tmp_path / "data.xlsx") as workbook:
        table.assign(mass=0).to_excel(workbook, sheet_name="old", index=False)
        table.to_excel(workbook, sheet_name="new", index=False)
    table.to_excel(tmp_path / "other.xlsx", index=False)
    read_rows = train_model(None, "data.xlsx", sheet="new", decimal=",")
    assert read_rows(None, "data.xlsx") == read_rows(None, "other.xlsx") == [[1.234], [2500]]


def test_variables_are_kept(train_model, tmp_path):
    X = np.arange(8).reshape(4, 2) + 0.5
    savemat(tmp_path / "data.mat", {"Z": -X, "X": X, "y": [0, 1, 0, 1]})
    savemat(tmp_path / "new.mat", {"Z": -X, "X": X})
    read_rows = train_model(None, "data.mat", variables=["X", "y"])
    assert read_rows(None, "data.mat") == read_rows(None, "new.mat") == X.tolist()


def test_blank_feature_is_rejected_unless_row_count_is_small(train_model, load_dataset):
    read_rows = train_model(FLAGS)
    assert [flag for _, flag in read_rows("mass,flag,kind\n" + ",1,0\n" * 3)] == [1, 1, 1]
    message = "column 'mass': this feature is blank in all 8 rows.*`drop`"
    with pytest.raises(InputError, match=message):
        read_rows("mass,flag,kind\n" + ",1,0\n" * 8)
    with pytest.raises(InputError, match=message):
        load_dataset(FLAGS, test="new.csv")


def test_feature_that_was_mostly_blank_in_training_may_be_blank(train_model):
    read_rows = train_model("x,rare,kind\n0.5,1,a\n" + "1.5,,a\n2.5,,b\n" * 10)
    assert len(read_rows("x,rare\n" + "1.5,\n" * 20)) == 20


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("2.5,1,0\n3.5,0,1\n", r"two layouts.*\(id, mass, flag\) and \(mass, flag, kind\).*header row"),
        ("0,1,1,2.5\n1,2,0,3.5\n", "column 3 is the class, but its values are not the training labels"),
    ],
)
def test_ambiguous_positions_are_rejected(train_model, load_dataset, content, message):
    with pytest.raises(InputError, match=message):
        train_model(FLAGS)(content)
    with pytest.raises(InputError, match=message):
        load_dataset(FLAGS, test="new.csv")


def test_content_selects_among_layouts_of_one_width(train_model):
    read_rows = train_model("id,x,y,kind\n1,0.5,7,a\n2,1.5,8,b\n")
    assert read_rows("3,2.5,9\n") == read_rows("2.5,9,a\n") == read_rows("3,2.5,9,?\n") == [[2.5, 9]]


def test_format_1_model_labels_a_blank_feature_with_a_note(tmp_path):
    (tmp_path / "new.csv").write_text("a,b,c,site\n" + "1.5,,2.5,south\n" * 9)
    model_path = Path(__file__).parents[2] / "stored/version1/models/linear-svm.model"
    predictions = predict_file(model_path, tmp_path / "new.csv")
    assert len(predictions) == 9
    assert "column 'b' of new.csv is blank in every row" in predictions.attrs["notes"][0]


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    values=st.lists(st.integers(0, 99_999), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "cp1252"]),
    header=st.booleans(),
    title=st.sampled_from(["", "Report\n", "Report\nMarch\n"]),
)
def test_file_in_another_dialect_is_parsed_correctly_or_rejected(
    train_model, values, separator, encoding, header, title
):
    frame = pd.DataFrame({"mass": np.array(values) / 1000, "city": "Orléans"})
    decimal = "," if separator == ";" else "."
    content = title + frame.to_csv(sep=separator, decimal=decimal, header=header, index=False)
    try:
        rows = train_model(EXPORT.encode("cp1252"), **EXPORT_KEYS)(content.encode(encoding))
    except InputError as error:
        assert "reading options" in str(error)
    else:
        assert rows == frame.to_numpy().tolist()
