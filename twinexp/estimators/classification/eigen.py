"""The twin classifier whose planes are generalised eigenvectors."""

from typing import ClassVar, Literal

from twinexp.estimators.parameters import Positive, make_log_range
from twinexp.estimators.twin import TwinClassifier
from twinexp.problems.plane import Plane


class GEPSVM(TwinClassifier):
    """Generalised eigenvalue proximal SVM (Mangasarian and Wild 2006).

    Parameters
    ----------
    delta : float
        The Tikhonov term in the numerator of the Rayleigh quotient.
    solver : {"auto"}
        The other solvers do not support an eigenvalue problem.
    """

    name = "gepsvm"
    mirror: ClassVar = {"delta": "delta"}
    space: ClassVar = {"delta": make_log_range(-14, 6)}

    delta: Positive = 0.01
    solver: Literal["auto"] = "auto"

    def plane(self) -> Plane:
        return Plane("ratio", ridge=self.delta)
