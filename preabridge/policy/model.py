"""A fitted model and its JSON file. Every field is checked on reading."""

import json
import math
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from preabridge.errors import InputError, MissingFileError
from preabridge.policy.experience import Experience
from preabridge.policy.settings import Settings, checked_settings
from preabridge.policy.tree import ABOVE, AT_MOST, Categories, Feature, Node, Span, Tree
from preabridge.support.files import write_whole
from preabridge.tabular.spelling import folded

FORMAT, VERSION = "preabridge-policy", 3
LAST_WITH_EXTREMES = 2  # the last version whose ranges and thresholds are users' own values
MOST_BYTES = 2**30
MOST_USERS = 2**53

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Model:
    features: list[Feature]
    ignored: list[str]
    order: list[str]  # the most private policy first; empty if none was given
    settings: Settings
    trees: list[Tree]
    experience: Experience | None  # None if it was learnt from everybody
    holds_extremes: bool = False  # only if it was opened from such a version, as which it is then saved too


def write_model(model: Model, path: Path) -> None:
    stored = {
        "format": FORMAT,
        "version": LAST_WITH_EXTREMES if model.holds_extremes else VERSION,
        "features": [asdict(feature) for feature in model.features],
        "ignored": model.ignored,
        "order": model.order,
        "settings": asdict(model.settings),
        "experienced": asdict(model.experience) if model.experience else None,
        "trees": [
            {"attribute": tree.attribute, "policies": tree.policies, "nodes": list(map(_stored, tree.nodes))}
            for tree in model.trees
        ],
    }
    write_whole(path, f"{json.dumps(stored)}\n".encode())


def _stored(node: Node) -> dict[str, object]:
    if node.feature is None:
        return {"counts": node.counts}
    branches = list(node.branches.items())
    return {"counts": node.counts, "feature": node.feature, "threshold": node.threshold, "branches": branches}


class _DamageError(Exception):
    pass


def read_model(path: Path) -> Model:
    if not path.is_file():
        raise MissingFileError(f"There is no model file {path}. `preabridge policy fit` makes one.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is past a model's limit of {MOST_BYTES:,} bytes.")
    try:
        stored = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not a policy model: it is not whole JSON ({error}).") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{path} is not a policy model. `preabridge policy fit` makes one.")
    try:
        version = _field(stored, "version", int)
        if version > VERSION:
            raise InputError(
                f"{path} is a version {version} model, and this preabridge reads up to version {VERSION}. "
                "Upgrade preabridge."
            )
        _require(version >= 1, "its version is below 1")
        return _model(_from_version_1(stored) if version == 1 else stored)
    except _DamageError as error:
        raise InputError(f"{path} is a damaged model: {error}. Fit it again.") from None


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise _DamageError(problem)


def _field(record: dict[str, Any], key: str, kind: type[Kind]) -> Kind:
    value: Kind = record.get(key)  # type: ignore[assignment]
    _require(type(value) is kind, f"{key!r} is missing or of the wrong type")
    return value


def _list(record: dict[str, Any], key: str, kind: type[Kind]) -> list[Kind]:
    values = _field(record, key, list)
    _require(all(type(value) is kind for value in values), f"{key!r} holds something of the wrong type")
    return values


def _distinct(names: list[str], what: str) -> None:
    _require(0 < len(names) == len(set(names)), f"{what} are missing or repeated")


def _optional(record: dict[str, Any], key: str) -> dict[str, Any] | None:
    return None if record.get(key, "absent") is None else _field(record, key, dict)


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It was learnt from everybody, and did not record what it saw."""
    features = [record | {"seen": None} for record in _list(stored, "features", dict)]
    return stored | {"features": features, "experienced": None}


def _model(stored: dict[str, Any]) -> Model:
    features = [_feature(record) for record in _list(stored, "features", dict)]
    _distinct([feature.name for feature in features], "its features")
    trees = [_tree(record, features) for record in _list(stored, "trees", dict)]
    _distinct([tree.attribute for tree in trees], "its attributes")
    try:
        settings = checked_settings(**{key.name: stored["settings"][key.name] for key in fields(Settings)})
    except (KeyError, TypeError, OverflowError, InputError):
        raise _DamageError("its settings are not valid") from None
    ignored, order = _list(stored, "ignored", str), _list(stored, "order", str)
    experience = _experience(_optional(stored, "experienced"))
    return Model(features, ignored, order, settings, trees, experience, stored["version"] <= LAST_WITH_EXTREMES)


def _feature(record: dict[str, Any]) -> Feature:
    name, numeric, seen = _field(record, "name", str), _field(record, "numeric", bool), _optional(record, "seen")
    if seen is None:
        return Feature(name, numeric, None)
    if not numeric:
        return Feature(name, numeric, Categories(_list(seen, "values", str), _field(seen, "complete", bool)))
    span = Span(_field(seen, "least", float), _field(seen, "greatest", float))
    _require(-math.inf < span.least <= span.greatest < math.inf, "a feature's range is not valid")
    return Feature(name, numeric, span)


def _experience(record: dict[str, Any] | None) -> Experience | None:
    if record is None:
        return None
    experience = Experience(_list(record, "rules", str), _field(record, "users", int), _field(record, "out_of", int))
    _require(0 < experience.users <= experience.out_of, "its counts of experienced users are not valid")
    return experience


def _tree(record: dict[str, Any], features: list[Feature]) -> Tree:
    policies = _list(record, "policies", str)
    _distinct(policies, "a tree's policies")
    nodes = [_node(node, features, len(policies)) for node in _list(record, "nodes", dict)]
    links = [(child, parent) for parent, node in enumerate(nodes) for child in node.branches.values()]
    _require(
        [0, *sorted(child for child, _ in links)] == list(range(len(nodes)))
        and all(child > parent for child, parent in links),
        "its branches do not form a tree",
    )
    for node in nodes:
        below = zip(node.counts, *(nodes[child].counts for child in node.branches.values()), strict=True)
        _require(all(sum(parts) <= whole for whole, *parts in below), "branches hold more users than their node")
    return Tree(_field(record, "attribute", str), policies, nodes)


def _node(record: dict[str, Any], features: list[Feature], policies: int) -> Node:
    counts = _list(record, "counts", int)
    _require(
        len(counts) == policies and min(counts) >= 0 and 0 < sum(counts) < MOST_USERS,
        "a node's counts are not valid",
    )
    if record.keys() == {"counts"}:
        return Node(counts)
    feature, threshold = _field(record, "feature", int), record.get("threshold")
    _require(0 <= feature < len(features), "a node tests a feature that does not exist")
    pairs = _list(record, "branches", list)
    _require(
        all(len(pair) == 2 and isinstance(pair[0], str | None) and type(pair[1]) is int for pair in pairs),
        "a branch is not a value and a node's number",
    )
    branches: dict[str | None, int] = {pair[0]: pair[1] for pair in pairs}
    values = [value for value in branches if value is not None]
    _require(len(branches) == len(pairs), "a node's branches are repeated")
    _distinct([folded(value) for value in values], "a node's branches")
    if features[feature].numeric:
        finite = type(threshold) is float and math.isfinite(threshold)
        _require(finite and set(values) == {AT_MOST, ABOVE}, "a threshold is not valid")
    else:
        _require(threshold is None, "a categorical feature has a threshold")
    return Node(counts, feature, threshold, branches)
