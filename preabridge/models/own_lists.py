"""The lists that a user's model makes itself, with `recommend(users, n)` in the user's ids."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from preabridge.data.dataset import Dataset
from preabridge.data.lookup import UNKNOWN, Lookup
from preabridge.data.matrix import Matrix
from preabridge.engines.interface import BLOCK_CELLS, NO_ITEM, Lists
from preabridge.errors import InputError
from preabridge.support.arrays import Indices

FORMS = (
    "recommend(users, n) must return a list of items for each user, the best first: "
    "in the users' order, in a dict by user, or as a DataFrame with the columns user and item."
)


class OwnLists:
    """Asks the model, checks its answer, and takes out the items that may not be offered."""

    def __init__(self, recommend: Callable[[NDArray[Any], int], object], label: str, data: Dataset) -> None:
        self._recommend, self._label, self._data = recommend, label, data
        self._items = Lookup(data.item_ids)

    def of(self, users: Indices, left_out: Matrix, length: int) -> Lists:
        lists = Lists(np.full((len(users), length), NO_ITEM, np.int32), np.full((len(users), length), np.nan))
        waiting, asked = np.arange(len(users)), length
        # A model need not know what is left out. Where that shortens its list, it is asked for a longer one.
        while len(waiting):
            blocks = np.array_split(waiting, min(len(waiting), len(waiting) * asked // BLOCK_CELLS + 1))
            short = np.concatenate([self._fill(lists, rows, users[rows], left_out, asked) for rows in blocks])
            waiting = waiting[short & (asked < left_out.shape[1])]
            asked = min(2 * asked, left_out.shape[1])
        return lists

    def _fill(self, lists: Lists, rows: NDArray[Any], users: Indices, left_out: Matrix, asked: int) -> NDArray[Any]:
        """Gives, for each of these users, whether asking for more could lengthen their list."""
        found, length = self._ask(users, asked), lists.items.shape[1]
        given = np.bincount(found["row"], minlength=len(users))
        pairs = found["row"].to_numpy(np.int64) * left_out.shape[1] + found["item"].to_numpy()
        kept = found[~np.isin(pairs, left_out.rows(users).pairs())].groupby("row").head(length)
        places = rows[kept["row"]], kept.groupby("row").cumcount().to_numpy()
        lists.items[rows] = NO_ITEM
        lists.items[places], lists.scores[places] = kept["item"], kept["score"]
        return np.asarray((given >= asked) & (lists.items[rows, -1] == NO_ITEM))

    def _ask(self, users: Indices, length: int) -> pd.DataFrame:
        """The answer in its order, as the user's row among `users`, the item's index and any score."""
        ids = self._data.user_ids[users]
        answer = self._table(self._recommend(ids.copy(), length), ids)
        rows, items = Lookup(ids).positions(answer["user"]), self._items.positions(answer["item"])
        scores = pd.to_numeric(answer["score"], errors="coerce").to_numpy(np.float64)
        found = pd.DataFrame({"row": rows, "item": items, "score": scores})
        for wrong, why in (
            (rows == UNKNOWN, "who was not asked for"),
            (items == UNKNOWN, "but the data has no such item"),
            (found.duplicated(["row", "item"]).to_numpy(), "twice"),
        ):
            if wrong.any():
                user, item = answer["user"].iloc[wrong.argmax()], answer["item"].iloc[wrong.argmax()]
                raise InputError(f"Model {self._label} recommended item {item} to user {user}, {why}.")
        return found

    def _table(self, answer: Any, ids: NDArray[Any]) -> pd.DataFrame:
        if isinstance(answer, pd.DataFrame):
            if not {"user", "item"} <= set(answer.columns):
                raise self._refusal(f"a DataFrame with the columns {list(answer.columns)}")
            if order := next((name for name in ("rank", "score") if name in answer), None):
                answer = answer.sort_values(order, ascending=order == "rank", kind="stable")
            return pd.DataFrame(answer).reindex(columns=["user", "item", "score"])
        if not isinstance(answer, Mapping | pd.Series):
            if not _is_list(answer) or len(answer := list(answer)) != len(ids):
                raise self._refusal(f"something other than {len(ids):,} lists")
            answer = dict(zip(ids, answer, strict=True))
        if not all(_is_list(items) for _, items in answer.items()):
            raise self._refusal("something other than a list for a user")
        rows = [(user, item, np.nan) for user, items in answer.items() for item in items]
        return pd.DataFrame(rows, columns=["user", "item", "score"], dtype=object)

    def _refusal(self, what: str) -> InputError:
        return InputError(f"Model {self._label} returned {what}. {FORMS}")


def _is_list(given: object) -> bool:
    """A set has no order, and in a Series or a dict the items could be the keys or the values."""
    return isinstance(given, Iterable) and not isinstance(given, str | set | frozenset | Mapping | pd.Series)
