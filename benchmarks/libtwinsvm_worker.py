"""The process in LIBTwinSVM's environment. It reads one JSON request per line, and writes its timing."""

import json
import sys
import warnings
from importlib.metadata import version
from typing import Any

import numpy as np
from libtsvm.estimators import LSTSVM, TSVM
from libtsvm.mc_scheme import OneVsAllClassifier, OneVsOneClassifier

from benchmarks import timing

_MODEL_CLASSES = {"twsvm": TSVM, "lstsvm": LSTSVM}
_KERNEL_NAMES = {"rbf": "RBF", "linear": "linear"}
_MULTICLASS_SCHEMES = {"ovo": OneVsOneClassifier, "ovr": OneVsAllClassifier}


def build_model(model_name: str, point: timing.Params, is_binary: bool) -> Any:
    model = _MODEL_CLASSES[model_name](
        kernel=_KERNEL_NAMES[point["kernel"]],
        C1=point.get("c1", 1.0),
        C2=point.get("c2", 1.0),
        gamma=point.get("gamma", 1.0),
    )
    if is_binary:
        return model
    return _MULTICLASS_SCHEMES[point.get("multiclass", "ovo")](model)


def handle_request(
    workload_name: str, model_name: str, points: list, X: list, y: list, folds: list
) -> timing.Timing:
    labels = np.array(y)
    is_binary = labels.max() == 1
    if is_binary:
        labels = 2 * labels - 1  # its binary models require -1 and 1
    models = [build_model(model_name, point, is_binary) for point in points]
    index_folds = [(np.array(train), np.array(test)) for train, test in folds]
    try:
        return getattr(timing, workload_name)(models, np.array(X), labels, index_folds)
    except np.linalg.LinAlgError as error:
        return timing.make_missing_timing(f"LIBTwinSVM failed ({error})")


if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)
    print(f"{version('libtwinsvm')}, with numpy {np.__version__} on {timing.describe_blas()}", flush=True)
    for line in sys.stdin:
        print(json.dumps(handle_request(**json.loads(line))), flush=True)
