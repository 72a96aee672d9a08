"""Fitting, storing and using a tree for each profile attribute."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from preabridge.errors import InputError, whole_number
from preabridge.policy.coding import BLANK
from preabridge.policy.experience import Experience, Experienced
from preabridge.policy.grow import grow
from preabridge.policy.model import Model, read_model, write_model
from preabridge.policy.newcomers import many_users, one_user
from preabridge.policy.seen import feature_of, out_of_range_notes
from preabridge.policy.settings import PURITY, checked_settings, is_cautious
from preabridge.policy.text import Names, find_names
from preabridge.policy.training import training_set
from preabridge.policy.tree import Tree, User
from preabridge.policy.words import Suggestion, outline, suggestion, summary, unmatched_values, with_range_notes
from preabridge.support.paths import expanded
from preabridge.tabular.columns import shown
from preabridge.tabular.table import TableSource


class Advisor:
    """A decision tree for each profile attribute, which suggests policies to new users.

    Make one with `fit` or `load`. Printing it shows how the columns were read, and a line for each tree.

    Args:
        model: The fitted trees, in a private form that `fit` and `load` supply.

    Example:
        >>> import preabridge as pb
        >>> print(pb.policy.fit("demo", "phone"))
        Numeric features: age
        Categorical features: gender, education, married, region
        Ignored: photos, birthday
        Policies, the most private first: only me, friends, public
        phone: 3 rules; overall only me (68% of 1,899 users)
    """

    def __init__(self, model: Model) -> None:
        self._model = model

    def __repr__(self) -> str:
        return f"Advisor(attributes={self.attributes}, features={self.features})"

    def __str__(self) -> str:
        return "\n".join(summary(self._model))

    @property
    def attributes(self) -> list[str]:
        """The profile attributes that have a tree.

        Returns:
            The names of the policy columns, in the order in which they were given to `fit`.

        Example:
            >>> import preabridge as pb
            >>> pb.policy.fit("demo").attributes
            ['photos', 'birthday', 'phone']
        """
        return [tree.attribute for tree in self._model.trees]

    @property
    def features(self) -> list[str]:
        """The demographics that a new user may give.

        Returns:
            The names of the columns that the trees were free to test, in the table's order.

        Example:
            >>> import preabridge as pb
            >>> pb.policy.fit("demo").features
            ['age', 'gender', 'education', 'married', 'region']
        """
        return [feature.name for feature in self._model.features]

    @property
    def experienced(self) -> Experience | None:
        """Which users the trees were learnt from.

        Returns:
            None if that was everybody. Otherwise a record of the `rules`, which are none for a mask, the number
            of `users` who were chosen, and the number that they were chosen `out_of`.

        Example:
            >>> import preabridge as pb
            >>> pb.policy.fit("demo", experienced="age>=18").experienced.rules
            ['age >= 18']
        """
        return self._model.experience

    def suggest(
        self,
        users: "Mapping[Any, Any] | pd.Series[Any] | TableSource",
        *,
        cautious: bool | None = None,
        encoding: str | None = None,
    ) -> pd.DataFrame:
        """Suggest a policy for each attribute, to one new user or to a table of them.

        A feature may be left out. Where a tree has no branch for a value, it blends its branches by their
        numbers of users, and the note says so. A value outside what the model saw gets a note too.

        Args:
            users: One user's features by name, as a dict or a Series. Or a table with a row for each user: the
                path of a CSV or ARFF file, a DataFrame, or "demo" for the synthetic example.
            cautious: Suggest the similar users' median policy where it is more private than their commonest.
                None does so if the model was fitted with an `order`, and False gives the commonest.
            encoding: The file's encoding, if it is not UTF-8.

        Returns:
            A row for each attribute, with its `attribute`, the suggested `policy`, the `share` of similar users
            who chose that, the number of those `users`, the `rule` that they meet, and a `note` on any blend,
            tie, caution or odd value. A table gives such rows for each of its users. They are led by `row`, which
            is the file's line or the DataFrame's index, and by the columns that are neither features nor attributes.

        Raises:
            InputError: A feature is misspelt or given twice, a numeric one is not a number, the table cannot
                be read or has none of the features, or `cautious` is asked of a model with no order.

        Example:
            >>> import preabridge as pb
            >>> advisor = pb.policy.fit("demo", "photos")
            >>> advice = advisor.suggest({"age": 27, "gender": "F", "married": "no"}).iloc[0]
            >>> advice["policy"], advice["rule"]
            ('friends', 'married = no and age <= 30 and gender = F')
        """
        cautious = is_cautious(cautious, self._model.order)
        if isinstance(users, Mapping | pd.Series):
            return self._suggestions([one_user(dict(users), self._model)], cautious)
        values, others = many_users(users, self._model, encoding)
        who = others.rename(columns={name: f"given_{name}" for name in ("row", *Suggestion._fields)})
        who.insert(0, "row", others.index.to_flat_index())
        repeated = who.iloc[np.arange(len(who)).repeat(len(self._model.trees))].reset_index(drop=True)
        return pd.concat([repeated, self._suggestions(values, cautious)], axis=1)

    def show(self, attributes: Names = None, *, depth: int | None = None) -> str:
        """Give the trees as indented text.

        Args:
            attributes: The trees to show, as a name or a list of names. None shows them all.
            depth: The most conditions to follow from the root. What lies deeper is summed up. None shows it all.

        Returns:
            For each tree a headline, and then a line for each branch.

        Raises:
            InputError: An attribute is unknown, or `depth` is not a whole number of 1 or more.

        Example:
            >>> import preabridge as pb
            >>> print(pb.policy.fit("demo").show("phone"))
            phone: 3 rules; overall only me (68% of 1,899 users)
            gender = F: only me (90% of 886 users)
            gender = M
            |   married = no: friends (90% of 450 users)
            |   married = yes: only me (91% of 424 users)
        """
        trees, depth = self._chosen(attributes), _checked_depth(depth)
        return "\n\n".join("\n".join(outline(self._model, tree, depth)) for tree in trees)

    def draw(self, path: str | os.PathLike[str], attributes: Names = None, *, depth: int | None = None) -> None:
        """Draw the trees into a file. Dashed boxes sum up the branches that would not be legible.

        Args:
            path: The file to write, whose name ends in .png or .svg. Its folder is made if need be.
            attributes: Up to 12 trees to draw, as a name or a list of names. None draws them all.
            depth: The most conditions to follow from the root, from 1 to 12. None means 6.

        Raises:
            InputError: `path` has another ending or is a folder, an attribute is unknown, there are more than
                12 trees, or `depth` is out of range.

        Example:
            >>> import preabridge as pb
            >>> pb.policy.fit("demo").draw("photos.svg", "photos", depth=2)
        """
        from preabridge.policy.drawing import draw

        draw(self._model, self._chosen(attributes), expanded(path), _checked_depth(depth))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, whole or not at all, for `load` to open.

        The file holds no user's row, no rule about fewer users than `min_branch`, and nobody's extreme
        value. A model that was opened from a file of version 1 or 2 still holds what that file did.

        Args:
            path: The file to write or replace. Its folder is made if need be.

        Raises:
            InputError: `path` is a folder.

        Example:
            >>> import preabridge as pb
            >>> pb.policy.fit("demo", min_branch=20).save("advisor.json")
        """
        write_model(self._model, expanded(path))

    def _chosen(self, attributes: Names) -> list[Tree]:
        trees = {tree.attribute: tree for tree in self._model.trees}
        return [trees[name] for name in find_names("attribute", attributes, list(trees)) or trees]

    def _suggestions(self, users: Sequence[User], cautious: bool) -> pd.DataFrame:
        worded: dict[object, Suggestion] = {}  # most users share a route with many others
        rows = []
        for user in users:
            odd = out_of_range_notes(self._model, user)
            for tree in self._model.trees:
                route = tree.route(user)
                unmatched = unmatched_values(tree, route, user)
                if (key := (tree.attribute, route, unmatched)) not in worded:
                    worded[key] = suggestion(self._model, tree, route, unmatched, cautious)
                rows.append(with_range_notes(worded[key], odd, unmatched) if odd else worded[key])
        try:
            return pd.DataFrame(rows)
        except UnicodeEncodeError as error:
            raise InputError(f"The model holds {shown(error.object)}, which is not valid text. Fit it again.") from None


