"""The fitted model that users hold: it speaks in their own ids."""

from __future__ import annotations

import html
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from preabridge.arrays import Floats, Indices
from preabridge.data.dataset import Split
from preabridge.data.lookup import UNKNOWN
from preabridge.data.matrix import Matrix
from preabridge.engines.algorithms import ALGORITHMS
from preabridge.engines.interface import NO_ITEM, Factors, Lists, Model, Undefined
from preabridge.errors import InputError, whole_number
from preabridge.models.ids import Ids, newcomer, paired
from preabridge.models.interface import Recommender
from preabridge.models.ranking import best_items, require_finite
from preabridge.models.storage import Origin, write_model
from preabridge.wording import joined_by_and


class NoFactorsError(InputError, AttributeError):
    """An AttributeError too, so that `hasattr` and a notebook's inspector can look."""


class FittedModel:
    """A recommender that has been fitted, as `fit` and `load_model` give it. It never changes, so threads may share it.

    Attributes:
        algorithm: Its name, with the parameters that differ from their defaults.
        engine: "builtin", "prea", or "python" for your own model.
        seed: The seed of the fit.
        user_ids: The users that it knows.
        item_ids: The items that it knows, all of which are candidates for a list.
        scale: The rating scale, with its `minimum` and `maximum`.

    Example:
        >>> import preabridge as pb
        >>> pb.fit(pb.load("demo"), "slopeone")
        <FittedModel slopeone (builtin) of synthetic demo data: 15,000 ratings, 300 users, 400 items>
    """

    def __init__(self, model: Model, recommender: Recommender, split: Split, origin: Origin) -> None:
        self._model, self._recommender, self._split, self._origin = model, recommender, split, origin
        self._train, self._data = split.train_matrix, split.data
        self.algorithm, self.engine, self.seed = recommender.label, origin.engine, origin.seed
        self.user_ids, self.item_ids, self.scale = split.data.user_ids, split.data.item_ids, split.data.scale
        self._users, self._items = Ids("user", self.user_ids), Ids("item", self.item_ids)

    def __repr__(self) -> str:
        return f"<FittedModel {self.algorithm} ({self.engine}) of {self._data.name}: {self._size()}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("A fitted model cannot be pickled or copied. Use its save method, and load_model.")

    def _repr_html_(self) -> str:
        facts = {
            "Algorithm": self.algorithm,
            "Engine": " ".join([self.engine, *self._origin.engine_details.values()]),
            "Data": f"{self._data.name}, scale {self.scale}",
            "Fitted on": self._size(),
            "Seed": self.seed,
            "Rounds": self._origin.rounds,
            "Gives": "predictions and lists" if self._recommender.predicts_ratings else "lists only",
        }
        rows = (
            f"<tr><th>{name}</th><td>{html.escape(str(fact))}</td></tr>"
            for name, fact in facts.items()
            if fact is not None
        )
        return f"<table>{''.join(rows)}</table>"

    def predict(self, users: Any, items: Any, *, clamp: bool = False, fallback: bool = False) -> Floats:
        """Predict ratings for any pairs, rated or not. No prediction depends on what else is asked.

        Args:
            users: A user for each pair, or one user for them all.
            items: An item for each pair, or one item for them all.
            clamp: Whether to keep predictions on the scale. As in PREA, some algorithms' go beyond it.
            fallback: Whether to answer for ids that the model does not know. An unknown user gets the item's mean
                rating, an unknown item the user's, and otherwise the answer is the mean of all ratings.

        Returns:
            An array with a prediction for each pair, in their order.

        Raises:
            InputError: If an id is unknown, or the algorithm only ranks.

        Example:
            >>> import preabridge as pb
            >>> pb.fit(pb.load("demo"), "const:value=4").predict([1, 2], [50, 181])
            array([4., 4.])
        """
        self._require_ratings("predict")
        users, items = paired(users, items)
        rows, columns = self._users.positions(users, fallback), self._items.positions(items, fallback)
        known, values = (rows != UNKNOWN) & (columns != UNKNOWN), np.empty(len(rows))
        if known.any():
            values[known] = self._predicted(rows[known], columns[known])
        if not known.all():
            values[~known] = _mean_ratings(self._train, rows[~known], columns[~known])
        return self._clamped(values) if clamp else values

    def recommend(self, users: Any = None, n: int = 10, *, clamp: bool = False, fallback: bool = False) -> pd.DataFrame:
        """List each user's best items, of all that they have not rated. Ties go to the smaller id.

        Args:
            users: A user, or several. By default everybody.
            n: The length of a list. It is shorter for a user who has rated nearly everything.
            clamp: Whether to keep the scores on the scale. The order stays as it is.
            fallback: Whether an unknown user gets the most rated items, with no scores.

        Returns:
            A DataFrame with the columns user, rank, item and score, and title where the data has titles.

        Raises:
            InputError: If a user is unknown.

        Example:
            >>> import preabridge as pb
            >>> lists = pb.fit(pb.load("demo"), "regsvd").recommend([1, 2], n=3)
            >>> list(lists.columns), lists["rank"].tolist()
            (['user', 'rank', 'item', 'score'], [1, 2, 3, 1, 2, 3])
        """
        length = whole_number("n", n, 1)
        ids, rows = self._users.distinct(users, fallback)
        known = np.sort(rows[rows != UNKNOWN])
        with as_input_error(self.algorithm):
            found = best_items(self._model, known, self._train, length)
        if len(known) < len(rows):  # the last row, which UNKNOWN picks
            popular = self._most_rated(length)
            found = Lists(np.vstack([found.items, popular.items]), np.vstack([found.scores, popular.scores]))
        places = np.where(rows == UNKNOWN, UNKNOWN, np.searchsorted(known, rows))
        return self._table(Lists(found.items[places], found.scores[places]), clamp, ids)

    def recommend_for(
        self,
        ratings: Mapping[Any, float] | pd.Series[Any] | pd.DataFrame,
        n: int = 10,
        *,
        clamp: bool = False,
        fallback: bool = False,
    ) -> pd.DataFrame:
        """List the best items for somebody whom the model never saw, with no new fit.

        Args:
            ratings: Their ratings, as a dict or a Series by item, or a DataFrame with the columns item and rating.
            n: The length of the list.
            clamp: Whether to keep the scores on the scale. The order stays as it is.
            fallback: Whether to pass over unknown items. If none is left, the list has the most rated items.

        Returns:
            A DataFrame with the columns rank, item and score, and title where the data has titles.

        Raises:
            InputError: If an item is unknown, a rating is off the scale, or this model cannot take new users.

        Example:
            >>> import preabridge as pb
            >>> pb.fit(pb.load("demo"), "ease").recommend_for({50: 5, 181: 4}, n=3)["rank"].tolist()
            [1, 2, 3]
        """
        length, rated = whole_number("n", n, 1), newcomer(ratings, self._items, self.scale, fallback)
        if (model := self._model.for_users(rated)) is None:
            raise InputError(
                f"{self.algorithm} on the engine {self.engine} cannot take a new user without a new fit. These can: "
                f"{_with_factors()}; and, on the built-in engine, userbased, itembased, slopeone, popular and ease."
            )
        with as_input_error(self.algorithm):
            found = best_items(model, np.zeros(1, np.int32), rated, length) if len(rated) else self._most_rated(length)
        return self._table(found, clamp)

    @property
    def user_factors(self) -> pd.DataFrame:
        """A row for each user, by id. A score is `offset` plus the product of a user's row and an item's."""
        return pd.DataFrame(self._factors().users, pd.Index(self.user_ids, name="user"), copy=True)

    @property
    def item_factors(self) -> pd.DataFrame:
        """A row for each item, by id."""
        return pd.DataFrame(self._factors().items, pd.Index(self.item_ids, name="item"), copy=True)

    @property
    def offset(self) -> float:
        """What is added to the product of the factors, such as pmf's mean rating."""
        return float(self._factors().offset)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the model to one file, which appears whole or not at all. It holds the ratings too.

        Args:
            path: The file to write. `load_model` opens it.

        Returns:
            The same, as a Path.

        Raises:
            InputError: If this is your own Python model, which only a pickle could hold.

        Example:
            >>> import preabridge as pb
            >>> pb.fit(pb.load("demo"), "regsvd").save("demo.model").name
            'demo.model'
        """
        with as_input_error(self.algorithm):
            return write_model(Path(path).expanduser(), self._model, self._recommender, self._split, self._origin)

    def _predicted(self, users: Indices, items: Indices) -> Floats:
        shape = self._train.shape
        distinct, places = np.unique(users.astype(np.int64) * shape[1] + items, return_inverse=True)
        with as_input_error(self.algorithm):
            values = self._model.predict(
                Matrix.of(*np.divmod(distinct, shape[1]), np.ones(len(distinct)), shape)
            ).values
            require_finite(values, self._train)
        return values[places]

    def _most_rated(self, length: int) -> Lists:
        items = np.argsort(-self._train.item_counts, kind="stable")[None, :length].astype(np.int32)
        return Lists(items, np.full(items.shape, np.nan))

    def _table(self, lists: Lists, clamp: bool, users: Any = None) -> pd.DataFrame:
        rows, places = np.nonzero(lists.items != NO_ITEM)
        items, scores, titles = lists.items[rows, places], lists.scores[rows, places], self._data.item_titles
        if clamp:
            self._require_ratings("clamp")
        return pd.DataFrame(
            ({} if users is None else {"user": users[rows]})
            | {"rank": places + 1, "item": self.item_ids[items], "score": self._clamped(scores) if clamp else scores}
            | ({} if titles is None else {"title": titles[items]})
        )

    def _clamped(self, values: Floats) -> Floats:
        return np.clip(values, self.scale.minimum, self.scale.maximum)

    def _factors(self) -> Factors:
        if (factors := self._model.factors()) is None:
            raise NoFactorsError(f"{self.algorithm} has no factors. These have: {_with_factors()}.")
        return factors

    def _require_ratings(self, wanted: str) -> None:
        if not self._recommender.predicts_ratings:
            raise InputError(
                f"{self.algorithm} ranks items and has no ratings to {wanted}. recommend gives its scores; "
                "all of PREA's algorithms, such as regsvd, predict ratings."
            )

    def _size(self) -> str:
        return f"{len(self._train):,} ratings, {len(self.user_ids):,} users, {len(self.item_ids):,} items"


@contextmanager
def as_input_error(algorithm: str) -> Iterator[None]:
    """A table has a row for an undefined result. Somebody who wants this one model gets an error."""
    try:
        yield
    except Undefined as cause:
        raise InputError(f"{algorithm} has no result here. {cause}") from None


def _with_factors() -> str:
    return joined_by_and(name for name, entry in ALGORITHMS.items() if entry.fold_in)


def _mean_ratings(train: Matrix, users: Indices, items: Indices) -> Floats:
    """Of whichever of the two is known and has ratings, or else of all."""
    if not len(train):
        raise InputError("The model has no training ratings, so there is no mean to fall back on.")
    values = np.full(len(users), train.values.mean())
    for asked, owners, counts in ((users, train.users, train.user_counts), (items, train.items, train.item_counts)):
        rated = (asked != UNKNOWN) & (counts[asked] > 0)
        values[rated] = np.bincount(owners, train.values)[asked[rated]] / counts[asked[rated]]
    return values
