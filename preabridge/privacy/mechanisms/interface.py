"""What every kind of mechanism is given, and what it hands back."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

import numpy as np

from preabridge.arrays import Counts, Floats, Mask
from preabridge.data.dataset import Split
from preabridge.data.matrix import Matrix

if TYPE_CHECKING:
    from preabridge.privacy.setting import Setting

ERRORS = (
    "rounding_error_suppression",
    "rounding_error_forgery",
    "shortfall_error_suppression",
    "shortfall_error_forgery",
)


@dataclass(frozen=True, eq=False)
class Changes:
    suppressed: Mask  # over the training ratings
    forged: Matrix  # a NaN is left for the setting's value rule to fill
    promised_risk: Floats | None = None  # None where the mechanism promises nothing but what it does
    errors: dict[str, Floats] = field(default_factory=dict)  # by user, under the names in ERRORS


class Mechanism(Protocol):
    @property
    def forges(self) -> bool: ...

    @property
    def suppresses(self) -> bool: ...

    def changes(self, split: Split, setting: Setting, users: int, seed: int) -> Changes:
        """What the first `users` users do."""


def unvalued(pairs: Counts, shape: tuple[int, int]) -> Matrix:
    """Forged ratings that have no values yet, from numbers as in `Matrix.pairs`."""
    users, items = np.divmod(np.sort(pairs), shape[1])
    return Matrix(users.astype(np.int32), items.astype(np.int32), np.full(len(pairs), np.nan), shape)
