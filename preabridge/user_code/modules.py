"""The user's modules that their code uses as it runs, such as one imported inside `fit`, and edits to them."""

import hashlib
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from preabridge.user_code.bytecode import imported_by, imports_by_name
from preabridge.user_code.identity import Description, OwnCode, is_own_file

UsedModules = dict[str, dict[str, str]]  # each one's file and digest, by its name


@dataclass(frozen=True)
class _Source:
    digest: str
    imports: frozenset[str] = frozenset()
    imports_by_name: bool = False


# Python keeps running a module as it was when imported, whatever happens to its file. A reload gives it a new spec.
_as_imported: dict[str, tuple[ModuleSpec, _Source]] = {}
_seen_importing: dict[str, set[str]] = {}  # by the digest of the code that was running
_finders = threading.Lock()


class _ImportRecorder:
    """A finder that finds nothing. It reads a module of the user's at the moment that Python does."""

    def __init__(self) -> None:
        self.sources: dict[str, _Source] = {}
        self.asked: set[str] = set()  # by the thread that made it
        self._thread = threading.get_ident()

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        if threading.get_ident() == self._thread:
            self.asked.add(name)
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and is_own_file(spec.origin):
            self.sources[name] = _read(spec.origin, spec.parent)


@contextmanager
def noting_modules(holder: object, used: UsedModules) -> Iterator[None]:
    """Adds the modules that a recommender, mechanism or attack uses in the block. One that fails may be mended."""
    if not (codes := OwnCode.within(holder)):
        yield
        return
    recorder = _ImportRecorder()
    with _finders:  # a new list, because another thread may be part-way through the old one
        sys.meta_path = [recorder, *sys.meta_path]
    try:
        yield
    finally:
        with _finders:
            sys.meta_path = [finder for finder in sys.meta_path if finder is not recorder]
        for name, source in recorder.sources.items():
            if spec := _loaded(name):
                _as_imported[name] = spec, source
        for code in codes:  # a later call finds them imported already
            _seen_importing.setdefault(code.digest, set()).update(recorder.asked)
    for code in codes:
        used |= _with_their_imports({*code.imports, *_seen_importing[code.digest]}, code.imports_by_name)


def edited(used: Mapping[str, Mapping[str, str]]) -> list[str]:
    """The files of those modules that would now do something else. One that is not on this machine is passed over."""
    files = []
    for name, then in used.items():
        loaded = _loaded(name)
        file = (loaded.origin if loaded else _findable(name)) or then["file"]
        now = [_read(file, None)] if Path(file).is_file() else []
        now += [_running(name, loaded)] if loaded else []
        if any(source.digest != then["digest"] for source in now):
            files.append(file)
    return files


def _with_their_imports(names: Iterable[str], by_name: bool) -> UsedModules:
    used: UsedModules = {}
    waiting = [*names, *(list(sys.modules) if by_name else ())]  # a computed name might be that of any
    for name in waiting:
        if name not in used and (spec := _loaded(name)):
            source = _running(name, spec)
            if source.imports_by_name and not by_name:
                return _with_their_imports((), by_name=True)
            used[name] = {"file": str(spec.origin), "digest": source.digest}
            waiting += source.imports
    return used


def _loaded(name: str) -> ModuleSpec | None:
    spec: ModuleSpec | None = getattr(sys.modules.get(name), "__dict__", {}).get("__spec__")
    is_own = spec and spec.has_location and name not in ("__main__", "__mp_main__") and is_own_file(str(spec.origin))
    return spec if is_own else None


def _running(name: str, spec: ModuleSpec) -> _Source:
    if name not in _as_imported or _as_imported[name][0] is not spec:
        _as_imported[name] = spec, _read(str(spec.origin), spec.parent)
    return _as_imported[name][1]


def _findable(name: str) -> str | None:
    """The file that importing it would run. Nothing is imported, not even its packages."""
    places, spec = None, None
    for part in name.split("."):
        if (spec := PathFinder.find_spec(part, places)) is None:
            return None
        places = list(spec.submodule_search_locations or ())
    return spec.origin if spec and spec.origin and is_own_file(spec.origin) else None


def _read(file: str, package: str | None) -> _Source:
    try:
        return _source_of(Path(file).read_bytes(), package)
    except OSError:  # as for a module inside a zip
        return _Source("")


@lru_cache(maxsize=256)
def _source_of(content: bytes, package: str | None) -> _Source:
    try:
        code = compile(content, "<module>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):  # a compiled extension, or an edit that is under way
        return _Source(hashlib.sha256(content).hexdigest())
    return _Source(Description(code).digest, frozenset(imported_by(code, package)), imports_by_name(code))
