"""Twin classifiers that find a direction along which each class is compact."""

from twinexp.estimators.classification.hinge import TBSVM
from twinexp.estimators.twin import Rule
from twinexp.problems.plane import Plane


class PTSVM(TBSVM):
    """Projection twin SVM (Chen et al. 2011), regularised as in Shao et al. 2013."""

    name = "ptsvm"

    rule: Rule = "raw"

    def plane(self) -> Plane:
        return Plane("hinge", ridge=self.c3, penalty=self.c1, centred=True)


class LSPTSVM(PTSVM):
    """Least squares projection twin SVM (Shao, Deng and Yang 2012)."""

    name = "lsptsvm"

    def plane(self) -> Plane:
        return Plane("squares", ridge=self.c3, penalty=self.c1, centred=True)
