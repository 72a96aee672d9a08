"""A store of format 1, as format 2 would hold it. No number changes.

Format 2 adds the study's rules, which algorithms are mended, and each mechanism's revision (1 where none is named). It
knows a user's code by one digest. Format 1 named it by another, which docstrings moved, and kept ours in `own_code`.
It also holds its columns. Nothing here asks today's algorithms, mechanisms or attacks, so an old store outlives them.
"""

import json
import re
from collections.abc import Iterator, Mapping
from importlib.resources import files
from typing import Any

from preabridge.support.parameters import split_text

SHORT_DIGEST = 12  # as in a cell's key
PREAS_IN_FORMAT_1 = "const avg useravg itemavg random userbased itembased slopeone regsvd nmf pmf bpmf nlpmf npca rank"
PREAS_IN_FORMAT_1 += " sgllorma spllorma"


def is_format_1(facts: Mapping[str, Any]) -> bool:
    return "identity" in facts and "rules" not in facts["identity"]


def migrated(facts: Mapping[str, Any]) -> dict[str, Any]:
    """Any but the identity may have been lost to damage."""
    upgraded: dict[str, Any] = json.loads(redigested(json.dumps(facts), facts["identity"]))
    identity = upgraded["identity"]
    identity |= {"rules": "format-1", "revisions": {}}
    if identity.pop("own_code", None) is None and _names_own_code(upgraded):
        identity["unknown_code"] = True
    if "info" in upgraded:
        upgraded["info"]["mended"] = {label: _mended(what) for label, what in identity["algorithms"].items()}
    for row in upgraded.get("verification", ()):
        row["as_stored"] = True
    return upgraded


def redigested(text: str, identity: Mapping[str, Any]) -> str:
    """Such as a cell's key, given the identity in format 1."""
    for old, new in identity.get("own_code", {}).items():
        text = text.replace(old, new).replace(old[:SHORT_DIGEST], new[:SHORT_DIGEST])
    return text


def _names_own_code(facts: Mapping[str, Any]) -> bool:
    has_model = any(re.fullmatch("[0-9a-f]{64}", what) for what in facts["identity"]["algorithms"].values())
    return has_model or any("@" in point["cell"] for point in facts.get("points", ()))


def _mended(identity: str) -> bool | None:
    if identity.partition(":")[0] not in PREAS_IN_FORMAT_1.split():
        return None
    return split_text(identity)[1].get("mended") == "true"


def columns_before_stored(definition: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Those of a study whose store holds none, from what preabridge 0.1 could measure.

    The file has them by metric or attack, with {argument} for the rest of a label such as ndcg@10 or infer:gender.
    """
    known = json.loads(files(__package__).joinpath("format_1_columns.json").read_text(encoding="utf-8"))
    labels = ["every study", *definition.get("metrics", ()), *definition["attacks"]]
    for start, columns in known.items():
        for label in labels:
            if label == start or (start.endswith((":", "=", "@")) and label.startswith(start)):
                argument = json.dumps(label.removeprefix(start))[1:-1]
                yield from json.loads(json.dumps(columns).replace("{argument}", argument))
