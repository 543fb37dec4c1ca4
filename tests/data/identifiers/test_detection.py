"""A unique identifier is excluded from the features, and a repeating one requires `groups`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from twinexp.errors import InputError

RNG = np.random.default_rng(0)
UNIQUE_IDS = RNG.choice(900_000, 120, replace=False) + 100_000
LABELS_BY_ID = (np.median(UNIQUE_IDS) < UNIQUE_IDS).astype(int)
NOISE = RNG.normal(size=120).round(4)


def format_table(name, values, labels=LABELS_BY_ID):
    return pd.DataFrame({name: values, "x": NOISE, "class": labels}).to_csv(index=False)


def make_visits(name="patient_id", subject_count=30, as_text=False, seed=0):
    """Four similar rows per subject in random order, with a random label per subject."""
    rng = np.random.default_rng(seed)
    subjects = rng.permutation(np.repeat(np.arange(subject_count), 4))
    features = rng.normal(size=(subject_count, 2))[subjects] + rng.normal(0, 0.05, (len(subjects), 2))
    ids = [f"P{subject}" for subject in subjects] if as_text else subjects + 1
    labels = rng.permutation(np.arange(subject_count) % 2)[subjects]
    return pd.DataFrame({name: ids, "x": features[:, 0], "z": features[:, 1], "class": labels})


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    "name", ["PATIENTID", "accession", "Sample code number", "subject", "case_no", "uuid", "id_user", "MRN"]
)
def test_unique_named_identifier_is_excluded(load_dataset, name, as_text):
    dataset = load_dataset(
        format_table(name, [f"A{value}" for value in UNIQUE_IDS] if as_text else UNIQUE_IDS)
    )
    assert dataset.features.columns.tolist() == ["x"]
    assert f"left out column '{name}' as an id" in dataset.notes


@pytest.mark.parametrize("name", ["ref", "V1", "Kennung"])
def test_unique_integers_that_predict_class_are_rejected(load_dataset, name):
    with pytest.raises(InputError, match=f"column '{name}': .*leaks the class"):
        load_dataset(format_table(name, UNIQUE_IDS))
    assert name in load_dataset(format_table(name, UNIQUE_IDS, [0, 1] * 60)).features


@pytest.mark.parametrize("name", ["income", "SalePrice", "word_count", "population 2020", "n_reads"])
def test_unique_integer_measurement_is_a_feature(load_dataset, name):
    assert load_dataset(format_table(name, UNIQUE_IDS)).features[name].tolist() == UNIQUE_IDS.tolist()


@pytest.mark.parametrize(
    ("name", "value_count"),
    [("age", 40), ("V1", 40), ("lipid", 30), ("ACID", 30), ("visit_no", 4), ("patient", 2), ("type_id", 5)],
)
def test_repeating_feature_that_determines_the_class_is_a_feature(load_dataset, name, value_count):
    values = np.random.default_rng(0).integers(value_count, size=120)
    assert name in load_dataset(format_table(name, values, values >= value_count / 2)).features


def test_integer_expression_matrix_is_accepted(load_dataset):
    frame = pd.DataFrame({f"g{shift}": UNIQUE_IDS + shift for shift in range(6)}).assign(label=LABELS_BY_ID)
    assert load_dataset(frame.to_csv(index=False)).features.shape == (120, 6)


def test_copied_rows_do_not_make_an_integer_feature_an_identifier(load_dataset):
    frame = pd.DataFrame({"V1": UNIQUE_IDS, "x": NOISE, "class": [0, 1] * 60})
    assert load_dataset(pd.concat([frame] * 3).to_csv(index=False)).features.shape == (360, 2)


@pytest.mark.parametrize("key", [None, "drop", "keep", "categorical"])
@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(("name", "subject_count"), [("patient_id", 30), ("Subject", 6), ("who", 30)])
def test_repeating_identifier_requires_groups(load_dataset, name, subject_count, as_text, key):
    keys = {key: name} if key else {}
    with pytest.raises(InputError, match=f"`groups: '{name}'`.*`groups: false`"):
        load_dataset(make_visits(name, subject_count, as_text).to_csv(index=False), **keys)
    grouped = load_dataset(None, groups=name, **keys)
    assert (grouped.describe_content()["groups"], name in grouped.features) == (subject_count, False)


def test_repeating_identifier_without_a_header_requires_groups(load_dataset):
    with pytest.raises(InputError, match="`groups: 0`"):
        load_dataset(make_visits().to_csv(index=False, header=False), drop=0)


def test_one_repeat_of_a_named_identifier_requires_groups(load_dataset):
    with pytest.raises(InputError, match="119 values in 120 rows"):
        load_dataset(format_table("case_no", [*UNIQUE_IDS[:-1], UNIQUE_IDS[0]]))


def test_groups_false_excludes_identifier_unless_kept(load_dataset):
    dataset = load_dataset(make_visits().to_csv(index=False), groups=False)
    assert (dataset.groups, dataset.features.columns.tolist()) == (None, ["x", "z"])
    assert "patient_id" in load_dataset(None, groups=False, keep="patient_id").features


def test_error_suggests_coarsest_identifier(load_dataset):
    visits = make_visits()
    visits.insert(0, "scan_id", visits["patient_id"] * 10 + visits.index % 2)
    for keys in ({}, {"groups": "scan_id"}):
        with pytest.raises(InputError, match="`groups: 'patient_id'`"):
            load_dataset(visits.to_csv(index=False), **keys)
    assert load_dataset(None, groups="patient_id").features.columns.tolist() == ["x", "z"]


def test_dropped_subclass_column_needs_no_groups(load_dataset):
    codes = np.arange(120) % 24
    dataset = load_dataset(format_table("icd", [f"C{code}" for code in codes], codes % 2), drop="icd")
    assert dataset.features.columns.tolist() == ["x"]


def test_long_numeric_identifiers_stay_distinct(load_dataset):
    content = format_table("user_id", 10**18 + np.arange(120) // 2)
    assert load_dataset(content, groups="user_id").describe_content()["groups"] == 60


@settings(
    derandomize=True, deadline=None, database=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
@given(st.integers(0, 1000), st.integers(25, 80), st.booleans(), st.sampled_from([(), ("tag",)]))
def test_labels_by_subject_never_load_ungrouped(load_dataset, seed, subject_count, as_text, drop):
    with pytest.raises(InputError, match="`groups: 'tag'`"):
        load_dataset(make_visits("tag", subject_count, as_text, seed).to_csv(index=False), drop=drop)
