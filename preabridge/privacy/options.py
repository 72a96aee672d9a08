"""The kinds of parameter that mechanisms declare, and the thesis's own, which have flags and are always columns."""

from dataclasses import dataclass
from typing import Any

from preabridge.errors import fraction, unknown_name
from preabridge.parameters import Parameter
from preabridge.privacy.profiles import TARGETS
from preabridge.privacy.selectors import SELECTORS
from preabridge.privacy.values import FORGED_VALUES

THESIS_RATES = tuple(step / 10 for step in range(1, 11))


@dataclass(frozen=True, eq=False)
class Strength(Parameter):
    """How hard a mechanism works. Its default is the value that changes nothing, which every study runs too."""

    grid: tuple[float, ...] = ()  # what a study runs where it is given no values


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


RHO, SIGMA = (Rate(name, float, 0.0, most=1, grid=THESIS_RATES) for name in ("rho", "sigma"))
SUPPRESS_BY = Choice("suppress_by", SELECTORS, "random", noun="selector", needs="sigma")
FORGE_BY = Choice("forge_by", SELECTORS, "random", noun="selector", needs="rho")
VALUE_RULE = Choice("forged_values", FORGED_VALUES, "uniform", noun="rule for forged values", needs="rho")
TARGET = Choice("target", TARGETS, "population")
PERCENTAGE = Share("percentage", float, 1.0, most=1)
RANK_ON = Choice("rank_on", ("all", "train"), "all")

# In the order in which stored keys name them.
OPTIONS = (RHO, SIGMA, SUPPRESS_BY, FORGE_BY, VALUE_RULE, TARGET, PERCENTAGE, RANK_ON)
FOR_EVERY_MECHANISM = (TARGET, PERCENTAGE)
