"""What an attack declares and does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from preabridge.data.dataset import Dataset
from preabridge.privacy.perturb import Perturbation
from preabridge.support.columns import Column


@dataclass(frozen=True)
class Attack(ABC):
    argument: str  # what follows the colon

    usage: ClassVar[str]  # as the help shows it. Only one with a colon takes an argument
    reads_attributes: ClassVar[bool] = False  # so that a study notices when those change

    @property
    def label(self) -> str:
        """What a study stores. It also names the attack's random stream."""
        return f"{self.usage.partition(':')[0]}:{self.argument}".removesuffix(":")

    @property
    def digest(self) -> str:
        """Of a user's code, so that a study notices an edit."""
        return ""

    @property
    @abstractmethod
    def columns(self) -> Sequence[Column]: ...

    @property
    def headline(self) -> Column:
        """The one figure of what survives this attack, by which settings are ranked."""
        return self.columns[0]

    def check(self, data: Dataset) -> None:  # noqa: B027 (most need nothing)
        """Raise InputError if this data cannot support the attack."""

    @abstractmethod
    def run(self, perturbation: Perturbation, random: np.random.Generator) -> dict[str, float]:
        """A number for each of its columns, and for any AUC behind one; NaN where undefined."""
