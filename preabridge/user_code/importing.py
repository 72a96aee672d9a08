"""Importing what "module:name" or "path/to/file.py:name" stands for."""

import hashlib
import importlib
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType, TracebackType

from preabridge.errors import InputError, MissingFileError, PreabridgeError, unknown_name
from preabridge.support.paths import expanded

PACKAGE = Path(__file__).parents[1]


@dataclass
class blamed_on:
    """Report whatever the user's code raises as `kind`, with the line of theirs that it came from.

    It is a class because `contextmanager` would let their StopIteration through unchanged.
    """

    what: str
    kind: type[PreabridgeError]

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None or isinstance(error, KeyboardInterrupt):
            return
        frames = [
            frame
            for frame in traceback.extract_tb(trace)
            if PACKAGE not in Path(frame.filename).parents
            and not any(part in frame.filename for part in ("importlib", "contextlib"))
        ]
        # The first such frame is the user's; later ones in other files are the libraries that it called.
        own = [frame for frame in frames if frame.filename == frames[0].filename]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        raise self.kind(f"{self.what}{place}: {type(error).__name__}: {error}".removesuffix(": ")) from error


def import_named(text: str, kind: str, fits: Callable[[object], bool], advice: str = "") -> object:
    """`kind` and `fits` say what is looked for, and `advice` is added if there is no such module."""
    if text.endswith(".py"):
        raise InputError(f"Name the {kind} in that file too, as in {text}:My{kind.title()}.")
    where, _, attribute = text.rpartition(":")
    found: object = _run_file(expanded(where)) if where.endswith(".py") else _import(where, advice)
    for name in attribute.split("."):
        if not hasattr(found, name):
            if fitting := [key for key in dir(found) if fits(getattr(found, key, None))]:
                raise unknown_name(f"{kind} in {where}", name, fitting)
            raise InputError(f"{where} has no {attribute!r}, nor any other {kind}.")
        found = getattr(found, name)
    return found


def _import(name: str, advice: str) -> ModuleType:
    local = Path(f"{name}.py").resolve()
    if local.is_file() and name in sys.modules:
        loaded = getattr(sys.modules[name], "__file__", None)
        if loaded is None or Path(loaded).resolve() != local:
            return _run_file(local)  # it shares its name with another module, such as `random`
    with _searching(Path.cwd()), blamed_on(f"Module {name} could not be imported", InputError):
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
    raise InputError(f"No module called {name!r} is installed or in the working directory.{advice}")


def _run_file(given: Path) -> ModuleType:
    if not given.is_file():
        raise MissingFileError(f"The file {given} does not exist.")
    path = given.resolve()
    module = ModuleType(f"user_code_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pickle look a class's module up by name
    with _searching(path.parent), blamed_on(f"{given} could not be imported", InputError):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


@contextmanager
def _searching(folder: Path) -> Iterator[None]:
    """Look in `folder` first while importing. Afterwards it comes last, for imports made inside `fit`."""
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
