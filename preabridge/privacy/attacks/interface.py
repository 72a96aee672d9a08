"""What an attack declares and does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from preabridge.data.dataset import Dataset
from preabridge.privacy.perturb import Perturbation


@dataclass(frozen=True)
class Gauge:
    """A column of the results that says how well an attack did, and how a report shows it."""

    column: str
    heading: str  # in a table
    title: str  # of its panel in a figure
    label: str  # of that panel's axis
    higher_is_safer: bool
    is_share: bool = False  # and so shown as a percentage
    finding: str = ""  # the subject of its sentence among the findings, if it has one
    auc: str = ""  # the column whose distance from chance this is, if any
    phrase: str = ""  # a reading in words, with {value} for the number, or {change} for "5% less"
    meaning: str = ""  # what follows "This is", under a table
    worst_of: tuple[str, ...] = ()  # if it is no column itself: those of which it takes the least safe

    @classmethod
    def of_auc(cls, stem: str, attacker: str) -> Gauge:
        """An AUC far below 0.5 leaks as much as one far above, so it is the distance that counts."""
        title, finding = f"Attacker {attacker}", f"For an attacker {attacker}, the AUC's distance from chance (0.5)"
        label, phrase = "Distance of AUC from 0.5", f"an AUC {{value}} from chance for an attacker {attacker}"
        return cls(f"{stem}_distance", title, title, label, False, False, finding, f"{stem}_auc", phrase)

    def from_auc(self, auc: float) -> dict[str, float]:
        return {self.auc: auc, self.column: abs(auc - 0.5)}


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
    def gauges(self) -> Sequence[Gauge]: ...

    @property
    def verdict(self) -> Gauge:
        """The one figure of what survives this attack, by which settings are ranked."""
        return self.gauges[0]

    def check(self, data: Dataset) -> None:  # noqa: B027 (most need nothing)
        """Raise InputError if this data cannot support the attack."""

    @abstractmethod
    def run(self, perturbation: Perturbation, random: np.random.Generator) -> dict[str, float]:
        """A number for each column of its gauges; NaN where undefined."""
