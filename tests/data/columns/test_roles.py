"""Selection of the target and the features."""

import numpy as np
import pandas as pd
import pytest

from twinexp.errors import InputError

SIZE = np.random.default_rng(0).normal(size=40).round(3)
SORTED_LABELS, ALTERNATING_LABELS = np.repeat(["a", "b"], 20), np.tile(["a", "b"], 20)


def format_csv(header=True, **columns):
    return pd.DataFrame(columns).to_csv(index=False, header=header)


@pytest.mark.parametrize("ids", [np.arange(1, 41), np.arange(40) * 37 + 5000])
def test_unnamed_row_id_requires_drop_or_keep(load_dataset, ids):
    content = format_csv(False, n=ids, size=SIZE, kind=SORTED_LABELS)
    with pytest.raises(InputError, match=r"column 0: .*row id.*`drop: \[0\]`"):
        load_dataset(content)
    assert load_dataset(content, drop=[0]).features.to_numpy().ravel().tolist() == SIZE.tolist()
    assert load_dataset(content, keep=[0]).features.shape == (40, 2)


def test_shuffled_counter_that_leaks_class_is_rejected(load_dataset):
    order = np.random.default_rng(0).permutation(40)
    with pytest.raises(InputError, match=r"column 'tag': .*leaks the class"):
        load_dataset(format_csv(size=SIZE, tag=order, kind=SORTED_LABELS[order]))
    assert (
        "left out column 'tag'"
        in load_dataset(format_csv(size=SIZE, tag=order, kind=ALTERNATING_LABELS)).format_summary()
    )


@pytest.mark.parametrize("name", ["ID", "patient_id", "PassengerId", "No."])
def test_named_identifier_is_excluded_with_note(load_dataset, name):
    dataset = load_dataset(
        format_csv(**{name: np.arange(40), "acid": np.arange(40) % 7, "kind": SORTED_LABELS})
    )
    assert dataset.features.columns.tolist() == ["acid"]
    assert f"left out column '{name}'" in dataset.format_summary()


def test_feature_varying_only_in_case_requires_case_sensitive(load_dataset):
    with pytest.raises(InputError, match=r"column 'gene'.*`case_sensitive: true`"):
        load_dataset(format_csv(gene=["AA", "Aa", "aa", "Aa"] * 10, kind=ALTERNATING_LABELS))
    assert load_dataset(None, case_sensitive=True).features["gene"].nunique() == 3


def test_unique_text_column_is_rejected(load_dataset):
    with pytest.raises(InputError, match=r"column 'who': 40 distinct strings.*`drop: \['who'\]`"):
        load_dataset(format_csv(who=[f"p{i}" for i in range(40)], size=SIZE, kind=ALTERNATING_LABELS))


def test_category_count_above_limit_is_rejected(load_dataset):
    with pytest.raises(InputError, match="1,001 categories exceed the limit"):
        load_dataset(format_csv(town=[f"t{i % 1001}" for i in range(4000)], kind=["a", "b"] * 2000))


def test_ambiguous_target_without_header_is_rejected(load_dataset):
    content = format_csv(False, kind=np.repeat([1, 2], [10, 30]), size=SIZE, flag=[2, 1] * 20)
    with pytest.raises(InputError, match="`target: 0` or `target: 2`"):
        load_dataset(content)
    assert load_dataset(content, target=0).describe_content()["class_counts"] == {"1": 10, "2": 30}
    assert load_dataset(content, target=-1).describe_content()["class_counts"] == {"1": 20, "2": 20}


def test_column_named_class_is_target_candidate(load_dataset):
    assert load_dataset(format_csv(Class=SORTED_LABELS, size=SIZE)).layout.target == "Class"
    with pytest.raises(InputError, match="`target: 'Class'` or `target: 'flag'`"):
        load_dataset(format_csv(Class=SORTED_LABELS, size=SIZE, flag=ALTERNATING_LABELS))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (SIZE, "appear to be continuous.*`target`"),
        (np.arange(40) * 3, "appear to be continuous"),
        (["a"] * 39 + ["A"], "only one class, 'a'"),
        (
            [*ALTERNATING_LABELS[:39], "?"],
            "row 41, column 'y': the class is missing.*`skip_unlabelled: true`",
        ),
        ([""] * 40, "class column is empty"),
        (["hid", "hId"] * 20, "`case_sensitive: true`"),
    ],
)
def test_invalid_labels_are_rejected(load_dataset, labels, message):
    with pytest.raises(InputError, match=message):
        load_dataset(format_csv(size=SIZE, y=labels))


def test_dataset_keys_resolve_invalid_labels(load_dataset):
    assert (
        len(
            load_dataset(
                format_csv(size=SIZE, y=[*ALTERNATING_LABELS[:39], "?"]), skip_unlabelled=True
            ).features
        )
        == 39
    )
    assert load_dataset(format_csv(size=SIZE, y=["hid", "hId"] * 20), case_sensitive=True).classes == (
        "hId",
        "hid",
    )
    assert load_dataset(format_csv(size=SIZE, y=[0.5, 1, 1.5, 2] * 10), categorical="y").classes == (
        "0.5",
        "1.0",
        "1.5",
        "2.0",
    )


def test_numeric_labels_keep_their_spelling_and_sort_as_numbers(load_dataset):
    assert load_dataset(format_csv(size=SIZE, y=["10", "+1", "-1", "+1", "1.0"] * 8)).classes == (
        "-1",
        "+1",
        "10",
    )


def test_numbers_can_be_declared_categories(load_dataset):
    doors = load_dataset(
        format_csv(doors=["2", "3", "4", "5more"] * 10, kind=ALTERNATING_LABELS), categorical="doors"
    ).features["doors"]
    assert doors[:4].tolist() == ["2", "3", "4", "5more"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": "knid"}, "`target`: there is no column 'knid'. Did you mean 'kind'"),
        ({"drop": [5]}, "`drop`: there is no column 5"),
        ({"target": "KIND", "drop": "-1"}, "`drop` lists it"),
        ({"target": "kind", "drop": "size"}, "no feature column"),
    ],
)
def test_invalid_column_keys_are_rejected(load_dataset, keys, message):
    with pytest.raises(InputError, match=message):
        load_dataset(format_csv(size=SIZE, kind=ALTERNATING_LABELS), **keys)
