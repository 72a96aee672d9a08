"""New users' features, from a mapping or a table, matched to a model's."""

import difflib
import warnings
from collections.abc import Iterable, Mapping

import pandas as pd

from preabridge.errors import InputError, unknown_name
from preabridge.policy.coding import NO_NUMBER, CodedColumn, numbers_and_words, plain_number, refuse_words
from preabridge.policy.model import Model
from preabridge.policy.tables import users_table
from preabridge.policy.text import find_name
from preabridge.policy.tree import User, Value
from preabridge.support.terminal import printable
from preabridge.tabular.columns import as_text, first_few, shown
from preabridge.tabular.spelling import folded
from preabridge.tabular.table import TableSource


def _match(names: Iterable[object], model: Model) -> tuple[dict[str, object], list[object]]:
    """The name under which each feature is given, and the names that are no feature."""
    features = [feature.name for feature in model.features]
    given: dict[str, object] = {}
    others = []
    for name in names:
        if (feature := find_name(name, features)) is None:
            others.append(name)
        elif given.setdefault(feature, name) != name:
            raise InputError(f"The feature {shown(feature)} is given twice.")
    return given, others


def one_user(user: Mapping[object, object], model: Model) -> User:
    given, others = _match(user, model)
    for name in others:
        if not find_name(name, model.ignored):
            raise unknown_name("feature", name, (printable(feature.name) for feature in model.features))
    values: list[Value] = []
    for feature in model.features:
        text = as_text(user[given[feature.name]]) if feature.name in given else ""
        if text in ("", "?") or (feature.numeric and text in NO_NUMBER):
            values.append(None)
        else:
            values.append(plain_number(feature.name, text) if feature.numeric else folded(text))
    return tuple(values)


def many_users(source: TableSource, model: Model, encoding: str | None) -> tuple[list[User], pd.DataFrame]:
    """The users, and the columns that say who each is."""
    table = users_table(source, encoding)
    where = table.attrs["source"]
    given, rest = _match(table.columns, model)
    lacking = [feature.name for feature in model.features if feature.name not in given]
    others = [str(name) for name in rest if not find_name(name, [tree.attribute for tree in model.trees])]
    unknown = [name for name in others if not find_name(name, model.ignored)]
    for name in unknown:
        if difflib.get_close_matches(folded(name), map(folded, lacking), cutoff=0.65):
            raise unknown_name("feature", name, map(printable, lacking))
    if not given:
        raise InputError(f"{where} has none of the model's features in its header: {first_few(lacking, 30)}.")
    if unknown:
        warnings.warn(f"Not features of the model, so only copied: {first_few(unknown)}.", stacklevel=3)
    if lacking:
        warnings.warn(f"{where} lacks {first_few(lacking)}, taken as missing for every user.", stacklevel=3)

    columns: list[list[Value]] = []
    for feature in model.features:
        if feature.name not in given:
            columns.append([None] * len(table))
            continue
        cells = table[str(given[feature.name])]
        if feature.numeric:
            cells, words = numbers_and_words(cells)
            refuse_words(words)
        columns.append(CodedColumn.of(cells, feature.numeric).by_user())
    return list(zip(*columns, strict=True)), table[others]