def _checked_depth(depth: int | None) -> int | None:
    return None if depth is None else whole_number("The depth", depth, 1)


def fit(
    table: TableSource,
    policies: Names = None,
    *,
    ignore: Names = None,
    keep: Names = None,
    categorical: Names = None,
    order: Names = None,
    experienced: Experienced = None,
    long: Names = None,
    demographics: TableSource | None = None,
    criterion: str = "gain-ratio",
    prune: bool = True,
    min_branch: int | None = None,
    purity: float = PURITY,
    max_depth: int | None = None,
    encoding: str | None = None,
) -> Advisor:
    """Learn a decision tree for each policy column, from the table's other columns.

    Columns and policies may be given as a list, as one name, or as names joined by commas. Case and spacing
    do not count. `criterion="gain", prune=False, min_branch=1` is ID3.

    Args:
        table: A row for each existing user: the path of a CSV or ARFF file, a DataFrame, or "demo" for 2,000
            synthetic users. Empty cells and `?` are missing.
        policies: The columns that hold policies. Only "demo" may leave them out. For a long table they are
            the attributes to fit, and None means all.
        ignore: Columns that are not demographics, such as names or policies that you are not fitting.
        keep: Columns that are demographics, though they look like ids or policies.
        categorical: Columns whose numbers are only labels, such as zip codes.
        order: Every policy, the most private first. Suggestions are then cautious, and a tie goes to the more
            private policy. With no order it goes to the commoner one.
        experienced: The rows to learn from: a rule such as "days>=30", a list of rules that must all hold, or a
            mask with True or False for each row of `table`. A rule's column is not a feature, nor is the column
            whose name a mask bears. None learns from everybody.
        long: For a table with a row for each user and attribute, its user, attribute and policy columns.
        demographics: For a long table, a second table with the users' ids and demographics.
        criterion: How a node's feature is chosen: "gain-ratio", or "gain" for plain information gain.
        prune: Whether to remove the branches that only fit noise.
        min_branch: The fewest users that a rule, or anything else in the model, may describe. None means 5.
        purity: A node is not split once this fraction of its users agree.
        max_depth: The most tests from the root to a leaf. None means 100, with a warning if that is reached.
        encoding: The file's encoding, if it is not UTF-8.

    Returns:
        The fitted `Advisor`.

    Raises:
        InputError: The table cannot be read, a column is unknown, a numeric column holds a word, `order` omits
            a policy, a policy looks misspelt or has too few users, a tree tests a column that looks like ids or
            policies, a setting is out of range, `experienced` is not valid or leaves nobody, or a user's rows in a
            long table disagree.

    Example:
        >>> import pandas as pd
        >>> import preabridge as pb
        >>> users = pd.DataFrame({"age": range(18, 68, 5), "photos": ["public"] * 5 + ["friends"] * 5})
        >>> print(pb.policy.fit(users, "photos", order=["friends", "public"]).show())
        photos: 2 rules; overall friends (50% of 10 users)
        age <= 40: public (100% of 5 users)
        age > 40: friends (100% of 5 users)
    """
    settings = checked_settings(criterion, prune, min_branch, purity, max_depth)
    training = training_set(
        table,
        policies,
        settings.min_branch,
        ignore=ignore,
        keep=keep,
        categorical=categorical,
        order=order,
        experienced=experienced,
        long=long,
        demographics=demographics,
        encoding=encoding,
    )
    columns = training.features
    trees = [grow(columns, target, np.flatnonzero(target.codes != BLANK), settings) for target in training.attributes]
    training.refuse_suspect_features({feature for tree in trees for feature in tree.tested})
    features = [feature_of(column, settings.min_branch) for column in columns]
    return Advisor(Model(features, training.ignored, training.order, settings, trees, training.experience))


def load(path: str | os.PathLike[str]) -> Advisor:
    """Open a model that `Advisor.save` or `preabridge policy fit` wrote.

    Args:
        path: The model's JSON file. Every field in it is checked, and no code in it is run.

    Returns:
        An `Advisor` with the trees that were saved.

    Raises:
        InputError: The file is missing or damaged, is not a policy model, or is from a later preabridge.

    Example:
        >>> import preabridge as pb
        >>> pb.policy.fit("demo", "photos").save("photos.json")
        >>> pb.policy.load("photos.json").attributes
        ['photos']
    """
    return Advisor(read_model(expanded(path)))
