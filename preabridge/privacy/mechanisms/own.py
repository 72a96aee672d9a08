"""A mechanism of the user's own: a function from the training ratings to the ratings to publish."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from preabridge.arrays import Mask
from preabridge.data.dataset import Split
from preabridge.data.matrix import Matrix
from preabridge.errors import InputError
from preabridge.parameters import Parameter, Values
from preabridge.privacy.mechanisms.interface import Changes, Mechanism
from preabridge.privacy.options import RHO, SIGMA, VALUE_RULE
from preabridge.privacy.profiles import profiles_of
from preabridge.seeds import stream
from preabridge.user_code.identity import OwnCode
from preabridge.user_code.importing import import_named

PARAMETERS_OF_RATE = {"rho": (RHO, VALUE_RULE), "sigma": (SIGMA,)}


class TrainingView:
    """What a mechanism may know, in the data's own ids. It holds no test rating's value.

    train       DataFrame of user, item and rating
    categories  DataFrame of True and False: a row for each item, a column for each category
    profiles    DataFrame of each user's shares of the categories
    target      Series of the shares that have no risk
    scale       the rating scale: minimum, maximum and step
    random      a seeded NumPy generator
    """

    def __init__(self, split: Split, target: str, random: np.random.Generator) -> None:
        data, profiles = split.data, profiles_of(split, target)
        categories = data.require_categories()
        names = list(categories.names)
        self._users, self._items = pd.Index(data.user_ids, name="user"), pd.Index(data.item_ids, name="item")
        self._rated = [(part.starts, part.items) for part in (split.train_matrix, split.test_matrix)]
        self.train = split.train
        self.categories = pd.DataFrame(categories.flags, self._items, names, copy=True)
        self.profiles = pd.DataFrame(profiles.shares, self._users, names, copy=True)
        self.target = pd.Series(profiles.target, names, copy=True)
        self.scale = data.scale
        self.random = random

    def candidates(self, user: Any) -> NDArray[Any]:
        """The items that this user may forge: those rated in neither the training nor the test set."""
        index = np.asarray(self._users.get_loc(user)).item()
        rated = [items[starts[index] : starts[index + 1]] for starts, items in self._rated]
        return np.delete(self._items.to_numpy(), np.concatenate(rated))


@dataclass(frozen=True)
class OwnMechanism(Mechanism):
    """`function(view, rho=..., sigma=...)`, which has the rates that its signature names."""

    name: str
    digest: str  # changes with the function's code and settings, so that a study notices an edit
    parameters: Sequence[Parameter] = field(compare=False, repr=False)
    function: OwnCode = field(compare=False, repr=False)

    @classmethod
    def of(cls, given: object) -> OwnMechanism:
        """From a function, a callable object, its class, or text such as `module:name`."""
        function = import_named(given.strip(), "mechanism", inspect.isfunction) if isinstance(given, str) else given
        try:
            function = function() if inspect.isclass(function) else function
            signature = inspect.signature(function)  # type: ignore[arg-type]
            rates = [rate for rate in PARAMETERS_OF_RATE if rate in signature.parameters]
            signature.bind("view", **dict.fromkeys(rates))
        except (TypeError, ValueError) as error:
            raise _not_a_mechanism(given, str(error)) from None
        if not rates or not callable(function):
            raise _not_a_mechanism(given, "it takes neither rho nor sigma")
        inner = function.func if isinstance(function, functools.partial) else function
        name = getattr(function, "name", None) or getattr(inner, "__name__", type(inner).__name__)
        code = OwnCode(function)
        return cls(str(name), code.digest[:12], [one for rate in rates for one in PARAMETERS_OF_RATE[rate]], code)

    @property
    def identity(self) -> str:
        return f"{self.name}@{self.digest}"

    def changes(self, split: Split, values: Values, users: int, seed: int) -> Changes:
        rates = {one.name: values[one.name] for one in self.parameters if one.name in PARAMETERS_OF_RATE}
        view = TrainingView(split, values["target"], stream(seed, "forgery" if "rho" in rates else "suppression"))
        train, scale = split.train_matrix, split.data.scale
        changes = Changes.between(train, self._indexed(self.function.value(view, **rates), split))
        forged, real = changes.forged, train.with_values(np.asarray(changes.values))
        tested = np.isin(forged.pairs(), split.test_matrix.pairs())
        off_scale = np.abs(forged.values - scale.nearest_step(np.nan_to_num(forged.values))) > 1e-9
        faults = [
            (real, real.values != train.values, "changed a real rating, which it may only keep or leave out"),
            (forged, tested, "forged a pair of the test set; choose from view.candidates(user)"),
            (forged, off_scale, f"forged a value that is not a step of the scale, {scale}"),
            (forged, np.full(len(forged), values["rho"] == 0), "forged a rating without a rho above 0"),
            (train, changes.suppressed & (values["sigma"] == 0), "left out a real rating without a sigma above 0"),
        ]
        for ratings, faulty, fault in faults:
            if faulty.any():
                self._refuse(split.data.frame(ratings), faulty, fault)
        return changes

    def _indexed(self, returned: object, split: Split) -> Matrix:
        if not isinstance(returned, pd.DataFrame) or not {"user", "item", "rating"} <= set(returned.columns):
            raise InputError(
                f"The mechanism {self.name} must return the ratings to publish, real and forged, "
                "as a DataFrame with the columns user, item and rating."
            )
        users = pd.Index(split.data.user_ids).get_indexer(pd.Index(returned["user"]))
        items = pd.Index(split.data.item_ids).get_indexer(pd.Index(returned["item"]))
        values = pd.to_numeric(returned["rating"], errors="coerce").to_numpy(np.float64, na_value=np.nan)
        self._refuse(returned, users < 0, "returned a user who is not in the data")
        self._refuse(returned, items < 0, "returned an item that is not in the data")
        self._refuse(returned, returned.duplicated(["user", "item"]).to_numpy(), "returned a pair twice")
        no_number = ~np.isfinite(values) & returned["rating"].notna().to_numpy()
        self._refuse(returned, no_number, "returned a rating that is no number")
        return Matrix.of(users, items, values, split.train_matrix.shape)

    def _refuse(self, ratings: pd.DataFrame, faulty: Mask, fault: str) -> None:
        if faulty.any():
            first = ratings[faulty].head(1).to_dict("records")[0]
            raise InputError(
                f"The mechanism {self.name} {fault} (user {first['user']!r}, item {first['item']!r}, "
                f"rating {first['rating']!r}; {faulty.sum():,} in all)."
            )


def _not_a_mechanism(given: object, cause: str) -> InputError:
    return InputError(
        f"{given!r} cannot be a mechanism: {cause}. Give a name, or a function such as "
        "mine(view, rho), mine(view, sigma) or mine(view, rho, sigma)."
    )
