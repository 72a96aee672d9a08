"""The two engines, and choosing one by name. Neither ever stands in for the other.

They hold no Java object, so that they can be sent to a cluster's workers.
"""

from dataclasses import dataclass, field
from importlib.util import find_spec
from os import PathLike

from preabridge.engines.algorithms.base import Algorithm
from preabridge.engines.prea.engine import PreaEngine
from preabridge.errors import InputError, unknown_name

ENGINES = ("builtin", "prea")


@dataclass(frozen=True)
class BuiltinEngine:
    """Each algorithm's own `fit`."""

    prea: str | PathLike[str] | None = field(default=None, compare=False)  # where the original is, if not at PREA_HOME
    name = "builtin"

    def identity(self) -> dict[str, str]:
        """Nothing to add to its name: this engine's version is the package's."""
        return {}

    def original(self) -> PreaEngine:
        """For what runs nowhere else. Raises EngineError if there is none."""
        return PreaEngine.find(self.prea)

    def check(self, algorithm: Algorithm) -> list[str]:
        """Raise InputError if the algorithm cannot run; otherwise give any cautions about it."""
        if reason := algorithm.refusal():
            raise InputError(f"The built-in engine cannot run {algorithm.label}: {reason}.")
        if (library := algorithm.needs) and find_spec(library) is None:
            raise InputError(
                f"{algorithm.name} needs the library {library}. Install it with: pip install {library} "
                f'(or, in a clone of preabridge, pip install ".[{library}]").'
            )
        return list(filter(None, [algorithm.caution()]))


Engine = BuiltinEngine | PreaEngine


def open_engine(name: str, prea: str | PathLike[str] | None = None) -> Engine:
    """`prea` says where the original is; without it, PREA_HOME does."""
    if name == "builtin":
        return BuiltinEngine(prea)
    if name == "prea":
        return PreaEngine.find(prea)
    raise unknown_name("engine", name, ENGINES)
