import json

import pytest

from twinexp.errors import InputError
from twinexp.experiment.config_files import list_bundled_configs
from twinexp.experiment.loading import load_experiment

BASE = "classifier: twsvm\ndatasets: [haberman]\n"
TWO_METHODS = BASE + "methods: {A: {}, B: {optimizer: none}}\n"


def test_minimal_config_gets_defaults(load_yaml):
    experiment = load_yaml(BASE + "optimizer: afsa")
    config = json.loads(json.dumps(experiment.to_resolved_dict()))
    assert (experiment.name, list(config["methods"]), config["metrics"]) == (
        "my",
        ["AFSA-TWSVM"],
        ["accuracy"],
    )
    assert config["protocol"]["tuning"] == "nested" and experiment.warnings == []


@pytest.mark.parametrize(
    ("extra_lines", "message"),
    [
        ("optimiser: pso", r"my.yaml, line 3: optimiser: unknown key. Did you mean 'optimizer'\?"),
        ("protocol:\n  seed: 1\n  fold: 5", "line 5: protocol.fold: unknown key. Did you mean 'folds'"),
        ("folds: 5", "belongs under `protocol:`"),
        ("protocol: {tuning: same_folds}", "Did you mean 'same-folds'"),
        ("protocol: {folds: 400}", "line 2: datasets.0: haberman: 400 folds need at least 400 rows"),
        ("protocol: {folds: 1}", "greater than or equal to 2, and 1 was given"),
        ("protocol: {folds: true}", "valid integer"),
        ("protocol: {repeats: 10^9}", "less than or equal to 1000"),
        ("protocol: {repeats: 1000, folds: 300, duplicates: split}", "300,000, and the limit is 200,000"),
        ("protocol: {inner_folds: 300}", "fewer than 300 inner_folds"),
        ("protocol: {train_fraction: 0.5}", "`split: holdout` only"),
        ("protocol: {split: holdout, train_fraction: 0.001}", "leaves a part empty"),
        ("protocol: 5", "expected `key: value` pairs, and found 5"),
        ("preprocess: {scale: min-max}", "Did you mean 'minmax'"),
        ("metrics: [acuracy]", "Did you mean 'accuracy'"),
        ("metrics: [f1, f1]", "listed twice"),
        ("metrics: [fit_seconds]", "first metric, which cannot be 'fit_seconds'"),
        ("metrics: [f1, time_to_score]", "reach"),
        ("budget: 0", "budget"),
        ("functions: {names: [sphere]}", "either datasets"),
        ("methods:\n  A:\n    budgt: 3", "line 5: methods.A.budgt: unknown key. Did you mean 'budget'"),
        ("claims: [{method: X, beets: Y}]", "Did you mean 'beats'"),
        ("plugins: [absent.py]", "Cannot read the plugin"),
        ("published: afza", "Did you mean 'afsa'"),
    ],
)
def test_config_error_names_its_location(load_yaml, extra_lines, message):
    with pytest.raises(InputError, match=message):
        load_yaml(BASE + extra_lines)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ("  - iris\n  - sonnar", "line 4: datasets.1: .*Did you mean 'sonar'"),
        ("  - use: iris\n    sampel: 50", "line 4: datasets.0.sampel: unknown key. Did you mean 'sample'"),
        ("  - iris\n  - iris", "two datasets are named 'iris'"),
        ("  - {name: x}", "either `use`"),
        ("  - {use: iris, target: [1]}", r"line 3: datasets.0.target: "),
    ],
)
def test_invalid_dataset_entry_is_rejected(load_yaml, entries, message):
    with pytest.raises(InputError, match=message):
        load_yaml(f"classifier: twsvm\ndatasets:\n{entries}")


def test_error_in_an_override_names_the_override(load_yaml):
    with pytest.raises(InputError, match=r"^--set protocol.fold=3: .*Did you mean 'folds'"):
        load_yaml(BASE + "protocol: {seed: 1}", "protocol.fold=3")


def test_section_that_is_commented_out_takes_its_defaults(load_yaml):
    assert (
        load_yaml(BASE + "title:\nprotocol:\n  # folds: 5\nclaims:").to_resolved_dict()
        == load_yaml(BASE).to_resolved_dict()
    )


