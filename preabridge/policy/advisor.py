"""Fitting, storing and using a tree for each profile attribute."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from preabridge.errors import whole_number
from preabridge.policy.coding import BLANK
from preabridge.policy.collection import collect
from preabridge.policy.grow import grow
from preabridge.policy.model import Model, read_model, write_model
from preabridge.policy.newcomers import many_users, one_user
from preabridge.policy.settings import PURITY, checked_settings
from preabridge.policy.text import Names, find_names
from preabridge.policy.tree import Feature, Tree, User
from preabridge.policy.words import Suggestion, fallbacks, outline, suggestion, summary
from preabridge.tabular.table import TableSource


class Advisor:
    """A decision tree for each profile attribute. `fit` and `load` make one."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __repr__(self) -> str:
        return f"Advisor(attributes={self.attributes}, features={self.features})"

    def __str__(self) -> str:
        return "\n".join(summary(self._model))

    @property
    def attributes(self) -> list[str]:
        return [tree.attribute for tree in self._model.trees]

    @property
    def features(self) -> list[str]:
        return [feature.name for feature in self._model.features]

    def suggest(
        self, users: "Mapping[Any, Any] | pd.Series[Any] | TableSource", *, encoding: str | None = None
    ) -> pd.DataFrame:
        """A row for each attribute: `attribute`, `policy`, `share`, `users`, `rule` and `note`.

        `users` is one user's features by name, or a table. A table gives such rows for each of its users,
        led by `row` (the file's line, or the DataFrame's index) and by the columns that are not features.
        """
        if isinstance(users, Mapping | pd.Series):
            return self._suggestions([one_user(dict(users), self._model)])
        values, others = many_users(users, self._model, encoding)
        who = others.rename(columns={name: f"given_{name}" for name in ("row", *Suggestion._fields)})
        who.insert(0, "row", others.index.to_flat_index())
        repeated = who.iloc[np.arange(len(who)).repeat(len(self._model.trees))].reset_index(drop=True)
        return pd.concat([repeated, self._suggestions(values)], axis=1)

    def show(self, attributes: Names = None, *, depth: int | None = None) -> str:
        """The trees as text, down to `depth` conditions."""
        trees, depth = self._chosen(attributes), _checked_depth(depth)
        return "\n\n".join("\n".join(outline(self._model, tree, depth)) for tree in trees)

    def draw(self, path: str | os.PathLike[str], attributes: Names = None, *, depth: int | None = None) -> None:
        """Draw the trees into a .png or .svg file. Branches that would not be legible are summed up."""
        from preabridge.policy.drawing import draw

        draw(self._model, self._chosen(attributes), Path(path).expanduser(), _checked_depth(depth))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, whole or not at all."""
        write_model(self._model, Path(path).expanduser())

    def _chosen(self, attributes: Names) -> list[Tree]:
        trees = {tree.attribute: tree for tree in self._model.trees}
        return [trees[name] for name in find_names("attribute", attributes, list(trees)) or trees]

    def _suggestions(self, users: Sequence[User]) -> pd.DataFrame:
        worded: dict[object, Suggestion] = {}  # most users share a route with many others
        rows = []
        for user in users:
            for tree in self._model.trees:
                route = tree.route(user)
                unplaced = fallbacks(tree, route, user)
                if (key := (tree.attribute, route, unplaced)) not in worded:
                    worded[key] = suggestion(self._model, tree, route, unplaced)
                rows.append(worded[key])
        return pd.DataFrame(rows)


def _checked_depth(depth: int | None) -> int | None:
    return None if depth is None else whole_number("The depth", depth, 1)


def fit(
    table: TableSource,
    policies: Names = None,
    *,
    ignore: Names = None,
    categorical: Names = None,
    order: Names = None,
    criterion: str = "gain-ratio",
    prune: bool = True,
    min_branch: int | None = None,
    purity: float = PURITY,
    max_depth: int | None = None,
    encoding: str | None = None,
) -> Advisor:
    """Learn each of the `policies` columns from the table's other columns, but for those to `ignore`.

    `table` has a row for each user: a CSV or ARFF file, a DataFrame, or "demo" for the synthetic example.
    `categorical` names columns whose numbers are only labels. `order` lists the policies, the most private
    first, to settle ties. `criterion="gain", prune=False` is ID3.
    """
    settings = checked_settings(criterion, prune, min_branch, purity, max_depth)
    users = collect(table, policies, ignore, categorical, order, encoding)
    trees = [
        grow(users.features, target, np.flatnonzero(target.codes != BLANK), settings) for target in users.attributes
    ]
    features = [Feature(column.name, column.numeric) for column in users.features]
    return Advisor(Model(features, users.ignored, users.order, settings, trees))


def load(path: str | os.PathLike[str]) -> Advisor:
    """Open a model that `Advisor.save` or `preabridge policy fit` wrote."""
    return Advisor(read_model(Path(path).expanduser()))
