"""What the two engines have in common, and choosing one by name. Neither ever stands in for the other."""

from os import PathLike
from typing import Protocol

from preabridge.engines.algorithms import Algorithm
from preabridge.engines.builtin.engine import BuiltinEngine
from preabridge.engines.interface import Model, Problem, Stop
from preabridge.engines.prea.engine import PreaEngine
from preabridge.errors import unknown_name

ENGINES = ("builtin", "prea")


class Engine(Protocol):
    """Engines hold no Java object, so that they can be sent to a cluster's workers."""

    @property
    def name(self) -> str: ...

    def identity(self) -> dict[str, str]:
        """What a result records about the engine, beside its name."""

    def original(self) -> "Engine":
        """The original PREA that the user named, for what runs nowhere else. Raises EngineError if there is none."""

    def check(self, algorithm: Algorithm) -> list[str]:
        """Raise InputError if this engine cannot run the algorithm; otherwise give any cautions about it."""

    def fit(self, problem: Problem, algorithm: Algorithm, seed: int, stop: Stop = None) -> Model:
        """Draws from `java.util.Random(seed)`. Raises Undefined or EngineError."""


def open_engine(name: str, prea: str | PathLike[str] | None = None) -> Engine:
    """`prea` says where the original is; without it, PREA_HOME does."""
    if name == "builtin":
        return BuiltinEngine(prea)
    if name == "prea":
        return PreaEngine.find(prea)
    raise unknown_name("engine", name, ENGINES)
