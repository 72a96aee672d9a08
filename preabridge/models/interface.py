"""Anything that can be fitted. The table's algorithms and users' own models both enter through this."""

import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Protocol

from preabridge.data.dataset import Split
from preabridge.engines.choice import Engine
from preabridge.engines.interface import Model, Stop


class Recommender(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]  # so that `replace` can give it another label
    may_give_scores: ClassVar[bool]  # on no scale, as its predictions, where only its lists are judged
    ranks_for_cold_users: ClassVar[bool]  # if not, one with no training rating gets the most rated items

    @property
    def label(self) -> str: ...

    @property
    def identity(self) -> str:
        """What it is, whatever its label: the same in every process, and another once its settings or code change."""

    @property
    def predicts_ratings(self) -> bool:
        """If not, it only ranks."""

    @property
    def mended(self) -> bool | None:
        """None for what is not one of PREA's algorithms."""

    def engine_name(self, engine: Engine) -> str:
        """What its results name as their engine, where the user chose `engine`."""

    def engine_details(self, engine: Engine) -> dict[str, str]:
        """The identity of that engine."""

    def check(self, engine: Engine) -> list[str]:
        """Raise InputError if it cannot run; otherwise give any cautions."""

    def recipe(self) -> dict[str, Any]:
        """What a saved model records of it, in JSON. Raises InputError if it cannot be saved."""

    def turn(self) -> AbstractContextManager[object]:
        """Held from a fit until its predictions are made, by those who fit in several threads."""

    def fit(self, split: Split, engine: Engine, seed: int, stop: Stop = None) -> Model:
        """Fit on the training ratings, holding out the test ratings. The model predicts on the user's scale."""


def warn_of_cautions(engine: Engine, chosen: Iterable[Recommender]) -> None:
    """Before any work, and to whoever called the public function. Raises InputError for one that cannot run."""
    for caution in dict.fromkeys([text for one in chosen for text in one.check(engine)]):
        warnings.warn(caution, stacklevel=3)
