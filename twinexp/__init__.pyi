# Type checkers read this file, and so does lazy_loader at run time. It accepts only relative imports.
from .errors import InputError as InputError
from .errors import SolverError as SolverError
from .estimators.classification.eigen import GEPSVM as GEPSVM
from .estimators.classification.fuzzy import HFTSVM as HFTSVM
from .estimators.classification.fuzzy import IFTSVM as IFTSVM
from .estimators.classification.fuzzy import OFTSVM as OFTSVM
from .estimators.classification.hinge import TBSVM as TBSVM
from .estimators.classification.hinge import TWSVM as TWSVM
from .estimators.classification.hinge import PinTSVM as PinTSVM
from .estimators.classification.least_squares import FLSTSVM as FLSTSVM
from .estimators.classification.least_squares import LSLMTSVM as LSLMTSVM
from .estimators.classification.least_squares import LSTSVM as LSTSVM
from .estimators.classification.least_squares import RELSTSVM as RELSTSVM
from .estimators.classification.projection import LSPTSVM as LSPTSVM
from .estimators.classification.projection import PTSVM as PTSVM
from .estimators.classification.weighted import WLTSVM as WLTSVM
from .estimators.svm.classifier import SVM as SVM
from .estimators.twin import TwinClassifier as TwinClassifier
from .optimizers.registry import optimizer as optimizer
from .problems.loss import Loss as Loss
from .problems.plane import Plane as Plane
from .runner.api import run as run

__version__: str
