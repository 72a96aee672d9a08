"""Choosing an engine by name. Neither ever stands in for the other."""

from os import PathLike

from preabridge.engines.builtin import BuiltinEngine
from preabridge.engines.interface import Engine
from preabridge.errors import unknown_name

ENGINES = ("builtin", "prea")


def open_engine(name: str, prea: str | PathLike[str] | None = None) -> Engine:
    """`prea` says where the original is; without it, PREA_HOME does."""
    if name == "builtin":
        return BuiltinEngine()
    if name == "prea":
        from preabridge.engines.prea.engine import PreaEngine

        return PreaEngine.find(prea)
    raise unknown_name("engine", name, ENGINES)
