"""Writes the fixtures in this directory. Run it here with twinexp 0.1.0 (commit 08f3f98) installed.

The fixtures are evidence of what that release stored, so never regenerate them with a later one.
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from twinexp.model import predict_file

import twinexp
from twinexp.cli import main

TWIN_CLASSIFIERS = (
    "twsvm tbsvm hftsvm oftsvm iftsvm pintsvm wltsvm ptsvm lstsvm relstsvm flstsvm lslmtsvm lsptsvm gepsvm"
)
# Model name -> (dataset, classifier)
MODELS = {f"kernel-{name}": ("binary", {"name": name}) for name in TWIN_CLASSIFIERS.split()} | {
    "kernel-iftsvm": ("binary", {"name": "iftsvm", "gamma": 2}),
    "linear-twsvm": ("binary", {"name": "twsvm", "kernel": "linear"}),
    "linear-balanced-tbsvm": ("binary", {"name": "tbsvm", "kernel": "linear", "class_weight": "balanced"}),
    "poly-lstsvm": ("binary", {"name": "lstsvm", "kernel": "poly", "degree": 2, "rule": "kernel"}),
    "reduced-twsvm": ("binary", {"name": "twsvm", "basis": 12}),
    "multiclass-ovo-tbsvm": ("multiclass", {"name": "tbsvm"}),
    "multiclass-ovr-lstsvm": ("multiclass", {"name": "lstsvm", "multiclass": "ovr"}),
    "multiclass-balanced-twsvm": ("multiclass", {"name": "twsvm", "class_weight": "balanced"}),
    "kernel-svm": ("binary", {"name": "svm"}),
    "linear-svm": ("binary", {"name": "svm", "kernel": "linear"}),
    "multiclass-svm": ("multiclass", {"name": "svm", "c": 100}),
    "plugin-projection": ("binary", {"name": "cauchy-projection"}),
    "plugin-tbsvm": ("binary", {"name": "scatter-tbsvm"}),
}
EXPERIMENTS = {
    "nested": {
        "datasets": ["binary.csv", "multiclass.csv"],
        "plugins": ["plugin.py"],
        "budget": 8,
        "methods": {
            "TWSVM": {"classifier": "twsvm", "optimizer": "afsa"},
            "Plugin": {"classifier": "cauchy-projection"},
            "SVM": {"classifier": "svm", "optimizer": "none"},
        },
        "protocol": {"folds": 3, "inner_folds": 2},
        "metrics": ["accuracy", "f1", "auc", "support_vectors"],
        "predictions": True,
        "claims": [{"method": "TWSVM", "beats": "SVM"}],
    },
    "same-folds": {
        "datasets": [{"use": "xor", "rows": 40}],
        "classifier": {"name": "lstsvm", "kernel": "linear"},
        "optimizer": "grid",
        "space": {"c1": [0.1, 1], "c2": {"same_as": "c1"}},
        "protocol": {"folds": 2, "repeats": 2, "seed": 3, "tuning": "same-folds"},
        "metrics": ["gmean", "mcc"],
        "surfaces": True,
    },
    "functions": {
        "functions": {"names": ["sphere", "ackley"], "dimensions": 2},
        "budget": 30,
        "methods": {"PSO": {"optimizer": "pso"}, "DE": {"optimizer": "de"}},
        "protocol": {"repeats": 2},
    },
}


def make_table(rng, row_count, class_shares):
    codes = rng.choice(len(class_shares), row_count, p=list(class_shares.values()))
    table = pd.DataFrame(rng.normal(size=(row_count, 3)) + 0.6 * codes[:, None], columns=["a", "b", "c"])
    table = table.round(3).assign(site=rng.choice(["north", "east", "south"], row_count))
    table.loc[rng.random(row_count) < 0.05, "b"] = np.nan
    return table.assign(outcome=np.array(list(class_shares))[codes])


def write_datasets():
    rng = np.random.default_rng(0)
    make_table(rng, 45, {"well": 0.65, "ill": 0.35}).to_csv("binary.csv", index=False)
    make_table(rng, 60, {"w": 0.35, "x": 0.25, "y": 0.2, "z": 0.2}).to_csv("multiclass.csv", index=False)
    new_rows = make_table(rng, 300, dict.fromkeys("wxyz", 0.25)).drop(columns="outcome")
    new_rows.to_csv("new_rows.csv", index=False)


def write_results():
    for name, config in EXPERIMENTS.items():
        twinexp.run(config, out=f"results/{name}", quiet=True)
        for pattern in ("*.pdf", "*.png", "report.html", ".twinexp/lock"):
            for path in Path("results", name).glob(pattern):
                path.unlink()
    Path("experiments.json").write_text(json.dumps(EXPERIMENTS, indent=1) + "\n")


def write_models():
    Path("models").mkdir()
    predictions = {}
    for name, (dataset, classifier) in MODELS.items():
        config = {"datasets": [f"{dataset}.csv"], "classifier": classifier, "plugins": ["plugin.py"]}
        config |= {"budget": 12} if name == "kernel-twsvm" else {"optimizer": "none"}
        model_path = Path("models", f"{name}.model")
        with tempfile.NamedTemporaryFile("w", dir=".", suffix=".yaml") as config_file:
            json.dump(config, config_file)
            config_file.flush()
            main(["fit", config_file.name, "-o", str(model_path)], standalone_mode=False)
        predictions[name] = predict_file(model_path, Path("new_rows.csv"))["prediction"]
    pd.DataFrame(predictions).to_csv("expected_predictions.csv", index=False)


if __name__ == "__main__":
    assert twinexp.__version__ == "0.1.0"
    for directory in ("results", "models"):
        shutil.rmtree(directory, ignore_errors=True)
    write_datasets()
    write_results()
    write_models()
