"""A sweep: mechanisms, selectors, value rules and rates, each crossed with the others."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from preabridge.errors import InputError, fraction, unknown_name
from preabridge.evaluation.scoring import Recommender
from preabridge.models.choice import recommenders
from preabridge.privacy.mechanisms.own import OwnMechanism
from preabridge.privacy.setting import Setting

THESIS_RATES = tuple(step / 10 for step in range(11))
DEFAULTS: dict[str, Any] = {
    "mechanisms": ["optimal-suppression", "optimal-forgery"],
    "algorithms": ["userbased"],
    "suppress_by": ["random"],
    "forge_by": ["random"],
    "forged_values": ["uniform"],
    "percentage": [1.0],
    "rho": THESIS_RATES,
    "sigma": THESIS_RATES,
}
NAMED_CHOICES = ("suppress_by", "forge_by", "forged_values")
FORGERY_CHOICES = ("forge_by", "forged_values", "rho")
SUPPRESSION_CHOICES = ("suppress_by", "sigma")
# Keeps 0.1 * 3 and 0.3 one rate.
RATE_DECIMALS = 12


def listed(given: object) -> list[Any]:
    """One value or several, as a list."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]


@dataclass(frozen=True)
class Sweep:
    mechanisms: list[Setting]
    recommenders: list[Recommender]
    choices: dict[str, list[Any]]  # by the name of Setting's field
    given: frozenset[str]  # the choices that the user made

    @classmethod
    def of(cls, given: Mapping[str, Any], target: str, rank_on: str) -> Sweep:
        for name in given:
            if name not in DEFAULTS:
                raise unknown_name("key of a sweep", name, DEFAULTS)
            if not listed(given[name]):
                raise InputError(f"{name} is empty. List at least one, or leave it out for the default.")
        values = DEFAULTS | dict(given)
        choices = {name: listed(values[name]) for name in NAMED_CHOICES}
        for name, names in choices.items():
            for choice in names:
                Setting("optimal-both", **{name: choice})  # names are checked even where no mechanism uses them
        for name, always in (("percentage", set()), ("rho", {0.0}), ("sigma", {0.0})):
            choices[name] = sorted(
                always | {round(fraction(name, rate), RATE_DECIMALS) for rate in listed(values[name])}
            )
        mechanisms = [Setting(name, target=target, rank_on=rank_on) for name in listed(values["mechanisms"])]
        return cls(mechanisms, recommenders(values["algorithms"]), choices, frozenset(given))

    def __len__(self) -> int:
        return sum(math.prod(map(len, self._used(mechanism).values())) for mechanism in self.mechanisms)

    def settings(self) -> Iterator[Setting]:
        for mechanism in self.mechanisms:
            used = self._used(mechanism)
            for values in itertools.product(*used.values()):
                yield replace(mechanism, **dict(zip(used, values, strict=True)))

    def used_choices(self) -> set[str]:
        return {name for mechanism in self.mechanisms for name in self._used(mechanism)}

    def describe(self) -> dict[str, list[Any]]:
        used = self.used_choices()
        return {
            "mechanisms": [mechanism.name for mechanism in self.mechanisms],
            "algorithms": [recommender.label for recommender in self.recommenders],
            **{name: values for name, values in self.choices.items() if name in used},
        }

    def _used(self, mechanism: Setting) -> dict[str, list[Any]]:
        return {name: values for name, values in self.choices.items() if uses(mechanism, name)}


def uses(setting: Setting, choice: str) -> bool:
    """Whether a choice means anything to the setting's mechanism."""
    if isinstance(setting.mechanism, OwnMechanism) and choice in ("suppress_by", "forge_by"):
        return False
    if choice in FORGERY_CHOICES:
        return setting.forges
    return setting.suppresses if choice in SUPPRESSION_CHOICES else True
