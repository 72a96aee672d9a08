"""Study files: TOML whose keys are `Study`'s arguments."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from preabridge.errors import InputError, MissingFileError, unknown_name, whole_number
from preabridge.support.parameters import as_list

FORMAT_VERSION = 1
PATH_KEYS = ("categories", "test", "split_file", "user_attributes", "prea", "classpath")


def study_arguments(path: Path | None, overrides: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """The file's keys, if there is a file. An override replaces its key in the file's sweeps too."""
    arguments = {} if path is None else _read(path, known)
    if "sweeps" in arguments:
        arguments["sweeps"] = [
            _without(sweep, overrides) if isinstance(sweep, dict) else sweep for sweep in as_list(arguments["sweeps"])
        ]
    arguments = _without(arguments, overrides)
    vary = arguments.get("vary")
    arguments |= overrides
    if isinstance(vary, dict) and isinstance(arguments["vary"], Mapping):
        arguments["vary"] = vary | dict(arguments["vary"])
    if "data" not in arguments:
        raise InputError("A study needs data. Give --data SOURCE (try --data demo), or a study file with a data key.")
    return arguments


def _without(table: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Each key of `vary` counts as a key of its own."""
    varied = overrides.get("vary")
    replaced = {*overrides, *(varied if isinstance(varied, Mapping) else ())} - {"vary"}
    kept = {key: value for key, value in table.items() if key not in replaced}
    if isinstance(kept.get("vary"), dict):
        kept["vary"] = _without(kept["vary"], overrides)
    return kept


def _read(path: Path, known: Collection[str]) -> dict[str, Any]:
    if not path.is_file():
        raise MissingFileError(f"There is no study file {path}. To name data, use --data.")
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a study file, which is TOML in UTF-8: {error}.") from error
    if (version := whole_number("format", keys.pop("format", 1), 1)) > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, from a later preabridge. Upgrade to run it.")
    for key, value in keys.items():
        if key not in known:
            raise unknown_name(f"key in {path}", key, known)
        if key in ("data", *PATH_KEYS):
            if not isinstance(value, str):
                raise InputError(f"In {path}, {key} must be text in quotes, not {value!r}.")
            # Paths are relative to the file, so that it runs from anywhere. Data may also be a name.
            beside = path.parent / Path(value).expanduser()
            if key != "data" or beside.exists() or Path(value).suffix or len(Path(value).parts) > 1:
                keys[key] = beside
    return keys
