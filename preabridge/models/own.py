"""Users' own recommenders: any object with `fit(train)` and `predict(users, items)`, in the user's ids."""

from __future__ import annotations

import copy
import inspect
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from preabridge.arrays import Floats
from preabridge.data.dataset import Split
from preabridge.engines.interface import Outcome
from preabridge.errors import EngineError, InputError
from preabridge.user_code.identity import Description, pack, unpack
from preabridge.user_code.importing import blamed_on

SEED_PARAMETERS = ("seed", "random_state")
SEED_LIMIT = 2**31  # NumPy's legacy seeding stops at 2**32, and libraries written in C at a signed int

_global_random_state = threading.RLock()


class OwnModel:
    """A snapshot of a model as it was given. Each run fits a copy, so the user's object never changes."""

    def __init__(self, model: object, label: str | None = None) -> None:
        self.label = _name_of(model) if label is None else label
        for method in ("fit", "predict"):
            if not callable(getattr(model, method, None)):
                raise InputError(
                    f"{self.label} has no {method} method. An algorithm is one of PREA's codes, "
                    "or a model with fit(train) and predict(users, items)."
                )
        if isinstance(model, type):
            with blamed_on(f"Model {self.label} could not be made without arguments", InputError):
                model = model()
        with blamed_on(f"Model {self.label} could not be copied, as each fit needs", InputError):
            self._model: Any = copy.deepcopy(model)
        description = Description(self._model)
        self._identity, self._modules = description.digest, description.own_modules

    def __repr__(self) -> str:
        return f"<OwnModel {self.label}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_model": pack(self._model, self._modules)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _model=unpack(state["_model"]))

    def identity(self) -> str:
        """A digest of the model's code and settings, the same in every process."""
        return self._identity

    def labelled(self, label: str) -> OwnModel:
        other = object.__new__(OwnModel)
        vars(other).update(vars(self), label=label)
        return other

    def run(self, split: Split, seed: int) -> Outcome:
        """Fit a fresh copy and predict the test pairs. The model is handed copies, and no test rating."""
        seed %= SEED_LIMIT
        test = split.test_matrix
        train = split.train.copy()
        users, items = split.data.user_ids[test.users], split.data.item_ids[test.items]
        with _sole_use_of_random_state(seed):
            with blamed_on(f"Model {self.label} failed in fit", EngineError):
                model = copy.deepcopy(self._model)
                started = time.perf_counter()
                model.fit(train, **_seed_argument(model.fit, seed))
                fit_seconds = time.perf_counter() - started
            with blamed_on(f"Model {self.label} failed in predict", EngineError):
                returned = model.predict(users, items)
                if isinstance(returned, Iterator):
                    returned = list(returned)
            predictions = self._numbers(returned, len(test))
        if (bad := np.flatnonzero(~np.isfinite(predictions))).size:
            user, item = split.data.user_ids[test.users[bad[0]]], split.data.item_ids[test.items[bad[0]]]
            raise InputError(
                f"Model {self.label} returned NaN or infinity for {len(bad):,} of {len(test):,} predictions, "
                f"first for user {user} and item {item}. It must give a number for every pair, "
                "even where the user or item has no training rating."
            )
        return Outcome(predictions, fit_seconds=fit_seconds)

    def _numbers(self, returned: Any, wanted: int) -> Floats:
        def refusal(what: str) -> InputError:
            return InputError(
                f"Model {self.label} returned {what}. "
                f"predict must return one number for each of the {wanted:,} pairs, in their order."
            )

        try:
            values = np.asarray(returned)
        except (ValueError, TypeError, RuntimeError) as error:
            raise refusal(f"something that is no list of numbers ({error})") from error
        if values.ndim == 0:
            raise refusal("None" if returned is None else f"a single {type(returned).__name__}")
        if values.ndim > 1:
            raise refusal(f"an array of shape {values.shape}")
        if len(values) != wanted:
            raise refusal(f"the wrong length, {len(values):,}")
        if values.dtype.kind not in "iuf":
            values = np.where(pd.isna(values), np.nan, values.astype(object))
            for value in values:
                if isinstance(value, bool) or not isinstance(value, Real | Decimal):
                    raise refusal(f"a value that is not a number, {value!r:.60}")
        numbers = values.astype(np.float64)
        if isinstance(returned, np.ma.MaskedArray):
            numbers[np.ma.getmaskarray(returned)] = np.nan
        return numbers


def _name_of(model: object) -> str:
    name = getattr(model, "name", None)
    if isinstance(name, str) and name.strip():
        return name
    return model.__name__ if isinstance(model, type) else type(model).__name__


def _seed_argument(fit: Any, seed: int) -> dict[str, int]:
    try:
        parameters = inspect.signature(fit).parameters
    except ValueError:  # compiled methods may have no signature
        return {}
    return next(({name: seed} for name in SEED_PARAMETERS if name in parameters), {})


@contextmanager
def _sole_use_of_random_state(seed: int) -> Iterator[None]:
    """Many models draw from the global generators, which would tie their results to what ran beside them."""
    with _global_random_state:
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
