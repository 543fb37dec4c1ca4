"""The twin SVM and its variants with a hinge loss and unweighted rows."""

from typing import Any, ClassVar

from twinexp.estimators.parameters import Fraction, Positive, make_log_range
from twinexp.estimators.twin import Rule, TwinClassifier
from twinexp.problems.plane import Plane

# Steps of a factor of 2 for the penalties, and of 16 for the ridges, to which scores are less sensitive.
PENALTIES: dict[str, Any] = {"c1": make_log_range(-8, 4, steps=13), "c2": make_log_range(-8, 4, steps=13)}
RIDGES: dict[str, Any] = {"c3": make_log_range(-10, 2, steps=4), "c4": {"same_as": "c3"}}


class TWSVM(TwinClassifier):
    """Twin support vector machine (Jayadeva, Khemchandani and Chandra 2007).

    Parameters
    ----------
    c1, c2 : float
        The penalty on the other class's loss, in the first and in the second plane.
    ridge : float
        The coefficient of ½‖v‖² in both planes.
    """

    name = "twsvm"
    mirror: ClassVar = {"c1": "c2", "ridge": "ridge"}
    space: ClassVar = PENALTIES

    c1: Positive = 1.0
    c2: Positive = 1.0
    ridge: Positive = 1e-4
    rule: Rule = "raw"

    def plane(self) -> Plane:
        return Plane("hinge", ridge=self.ridge, penalty=self.c1)


class TBSVM(TwinClassifier):
    """Twin bounded SVM: each plane has a ridge of its own (Shao, Zhang, Wang and Deng 2011).

    Parameters
    ----------
    c1, c2 : float
        The penalty on the other class's loss, in the first and in the second plane.
    c3, c4 : float
        The coefficient of ½‖v‖², in the first and in the second plane.
    """

    name = "tbsvm"
    mirror: ClassVar = {"c1": "c2", "c3": "c4"}
    space: ClassVar = PENALTIES | RIDGES

    c1: Positive = 1.0
    c2: Positive = 1.0
    c3: Positive = 0.1
    c4: Positive = 0.1
    rule: Rule = "kernel"

    def plane(self) -> Plane:
        return Plane("hinge", ridge=self.c3, penalty=self.c1)


class PinTSVM(TWSVM):
    """Twin SVM with the pinball loss (Tanveer, Sharma and Suganthan 2019).

    Parameters
    ----------
    tau : float
        The loss's slope beyond the margin, from 0 (the hinge) to 1.
    """

    name = "pintsvm"
    mirror: ClassVar = TWSVM.mirror | {"tau": "tau"}
    space: ClassVar = PENALTIES | {"tau": [0.1, 0.5, 1.0]}

    tau: Fraction = 0.1
    rule: Rule = "norm"

    def plane(self) -> Plane:
        return Plane("hinge", ridge=self.ridge, penalty=self.c1, pinball=self.tau)
