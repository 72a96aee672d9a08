"""Measure what hiding users' tastes costs a recommender, on PREA's algorithms.

What this module exports is the public API; the rest is private. Importing it starts no JVM.
"""

import importlib
from typing import TYPE_CHECKING, Any

from preabridge.errors import EngineError, InputError, PreabridgeError, VerificationError

if TYPE_CHECKING:
    from preabridge import policy
    from preabridge.api import Study, reproduce, write_report
    from preabridge.data.dataset import Dataset, Split
    from preabridge.data.download import fetch
    from preabridge.data.export import export
    from preabridge.data.load import load
    from preabridge.diagnosis import doctor
    from preabridge.evaluation.compare import compare, evaluate
    from preabridge.evaluation.prea_table import prea_table
    from preabridge.evaluation.tables import format_comparison
    from preabridge.privacy.perturb import perturb
    from preabridge.study.results import Results

__version__ = "0.1.0"
__all__ = [
    "Dataset",
    "EngineError",
    "InputError",
    "PreabridgeError",
    "Results",
    "Split",
    "Study",
    "VerificationError",
    "compare",
    "doctor",
    "evaluate",
    "export",
    "fetch",
    "format_comparison",
    "load",
    "perturb",
    "policy",
    "prea_table",
    "reproduce",
    "write_report",
]

# Each name is imported on first use, so that a command loads only what it needs.
_HOMES = {
    "api": ("Study", "reproduce", "write_report"),
    "data.dataset": ("Dataset", "Split"),
    "data.download": ("fetch",),
    "data.export": ("export",),
    "data.load": ("load",),
    "diagnosis": ("doctor",),
    "evaluation.prea_table": ("prea_table",),
    "privacy.perturb": ("perturb",),
    "evaluation.compare": ("compare", "evaluate"),
    "study.results": ("Results",),
    "evaluation.tables": ("format_comparison",),
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "policy":
            return importlib.import_module("preabridge.policy")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"preabridge.{home}"), name)
        raise AttributeError(f"module 'preabridge' has no attribute {name!r}")
