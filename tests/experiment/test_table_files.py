import pytest

from twinexp.errors import InputError
from twinexp.runner.planning import plan_jobs

PUBLISHED = "classifier: twsvm\ndatasets: [iris]\nmethods: {A: {}, B: {}}\npublished: p.csv"
SPLITS = "{classifier: twsvm, optimizer: none, datasets: [d.csv], protocol: {splits: s.csv}}"
HEADER = "dataset,method,metric,value,std\n"


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "iris,A,accuracy,95.5,1.25\niris,B,accuracy,90,\n",
        "\ufeffDataset;Method;Metric;Value;Std\r\nIris;A;Accuracy;95,5;1,25\r\n\r\nIris; b ;Accuracy;90;\r\n",
    ],
)
def test_published_values_are_read(load_yaml, tmp_path, text):
    (tmp_path / "p.csv").write_bytes(text.encode())
    assert load_yaml(PUBLISHED).published == [
        {"dataset": "iris", "method": "A", "metric": "accuracy", "value": 95.5, "std": 1.25},
        {"dataset": "iris", "method": "B", "metric": "accuracy", "value": 90, "std": None},
    ]


def test_published_value_of_unknown_method_is_omitted_with_warning(load_yaml, tmp_path):
    (tmp_path / "p.csv").write_text("dataset,method,metric,value\niris,A,accuracy,95\niris,C,accuracy,90\n")
    experiment = load_yaml(PUBLISHED)
    assert len(experiment.published) == 1 and "method: C" in experiment.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset,method,value\niris,A,95\n", "no column 'metric'"),
        (HEADER + "iris,A,accuracy,high,1\n", "row 2, column 'value'"),
        (HEADER + "iris,A,accuracy,,1\n", "row 2, column 'value': the value is missing"),
        (HEADER + "iris,A,accuracy,0.95,0.01\n", "percent"),
        (HEADER + "iris,A,accuracy,95,1\niris,A,accuracy,96,1\n", "row 3: .*already has a value"),
    ],
)
def test_invalid_published_table_is_rejected(load_yaml, tmp_path, text, message):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        load_yaml(PUBLISHED)


@pytest.fixture
def plan_with_splits(load_yaml, tmp_path):
    (tmp_path / "d.csv").write_text("x,class\n0.5,a\n0.1,b\n0.7,a\n0.2,b\n0.9,a\n0.3,b\n")

    def plan_with_splits(lines, *overrides):
        (tmp_path / "s.csv").write_text(lines.replace(" ", "\n"))
        return plan_jobs(load_yaml(SPLITS, *overrides))

    return plan_with_splits


def test_folds_are_read_from_a_file(plan_with_splits):
    jobs = plan_with_splits("fold 1 1 5 5 -1 -1")
    assert [job.fold for job in jobs] == [0, 1] and jobs[0].assign_folds(0).tolist() == [0, 0, 1, 1, -1, -1]
    assert plan_with_splits("fold 1 1 -1 -1 5 5")[0].input_hash != jobs[0].input_hash


def test_repeats_and_rows_in_any_order(plan_with_splits):
    lines = [f"d,{repeat},{row},{row // (repeat + 1)}" for row in (5, 0, 3, 1, 4, 2) for repeat in (2, 1)]
    jobs = plan_with_splits(" ".join(["dataset,repeat,row,fold", *lines]), "protocol.repeats=2")
    assert [(job.repeat, job.fold) for job in jobs] == [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)]
    assert jobs[-1].assign_folds(1).tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("fold 0 0 1 1", "has 6 rows, and a repeat here has 4"),
        ("fold 0 0 0 0 0 0", "rows to train on"),
        ("fold 0 0 1 1 2 0.5", "row 7, column 'fold'"),
        ("fold 0 1 0 1 0 1", "a training part gets 0"),
        ("row,fold 1,0 2,0 3,0 4,1 5,1 6,1", "from 0 to 5"),
        ("rows,fold 5,0 4,0 3,0 2,1 1,1 0,1", "Did you mean 'row'"),
        ("dataset,fold e,0 e,1", "no line is for 'd'"),
        ("repeat,fold 0,0 1,1", "2 repeats here, and protocol.repeats is 1"),
    ],
)
def test_invalid_splits_file_is_rejected(plan_with_splits, lines, message):
    with pytest.raises(InputError, match=message):
        plan_with_splits(lines)


def test_published_value_matches_a_renamed_dataset_by_its_source(load_yaml, tmp_path):
    (tmp_path / "p.csv").write_text(HEADER + "Iris,A,accuracy,95,1\n")
    experiment = load_yaml(PUBLISHED.replace("[iris]", "[{use: iris, name: Flowers}]"))
    assert [row["dataset"] for row in experiment.published] == ["iris"] and not experiment.warnings


@pytest.mark.parametrize("line", [b"high,1", b"inf,1", b"95,1,2", b'"1,250",1', b"95,\xe9"])
def test_invalid_table_gets_no_advice_about_the_keys_of_datasets(load_yaml, tmp_path, line):
    (tmp_path / "p.csv").write_bytes(f"{HEADER}iris,B,accuracy,90,1\niris,A,accuracy,".encode() + line)
    with pytest.raises(InputError, match=r"p\.csv") as caught:
        load_yaml(PUBLISHED)
    assert "`" not in str(caught.value)


def test_splits_file_names_its_dataset_in_any_case(plan_with_splits):
    assert len(plan_with_splits("dataset,fold D,0 d,0 D,1 D,1 D,2 D,2")) == 3
