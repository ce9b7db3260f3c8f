from . import datasets as datasets
from . import estimators as estimators
from . import features as features
from . import io as io
from . import kernels as kernels
from . import metrics as metrics
from . import model_selection as model_selection
from . import persistence as persistence
from . import plotting as plotting
from . import qp as qp
from . import streaming as streaming
from . import structures as structures
from . import theory as theory
from ._runtime.errors import InputError as InputError
from .estimators import GraphLabeler as GraphLabeler
from .estimators import SequenceLabeler as SequenceLabeler
from .estimators import SignalLabeler as SignalLabeler
from .model.bout_rules import BoutRules as BoutRules
from .persistence import load as load
from .persistence import save as save
from .project.project import Project as Project

__version__: str