def test_unknown_config_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'afsa_uci'"):
        load_experiment("configs/afsa_ucl.yaml")


def test_yes_no_and_on_are_parsed_by_field_type(load_yaml, tmp_path):
    rows = "".join(f"{n * 7 % 11},{'yes' if n % 3 == 0 else 'no'}\n" for n in range(30))
    (tmp_path / "d.csv").write_text("x,class\n" + rows)
    experiment = load_yaml("""
        classifier: twsvm
        datasets: [{path: d.csv, positive: no}]
        methods: {2019: {}, no: {budget: 1e2}}
        protocol: {split: holdout, shuffle: no}
        claims: [{method: 2019, beats: no, on: each}]
    """)
    data = experiment.datasets[0]
    [claim] = experiment.to_resolved_dict()["claims"]
    assert data.classes[data.positive] == "no" and experiment.protocol.shuffle is False
    assert (claim["method"], claim["beats"], claim["on"], claim["datasets"]) == (
        "2019",
        ["no"],
        "each",
        ["d"],
    )
    assert experiment.methods["no"].budget == 100


@pytest.mark.parametrize(
    ("rare", "override", "message"),
    [
        (1, "optimizer=none", "gets 0"),
        (2, "optimizer=pso", "gets 1.*inner"),
        (2, "optimizer=none", None),
        (3, "optimizer=pso", None),
    ],
)
def test_every_training_part_needs_every_class(load_yaml, tmp_path, rare, override, message):
    labels = ["a", "b"] * 15 + ["c"] * rare
    (tmp_path / "d.csv").write_text(
        "x,class\n" + "".join(f"{n * 7 % 11},{c}\n" for n, c in enumerate(labels))
    )
    config = "classifier: twsvm\ndatasets: [d.csv]"
    if message:
        with pytest.raises(InputError, match=f"class 'c'.*{message}"):
            load_yaml(config, override)
    else:
        assert load_yaml(config, override).warnings == []


def test_ordered_holdout_of_sorted_rows_is_rejected(load_yaml):
    with pytest.raises(InputError, match="class 'M' has 111 of the rows, and a training part gets 0"):
        load_yaml(BASE + "protocol: {split: holdout, train_fraction: 0.1, shuffle: false}", "datasets=sonar")


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("method: A, beats: C", "no method 'C'"),
        ("method: A, beats: A", "cannot beat itself"),
        ("method: A, beats: B, datasets: [habermann]", "Did you mean 'haberman'"),
        ("method: A, beats: B, metric: f1", "no metric 'f1'"),
    ],
)
def test_claim_with_unknown_name_is_rejected(load_yaml, claim, message):
    with pytest.raises(InputError, match=f"line 4: claims.0.*{message}"):
        load_yaml(TWO_METHODS + f"claims: [{{{claim}}}]")


def test_override_removes_dependent_claims_and_published_values():
    experiment = load_experiment("afsa_uci", ["datasets=[sonar]", "methods.PSO-TWSVM=null"])
    assert {row["dataset"] for row in experiment.published} == {"sonar"}
    assert len(experiment.config.claims) == 4 and len(experiment.warnings) == 1


def test_quick_applies_before_set_and_marks_the_run(load_yaml):
    text = BASE + "note: Mine.\nquick: {budget: 5, protocol.folds: 3}"
    experiment = load_yaml(text, "budget=6", quick=True)
    assert (experiment.name, experiment.config.budget, experiment.protocol.folds) == ("my-quick", 6, 3)
    assert experiment.config.note.startswith("Quick run") and experiment.config.note.endswith("Mine.")
    assert load_yaml(text).protocol.folds == 10
    with pytest.raises(InputError, match="no `quick:` key"):
        load_yaml(BASE, quick=True)


@pytest.mark.parametrize("name", list_bundled_configs())
def test_bundled_configs_load(name):
    experiment = load_experiment(name)
    assert experiment.config.title and experiment.protocol.seed == 0
    assert not [
        warning for warning in experiment.warnings if "omitted" in warning.lower() or "fixed" in warning
    ]
    if experiment.config.paper:
        assert experiment.config.readings and experiment.config.claims
        assert len(load_experiment(name, quick=True).config.claims) == len(experiment.config.claims)
