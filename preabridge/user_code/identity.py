"""A user's model or mechanism, as a digest that guards a resumed study, and as bytes for a cluster's workers.

A pickle is no digest: it names classes without their code, and orders sets differently in each process.
"""

import copyreg
import hashlib
import pickle
import random
import site
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from preabridge.user_code.bytecode import imported_by, imports_by_name, instructions_of, names_in, passed_whole

PLAIN = (type(None), bool, int, float, complex, str, bytes)
# Unseeded, these differ in every process, so their state is no setting.
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
IGNORED_GLOBALS = frozenset({"__file__", "__name__", "__doc__"})
PACKAGE = Path(__file__).resolve().parents[1]

_pickle_registry = threading.Lock()


class Description:
    """Walks an object's settings and the user's code that they reach, without its docstrings and layout.

    Of libraries it takes only names. The digest is in the keys of stored cells, so what goes into it can never change.
    """

    def __init__(self, described: object) -> None:
        self.own_modules: set[str] = set()
        self.imports: set[str] = set()  # the modules that it cannot see into
        self.imports_by_name = False
        self._package = str(getattr(described, "__module__", "")).partition(".")[0]
        self._open: set[int] = set()
        self._code_seen: dict[int, tuple[object, bytes]] = {}
        self.digest = self._digest(described).hex()

    def _digest(self, value: object) -> bytes:
        if type(value) in PLAIN:
            return hashlib.sha256(repr(value).encode()).digest()
        if id(value) in self._open:
            return b"cycle"
        if id(value) in self._code_seen:
            return self._code_seen[id(value)][1]
        self._open.add(id(value))
        digest = hashlib.sha256(type(value).__qualname__.encode())
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            digest.update(f"{value.dtype}{value.shape}".encode() + value.tobytes())
        elif type(value) in (set, frozenset):
            digest.update(b"".join(sorted(map(self._digest, self._parts(value)))))
        elif type(value) is dict:
            digest.update(b"".join(sorted(map(self._digest, value.items()))))
        else:
            digest.update(b"".join(map(self._digest, self._parts(value))))
        self._open.remove(id(value))
        if isinstance(value, type | FunctionType):
            self._code_seen[id(value)] = (value, digest.digest())
        return digest.digest()

    def _parts(self, value: Any) -> Iterable[object]:
        if type(value) in (list, tuple, set, frozenset):
            return list(value)
        if isinstance(value, ModuleType):
            self.imports.add(value.__name__)
            return [value.__name__]
        if isinstance(value, CodeType):
            return instructions_of(value)
        if isinstance(value, type | FunctionType):
            if not self._is_own(value.__module__):
                return [value.__module__, value.__qualname__]
            return _class_parts(value) if isinstance(value, type) else self._function_parts(value)
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, GENERATORS):
            return []
        if hasattr(type(value), "__get__") and hasattr(value, "__wrapped__"):
            return [value.__wrapped__]  # static and class methods, cached and compiled functions
        return _state(value)

    def _function_parts(self, function: FunctionType) -> Iterator[object]:
        self.imports.update(imported_by(function.__code__, function.__globals__.get("__package__")))
        self.imports_by_name |= imports_by_name(function.__code__)
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        for cell in function.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # a variable that has no value yet
                yield None
        names = sorted(names_in(function.__code__) - IGNORED_GLOBALS)
        for name in filter(function.__globals__.__contains__, names):
            used = function.__globals__[name]
            # A module whose members are only ever named is followed member by member, so the rest of it may change.
            by_member = isinstance(used, ModuleType) and name not in passed_whole(function.__code__)
            yield used.__name__ if by_member else used
            if isinstance(used, ModuleType) and self._is_own(used.__name__):
                yield [vars(used)[inner] for inner in names if inner in vars(used)]

    def _is_own(self, module: str | None) -> bool:
        if module is None or module.partition(".")[0] == "preabridge":
            return False
        if _is_library(module):
            return module.partition(".")[0] == self._package and self._package not in sys.stdlib_module_names
        self.own_modules.add(module)
        return True


def _class_parts(kind: type) -> list[object]:
    members = {
        name: member
        for name, member in vars(kind).items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    }
    return [kind.__qualname__, kind.__bases__, members]


def _state(value: Any) -> list[object]:
    """What copying the object would carry over; for one that cannot be copied, such as a lock, its type."""
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        return [type(value)]
    if isinstance(reduced, str):
        return [reduced]
    return [type(value), *(list(part) if isinstance(part, Iterator) else part for part in reduced)]


@cache
def _is_library(module: str) -> bool:
    if module == "__main__" or module not in sys.modules:
        return False
    file = getattr(sys.modules[module], "__file__", None)
    return file is None or _is_installed(Path(file).resolve())


def _is_installed(file: Path) -> bool:
    homes = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    return any(file.is_relative_to(Path(home).resolve()) for home in homes)


@cache
def is_own_file(file: str) -> bool:
    """Whether it is the user's, and not part of Python, of a library or of this package."""
    if not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts):
        return False
    path = Path(file).resolve()
    return not (_is_installed(path) or path.is_relative_to(PACKAGE))


class OwnCode:
    """A user's object with its digest. It travels with the code of their modules, which a worker cannot import."""

    def __init__(self, value: Any) -> None:
        found = Description(value)
        self.value, self.digest, self._modules = value, found.digest, found.own_modules
        self.imports, self.imports_by_name = found.imports, found.imports_by_name

    @staticmethod
    def within(*holders: object) -> list["OwnCode"]:
        """That of these recommenders, mechanisms and attacks. Ours have none."""
        members = (member for holder in holders for member in getattr(holder, "__dict__", {}).values())
        return [member for member in members if isinstance(member, OwnCode)]

    def __getstate__(self) -> dict[str, Any]:
        with _pickle_registry, ExitStack() as registered:
            for name in (self._modules & set(sys.modules)) - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            return vars(self) | {"value": cloudpickle.dumps(self.value)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, value=pickle.loads(state["value"]))
