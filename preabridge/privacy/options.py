"""The kinds of parameter that mechanisms declare, and the thesis's own, which have flags and are always columns."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from preabridge.errors import InputError, fraction, unknown_name
from preabridge.privacy.profiles import TARGETS
from preabridge.privacy.selectors import SELECTORS
from preabridge.privacy.values import FORGED_VALUES
from preabridge.support.parameters import Parameter

THESIS_RATES = tuple(step / 10 for step in range(1, 11))


@dataclass(frozen=True, eq=False)
class Strength(Parameter):
    """How hard a mechanism works. Its default is the value that changes nothing, which every study runs too."""

    grid: tuple[float, ...] = ()  # what a study runs where it is given no values
    few: tuple[float, ...] = ()  # what the benchmark runs, if not the whole grid


class Share(Parameter):
    def parse(self, given: object, owner: str) -> Any:
        return fraction(self.name, given)


class Rate(Share, Strength):
    """A strength from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Choice(Parameter):
    noun: str = ""
    needs: str | None = None  # the strength without which it has no effect

    def parse(self, given: object, owner: str) -> Any:
        assert not isinstance(self.kind, type)
        if (name := str(given).strip().lower()) not in self.kind:
            raise unknown_name(self.noun or self.name, given, self.kind)
        return name


class Keyword(Parameter):
    """An argument of a user's own function, which knows its range. A default of None means that it has none."""

    def parse(self, given: object, owner: str) -> Any:
        value = given.item() if isinstance(given, np.generic) else given
        if not isinstance(value, int | float | str) or (isinstance(value, float) and math.isnan(value)):
            raise InputError(
                f"{self.name} of {owner} must be a number or text, not {given!r}. "
                "Bind anything else with functools.partial."
            )
        return float(value) if isinstance(self.default, float) and isinstance(value, int) else value


RHO, SIGMA = (
    Rate(name, float, 0.0, most=1, grid=THESIS_RATES, few=(0.1, 0.3, 0.5), heading=heading, meaning=meaning)
    for name, heading, meaning in (
        ("rho", "Forgery rate (rho)", "how much users make up, for each unit that they really rated"),
        ("sigma", "Suppression rate (sigma)", "the share of what they rated that users hold back"),
    )
)
SUPPRESS_BY = Choice("suppress_by", SELECTORS, "random", noun="selector", needs="sigma")
FORGE_BY = Choice("forge_by", SELECTORS, "random", noun="selector", needs="rho")
VALUE_RULE = Choice("forged_values", FORGED_VALUES, "uniform", noun="rule for forged values", needs="rho")
TARGET = Choice("target", TARGETS, "population")
PERCENTAGE = Share("percentage", float, 1.0, most=1)
RANK_ON = Choice("rank_on", ("all", "train"), "all")

# In the order in which stored keys name them.
OPTIONS = (RHO, SIGMA, SUPPRESS_BY, FORGE_BY, VALUE_RULE, TARGET, PERCENTAGE, RANK_ON)
FOR_EVERY_MECHANISM = (TARGET, PERCENTAGE)
