"""Plugin classifiers in the style that the 0.1.0 manual documents."""

from typing import ClassVar

from twinexp import TBSVM, Plane, TwinClassifier


class CauchyProjection(TwinClassifier):
    """Least squares projection twin SVM with Cauchy row weights."""

    name = "cauchy-projection"
    mirror: ClassVar = {"c1": "c2"}
    space: ClassVar = {"c1": {"low": 0.01, "high": 10, "scale": "log", "steps": 3}, "c2": {"same_as": "c1"}}

    c1: float = 1.0
    c2: float = 1.0
    softness: float = 0.5

    def plane(self):
        return Plane("squares", ridge=0.01, penalty=self.c1, centred=True)

    def row_weights(self, own, other):
        return 1.0, 1 / (1 + self.softness * other.distance_to_mean() ** 2)


class ScatterTBSVM(TBSVM):
    """Twin bounded SVM with a within-class scatter term. It inherits the default `rule` of TBSVM."""

    name = "scatter-tbsvm"

    def plane(self):
        return Plane("hinge", ridge=self.c3, penalty=self.c1, own_scatter=0.5)
