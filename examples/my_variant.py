"""A twin SVM variant as a plugin. In a config: `plugins: [my_variant.py]` and `classifier: trimmed-twsvm`."""

from typing import ClassVar

import numpy as np

from twinexp import Plane, TwinClassifier

PENALTY = {"low": 2**-8, "high": 2**4, "scale": "log"}


class TrimmedTWSVM(TwinClassifier):
    """Twin SVM that ignores the rows farthest from their class's mean."""

    name = "trimmed-twsvm"
    mirror: ClassVar = {"c1": "c2"}  # the second class's plane takes c2 in place of c1
    space: ClassVar = {"c1": PENALTY, "c2": PENALTY, "keep": [0.8, 0.9, 1.0]}

    c1: float = 1.0
    c2: float = 1.0
    keep: float = 0.9

    def plane(self):
        return Plane("hinge", ridge=0.01, penalty=self.c1)

    def row_weights(self, own, other):
        distances = own.distance_to_mean(), other.distance_to_mean()
        return tuple(each <= np.quantile(each, self.keep) for each in distances)
