"""What a user's own mechanism is shown."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from preabridge.data.dataset import Split
from preabridge.errors import InputError
from preabridge.privacy.mechanisms.interface import rated_items
from preabridge.privacy.profiles import normalise, profiles_of


class TrainingView:
    """What a mechanism may know, in the data's own ids. It shows no test rating's value.

    train       DataFrame of user, item and rating
    attributes  DataFrame with a row for each user, and a column for each of their attributes
    categories  DataFrame of True and False: a row for each item, a column for each category
    profiles    DataFrame of each user's shares of the categories
    target      Series of the shares that have no risk
    scale       the rating scale: minimum, maximum and step
    random      a seeded NumPy generator

    The data needs attributes or categories only if the mechanism asks for them.
    """

    def __init__(self, split: Split, target: str, random: np.random.Generator) -> None:
        self._split, self._target = split, target
        self._users = pd.Index(split.data.user_ids, name="user")
        self._items = pd.Index(split.data.item_ids, name="item")
        self.train = split.train
        self.scale = split.data.scale
        self.random = random

    @cached_property
    def attributes(self) -> pd.DataFrame:
        data = self._split.data
        if data.user_attributes is None:
            raise InputError(f"{data.name} has no user attributes. Add --user-attributes FILE.")
        return data.user_attributes.copy().set_axis(self._users)

    @cached_property
    def categories(self) -> pd.DataFrame:
        return pd.DataFrame(self._split.data.require_categories().flags, self._items, self._names, copy=True)

    @cached_property
    def profiles(self) -> pd.DataFrame:
        counts = profiles_of(self._split, self._target).counts.toarray()
        return pd.DataFrame(normalise(counts), self._users, self._names)

    @cached_property
    def target(self) -> "pd.Series[float]":
        return pd.Series(profiles_of(self._split, self._target).target, self._names, copy=True)

    @property
    def _names(self) -> list[str]:
        return list(self._split.data.require_categories().names)

    def candidates(self, user: Any) -> NDArray[Any]:
        """The items that this user may forge: those not rated for training nor, unless the cell is blind, tested."""
        index = np.asarray(self._users.get_loc(user)).item()
        return np.delete(self._items.to_numpy(), rated_items(self._split, index))
