"""The `groups` key gives a code per row that stays aligned with the features."""

import numpy as np
import pandas as pd
import pytest

from twinexp.data.inspection import inspect_dataset
from twinexp.data.spec import parse_dataset_spec
from twinexp.errors import InputError

PATIENTS = np.random.default_rng(0).integers(12, size=60)
VISITS = pd.DataFrame({"patient": PATIENTS + 100, "dose": PATIENTS + 0.5, "kind": list("abc") * 20})


@pytest.mark.parametrize("column", ["patient", "PATIENT", 0, -3])
def test_group_column_is_encoded_and_excluded_from_features(load_dataset, column):
    dataset = load_dataset(VISITS.to_csv(index=False), groups=column)
    assert dataset.groups.tolist() == pd.factorize(PATIENTS)[0].tolist()
    assert dataset.features.columns.tolist() == ["dose"]
    assert "60 rows in 12 groups" in dataset.format_summary()


def test_last_column_as_groups_is_not_the_default_target(load_dataset):
    content = VISITS[["dose", "kind", "patient"]].to_csv(index=False)
    assert load_dataset(content, groups="patient").layout.target == "kind"


@pytest.mark.parametrize("keys", [{"sample": 12}, {"positive": "a"}, {"skip_unlabelled": True}])
def test_groups_stay_aligned_with_rows(load_dataset, keys):
    visits = (
        VISITS.assign(kind=VISITS["kind"].mask(VISITS.index < 7)) if "skip_unlabelled" in keys else VISITS
    )
    dataset = load_dataset(visits.to_csv(index=False), groups="patient", **keys)
    assert dataset.groups.tolist() == pd.factorize(dataset.features["dose"])[0].tolist()


def test_training_and_test_files_share_one_coding_of_merged_spellings(load_dataset, tmp_path):
    content = "site,x,kind\nRome,1.5,a\nrome,2.5,b\n1,3.5,a\n"
    (tmp_path / "test.csv").write_text("x,kind,Site\n4.5,a,Oslo\n5.5,b,ROME\n6.5,b,1.0\n")
    assert load_dataset(content, groups="site", test="test.csv").groups.tolist() == [0, 0, 1, 2, 0, 1]
    (tmp_path / "test.csv").write_text("x,kind\n4.5,a\n")
    with pytest.raises(InputError, match="requires the `groups` column, 'site'"):
        load_dataset(content, groups="site", test="test.csv")


def test_digest_depends_on_groups_only_if_declared(load_dataset):
    independent = load_dataset(VISITS.to_csv(index=False), groups=False, drop="patient")
    assert independent.describe_content()["groups"] is None
    assert load_dataset(None, groups="patient").digest != independent.digest
    assert load_dataset(VISITS.drop(columns="patient").to_csv(index=False)).digest == independent.digest


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("site", "row 3, column 'site': the `groups` value is missing"),
        ("kind", "class column"),
        ("sight", "`groups`: there is no column 'sight'"),
    ],
)
def test_invalid_group_column_is_rejected(load_dataset, column, message):
    with pytest.raises(InputError, match=message):
        load_dataset("site,x,kind\nRome,1.5,a\n,2.5,b\n", groups=column, target="kind")


@pytest.mark.parametrize("value", [True, ["a", "b"]])
def test_groups_key_takes_one_column(value):
    with pytest.raises(InputError, match=r"`groups`.*one column"):
        parse_dataset_spec({"path": "data.csv"}, {"groups": value})


def test_inspect_shows_the_groups(tmp_path):
    VISITS.to_csv(tmp_path / "visits.csv", index=False)
    assert "12, by column patient" in inspect_dataset(str(tmp_path / "visits.csv"), groups="patient")
