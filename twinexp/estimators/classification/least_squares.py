"""Twin classifiers with a squared loss."""

from typing import ClassVar

from twinexp.estimators.classification.hinge import PENALTIES, RIDGES, TBSVM, TWSVM
from twinexp.estimators.parameters import NonNegative, Positive, make_log_range
from twinexp.estimators.twin import Rule
from twinexp.problems.plane import Plane


class LSTSVM(TWSVM):
    """Least squares twin SVM (Kumar and Gopal 2009)."""

    name = "lstsvm"

    def plane(self) -> Plane:
        return Plane("squares", ridge=self.ridge, penalty=self.c1)


class RELSTSVM(TBSVM):
    """Robust energy-based least squares twin SVM (Tanveer, Khan and Ho 2016).

    Parameters
    ----------
    e1, e2 : float
        The energy, which is the margin, of the first and of the second plane.
    """

    name = "relstsvm"
    mirror: ClassVar = TBSVM.mirror | {"e1": "e2"}
    # Only the energies' ratio changes a prediction.
    space: ClassVar = PENALTIES | RIDGES | {"e1": make_log_range(-1, 1, steps=5)}

    e1: Positive = 1.0
    e2: Positive = 1.0
    rule: Rule = "raw"

    def plane(self) -> Plane:
        return Plane("squares", ridge=self.c3, penalty=self.c1, margin=self.e1)


class FLSTSVM(TBSVM):
    """Fisher-regularised least squares twin SVM (Zhang and Chen).

    Parameters
    ----------
    c1, c4 : float
        The weight of the within-class scatter, in the first and in the second plane.
    c2, c5 : float
        The penalty on the other class's loss, in the first and in the second plane.
    c3, c6 : float
        The coefficient of ½‖v‖², in the first and in the second plane.
    """

    name = "flstsvm"
    reconstruction = True
    mirror: ClassVar = {"c1": "c4", "c2": "c5", "c3": "c6"}
    space: ClassVar = {
        "c1": make_log_range(-4, 4, steps=3),
        "c2": PENALTIES["c1"],
        "c3": RIDGES["c3"],
        "c4": {"same_as": "c1"},
        "c5": PENALTIES["c2"],
        "c6": {"same_as": "c3"},
    }

    c1: NonNegative = 1.0
    c4: NonNegative = 1.0
    c5: Positive = 1.0
    c6: Positive = 0.1
    rule: Rule = "norm"

    def plane(self) -> Plane:
        return Plane("squares", ridge=self.c3, penalty=self.c2, own_scatter=self.c1)


class LSLMTSVM(TBSVM):
    """Least squares large margin twin SVM (Wu et al. 2018).

    Parameters
    ----------
    lambda1, lambda3 : float
        The weight of the margin variance, in the first and in the second plane.
    lambda2, lambda4 : float
        The weight of the margin mean, in the first and in the second plane.
    """

    name = "lslmtsvm"
    reconstruction = True
    mirror: ClassVar = TBSVM.mirror | {"lambda1": "lambda3", "lambda2": "lambda4"}
    space: ClassVar = PENALTIES | RIDGES | {"lambda2": make_log_range(-2, 2, steps=5)}

    lambda1: NonNegative = 1.0
    lambda2: NonNegative = 1.0
    lambda3: NonNegative = 1.0
    lambda4: NonNegative = 1.0
    rule: Rule = "raw"

    def plane(self) -> Plane:
        return Plane(
            "squares", ridge=self.c3, penalty=self.c1, other_scatter=self.lambda1, other_mean=self.lambda2
        )
