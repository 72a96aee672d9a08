from . import policy as policy
from .api import Study as Study
from .api import benchmark as benchmark
from .api import reproduce as reproduce
from .api import write_report as write_report
from .data.dataset import Dataset as Dataset
from .data.dataset import Split as Split
from .data.download import fetch as fetch
from .data.export import export as export
from .data.load import load as load
from .diagnosis import doctor as doctor
from .errors import EngineError as EngineError
from .errors import InputError as InputError
from .errors import PreabridgeError as PreabridgeError
from .errors import VerificationError as VerificationError
from .evaluation.compare import compare as compare
from .evaluation.compare import evaluate as evaluate
from .evaluation.prea_table import prea_table as prea_table
from .evaluation.tables import format_comparison as format_comparison
from .evaluation.tuning import tune as tune
from .models.fitted import FittedModel as FittedModel
from .models.fitting import fit as fit
from .models.fitting import load_model as load_model
from .models.java import JavaModel as JavaModel
from .privacy.perturb import perturb as perturb
from .results.results import Results as Results

__version__: str
