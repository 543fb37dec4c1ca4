import pytest

from twinexp.errors import InputError
from twinexp.runner.planning import plan_jobs

BASE = "classifier: twsvm\ndatasets: [iris]\n"


def test_method_inherits_top_level_keys(load_yaml):
    methods = load_yaml("""
        datasets: [iris]
        classifier: {name: twsvm, rule: norm}
        optimizer: {name: pso, population: 4}
        space: {c1: [1, 2], gamma: [3, 4]}
        budget: 30
        methods:
          Same:
          Tweaked: {classifier: {ridge: 1e-3}, optimizer: {iterations: 2}, budget: 9}
          Bees: {optimizer: abc}
          Other: {classifier: lstsvm}
          Narrow: {space: {c2: [5, 6]}}
          Plain: {optimizer: none}
    """).methods
    defaults = load_yaml("{classifier: lstsvm, optimizer: abc, datasets: [iris]}").methods["ABC-LSTSVM"]
    same, tweaked, bees, other, narrow, plain = methods.values()
    assert (same.fixed, same.settings["population"], same.budget) == ({"rule": "norm"}, 4, 30)
    assert tweaked.fixed == {"rule": "norm", "ridge": 1e-3} and tweaked.budget == 9
    assert tweaked.settings == same.settings | {"iterations": 2}
    assert (bees.settings, bees.space, bees.budget) == (defaults.settings, same.space, 30)
    assert (other.fixed, other.space, other.settings) == ({}, defaults.space, same.settings)
    assert narrow.space == {"c2": [5, 6]}
    assert (plain.is_tuned, plain.space, plain.budget) == (False, {}, None)


def test_settings_without_a_name_apply_to_every_method(load_yaml):
    methods = load_yaml("""
        datasets: [iris]
        classifier: {kernel: linear}
        optimizer: {iterations: 3}
        methods: {A: {classifier: twsvm, optimizer: pso}, B: {classifier: svm, optimizer: abc}}
    """).methods
    assert {(m.fixed["kernel"], m.settings["iterations"]) for m in methods.values()} == {("linear", 3)}


@pytest.mark.parametrize(
    ("fixed", "params", "searched"),
    [
        ({"sigma": 2}, {"sigma": 2}, ["c1", "c2"]),
        ({"kernel": "linear"}, {"kernel": "linear"}, ["c1", "c2"]),
        ({"c1": 3}, {"c1": 3, "c2": 3}, ["gamma"]),
        ({"c2": 3}, {"c2": 3}, ["c1", "gamma"]),
    ],
)
def test_fixed_parameter_leaves_the_space(load_yaml, fixed, params, searched):
    space = "space: {c1: [1, 2], c2: {same_as: c1}, gamma: [1, 2]}\n"
    method = load_yaml(BASE + space + f"methods: {{A: {{classifier: {fixed}}}}}").methods["A"]
    assert (method.fixed, list(method.space)) == (params, searched)


def test_fixing_and_searching_at_the_same_level_warns(load_yaml):
    [warning] = load_yaml(BASE + "space: {c1: [1, 2], c2: [1, 2]}", "classifier.c1=5").warnings
    assert warning.endswith("line 3: c1 is fixed, so it is not searched.")


def test_default_optimizer_is_sweep_unless_nothing_is_left_to_search(load_yaml):
    assert [method.optimizer for method in load_yaml(BASE).methods.values()] == ["sweep"]
    methods = load_yaml(BASE, "classifier=sklearn.naive_bayes:GaussianNB").methods
    assert {name: method.is_tuned for name, method in methods.items()} == {"GaussianNB": False}


def test_reconstructions_are_recorded(load_yaml):
    [method] = load_yaml(BASE, "classifier=flstsvm", "optimizer=ipso").to_resolved_dict()["methods"].values()
    assert method["reconstruction"] == ["flstsvm", "ipso"]


def test_budget_makes_a_huge_grid_possible(load_yaml):
    huge = "{low: 1, high: 2, steps: 10000}"
    text = BASE + f"optimizer: grid\nspace: {{c1: {huge}, c2: {huge}, gamma: {huge}}}"
    with pytest.raises(InputError, match=r"line 3: .*1,000,000,000,000 points"):
        load_yaml(text)
    assert plan_jobs(load_yaml(text, "budget=50"))[0].evaluations == 50


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("optimizer: pso", "a classifier is required"),
        ("classifier: twsvn", "line 2: classifier: .*Did you mean 'twsvm'"),
        ("classifier: {name: [a]}", "expected a name"),
        ("classifier:\n  name: twsvm\n  c1: 1\n  kernal: rbf", "line 5: classifier.kernal: .*'kernel'"),
        ("classifier: {name: twsvm, gamma: 1, sigma: 1}", "gamma.*sigma"),
        ("classifier: twsvm\noptimizer: afza", "line 3: .*Did you mean 'afsa'"),
        ("classifier: twsvm\noptimizer:\n  name: pso\n  populaton: 3", "line 5: .*'population'"),
        ("classifier: twsvm\noptimizer: {name: none, iterations: 3}", "takes no settings"),
        ("classifier: twsvm\nspace:\n  c1: [1]\n  c2: {low: 2, high: 1}", "line 5: space.c2: .*empty"),
        ("classifier: twsvm\nspace:\n  c1: [1]\n  c2: {low: -1, high: 1}", "line 5: space.c2: "),
        ("classifier: twsvm\nspace:\n  c1: [1]\n  gama: [1]", "line 5: space.gama: .*'gamma'"),
        ("classifier: twsvm\nspace:\n  rule: [raw, norm, nrom]", "line 4: space.rule: "),
        ("classifier: twsvm\nspace: {c2: {same_as: c9}}", "line 3: space.c2: .*c9"),
        ("classifier: sklearn.svm:SVC\nspace: {C: [1, -1]}", "line 3: space.C: "),
    ],
)
def test_method_error_names_its_line(load_yaml, text, message):
    with pytest.raises(InputError, match=message):
        load_yaml("datasets: [iris]\n" + text)


@pytest.mark.parametrize(
    ("extra_lines", "message"),
    [
        ("", "need an optimizer"),
        ("optimizer: pso\nclassifier: twsvm", "takes no classifier"),
        ("optimizer: pso\nprotocol: {folds: 3}", "only repeats and seed"),
        ("optimizer: pso\nprotocol: {shuffle: false}", "only repeats and seed"),
        ("optimizer: pso\nmetrics: [accuracy]", "no metric 'accuracy'"),
    ],
)
def test_functions_reject_inapplicable_keys(load_yaml, extra_lines, message):
    with pytest.raises(InputError, match=message):
        load_yaml("functions: {names: [sphere]}\n" + extra_lines)
