"""One way of perturbing: a mechanism, its rates and its options. Also the table of mechanisms."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from typing import Any

from preabridge.errors import InputError, fraction, unknown_name
from preabridge.privacy.mechanisms.direct import Direct
from preabridge.privacy.mechanisms.interface import Mechanism
from preabridge.privacy.mechanisms.own import OwnMechanism
from preabridge.privacy.mechanisms.quotas import ByQuotas
from preabridge.privacy.mechanisms.tuples import optimal_tuples, random_tuples
from preabridge.privacy.profiles import TARGETS
from preabridge.privacy.selectors import RANK_ON, SELECTORS, THESIS_SELECTORS, Natural, Ranked
from preabridge.privacy.values import FORGED_VALUES

__all__ = [
    "ALIASES",
    "FORGED_VALUES",
    "MECHANISMS",
    "NONE",
    "RANK_ON",
    "SELECTORS",
    "TARGETS",
    "THESIS_MECHANISMS",
    "THESIS_SELECTORS",
    "MechanismLike",
    "Setting",
]

MechanismLike = str | OwnMechanism | Callable[..., Any]

MECHANISMS: dict[str, Mechanism] = {
    "random-suppression": ByQuotas(random_tuples, suppresses=True),
    "random-forgery": ByQuotas(random_tuples, forges=True),
    "optimal-suppression": ByQuotas(optimal_tuples, suppresses=True),
    "optimal-forgery": ByQuotas(optimal_tuples, forges=True),
    "optimal-both": ByQuotas(optimal_tuples, forges=True, suppresses=True),
    "direct-suppression": Direct(suppresses=True),
    "direct-forgery": Direct(forges=True),
    "direct-both": Direct(forges=True, suppresses=True),
}
ALIASES = {
    "RSTA": "random-suppression",
    "RFTA": "random-forgery",
    "OSTA": "optimal-suppression",
    "OFTA": "optimal-forgery",
    "OFSTA": "optimal-both",
}
THESIS_MECHANISMS = tuple(ALIASES.values())
NONE = "none"

_UNCHANGED = ByQuotas(random_tuples)
_CHOICES: dict[str, tuple[str, Collection[str]]] = {
    "suppress_by": ("selector", SELECTORS),
    "forge_by": ("selector", SELECTORS),
    "forged_values": ("rule for forged values", FORGED_VALUES),
    "target": ("target", TARGETS),
    "rank_on": ("rank_on", RANK_ON),
}


@dataclass(frozen=True)
class Setting:
    mechanism: MechanismLike  # once made: a name from the table, "none", or an OwnMechanism
    rho: float = 0.0
    sigma: float = 0.0
    suppress_by: str = "random"
    forge_by: str = "random"
    forged_values: str = "uniform"
    target: str = "population"
    percentage: float = 1.0
    rank_on: str = "all"

    def __post_init__(self) -> None:
        checked: dict[str, object] = {"mechanism": _resolved(self.mechanism)}
        checked |= {name: fraction(name, getattr(self, name)) for name in ("rho", "sigma", "percentage")}
        checked |= {name: _choice(getattr(self, name), *choices) for name, choices in _CHOICES.items()}
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def name(self) -> str:
        return self.mechanism.name if isinstance(self.mechanism, OwnMechanism) else str(self.mechanism)

    @property
    def method(self) -> Mechanism:
        if isinstance(self.mechanism, OwnMechanism):
            return self.mechanism
        return _UNCHANGED if self.name == NONE else MECHANISMS[self.name]

    @property
    def forges(self) -> bool:
        """Whether the mechanism has the rate rho."""
        return self.method.forges

    @property
    def suppresses(self) -> bool:
        """Whether the mechanism has the rate sigma."""
        return self.method.suppresses

    def effective(self) -> Setting:
        """The same perturbation, with whatever has no effect back at its default.

        The target always stays, because risk is measured against it.
        """
        rho, sigma = self.rho * self.forges, self.sigma * self.suppresses
        if not (rho or sigma) or not self.percentage:
            return Setting(NONE, target=self.target)
        mechanism, own = self.mechanism, isinstance(self.mechanism, OwnMechanism)
        if not own and not (rho and sigma):
            mechanism = self.name.replace("-both", "-forgery" if rho else "-suppression")
        suppress_by = self.suppress_by if sigma and not own else "random"
        forge_by = self.forge_by if rho and not own else "random"
        by_quotas = isinstance(self.method, ByQuotas)
        if isinstance(SELECTORS[suppress_by], Natural):
            suppress_by = "random"
        if isinstance(SELECTORS[forge_by], Natural) and by_quotas:
            forge_by = "plausible"  # only a direct search has a gain to weigh
        ranks = any(isinstance(SELECTORS[name], Ranked) for name in (suppress_by, forge_by))
        return Setting(
            mechanism,
            rho,
            sigma,
            suppress_by,
            forge_by,
            self.forged_values if rho else "uniform",
            self.target,
            self.percentage,
            self.rank_on if ranks and by_quotas else "all",
        )

    @property
    def key(self) -> str:
        """Stable text for the effective setting, such as `optimal-forgery rho=0.3 forge_by=most-voted`.

        Defaults are left out, so stored keys outlive the addition of an option.
        """
        setting = self.effective()
        own = f"@{setting.mechanism.digest}" if isinstance(setting.mechanism, OwnMechanism) else ""
        options = [
            f"{option.name}={getattr(setting, option.name)}"
            for option in fields(setting)[1:]
            if getattr(setting, option.name) != option.default
        ]
        return " ".join([setting.name + own, *options])


def _choice(given: object, kind: str, known: Collection[str]) -> str:
    name = str(given).strip().lower()
    if name not in known:
        raise unknown_name(kind, given, known)
    return name


def _resolved(given: object) -> str | OwnMechanism:
    if isinstance(given, str) and ":" not in given:
        name = ALIASES.get(given.strip().upper(), given.strip().lower())
        if name != NONE and name not in MECHANISMS:
            raise unknown_name("mechanism", given, [*MECHANISMS, *ALIASES])
        return name
    own = given if isinstance(given, OwnMechanism) else OwnMechanism.of(given)
    if own.name in (NONE, *MECHANISMS):
        raise InputError(f"A mechanism of your own cannot be called {own.name!r}, as one of ours is.")
    return own
