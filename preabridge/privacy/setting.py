"""One way of perturbing: a mechanism, with a value for each of its parameters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from preabridge.errors import InputError
from preabridge.privacy.mechanisms import mechanism_in
from preabridge.privacy.mechanisms.interface import Mechanism
from preabridge.privacy.mechanisms.quotas import NONE
from preabridge.privacy.options import FOR_EVERY_MECHANISM, OPTIONS, RANK_ON, Choice, Strength
from preabridge.support.parameters import Parameter, Values, checked_values


@dataclass(frozen=True)
class Setting:
    mechanism: Mechanism
    values: Values  # of every one of `parameters`, checked

    @classmethod
    def of(cls, mechanism: Mechanism, given: Values) -> Setting:
        """Any of the thesis's options may be given, used or not, as a study crosses them over several mechanisms."""
        return cls(mechanism, checked_values(mechanism.name, cls(mechanism, {}).parameters, given))

    @classmethod
    def parse(cls, mechanism: object, rank_on: str | None = None, **options: Any) -> Setting:
        """From what a user gives as a mechanism, and the options beside it. One that it has no use for is refused."""
        found, in_text = mechanism_in(mechanism, options)
        if rank_on is not None:
            options["rank_on"] = rank_on
        elif RANK_ON in found.parameters and "rank_on" not in in_text:
            options["rank_on"] = "train"  # RANK_ON.default is only what stored keys leave out
        for name in in_text.keys() & cls.of(found, options).changed().keys():
            raise InputError(f"{name} is given twice: in {mechanism!r}, and on its own.")
        setting = cls.of(found, options | dict(in_text))
        if unused := [name for name in setting.changed() if not setting.uses(name)]:
            own = ", ".join(one.name for one in found.parameters) or "none"
            raise InputError(f"{found.name} takes no {' and no '.join(unused)}. Its parameters are: {own}.")
        return setting

    def __hash__(self) -> int:
        return hash((self.mechanism.identity, *self.values.values()))

    @property
    def parameters(self) -> list[Parameter]:
        """The thesis's options, which a mechanism need not use, and then its own."""
        return list({one.name: one for one in (*OPTIONS, *self.mechanism.parameters)}.values())

    def uses(self, name: str) -> bool:
        return any(one.name == name for one in (*self.mechanism.parameters, *FOR_EVERY_MECHANISM))

    def changed(self) -> dict[str, Any]:
        """The values that are not their defaults."""
        return {one.name: self.values[one.name] for one in self.parameters if self.values[one.name] != one.default}

    def strengths(self) -> set[str]:
        """The names of those that are not at the value that changes nothing."""
        return {one.name for one in self.parameters if isinstance(one, Strength)} & self.changed().keys()

    @property
    def rests(self) -> bool:
        """Whether it changes nothing."""
        return self.mechanism.rests(self.values) or not self.values["percentage"]

    @property
    def forges(self) -> bool:
        return not self.rests and self.mechanism.forges(self.effective().values)

    def unperturbed(self) -> Setting:
        return Setting.of(NONE, {"target": self.values["target"]})

    def effective(self) -> Setting:
        """The same perturbation, with whatever has no effect back at its default.

        The target always stays, because risk is measured against it.
        """
        if self.rests:
            return self.unperturbed()
        at_work = set(filter(self.uses, self.strengths()))
        idle = {
            one.name: one.default
            for one in self.parameters
            if not self.uses(one.name) or (isinstance(one, Choice) and one.needs not in (None, *at_work))
        }
        mechanism, values = self.mechanism.simplest({**self.values, **idle})
        return Setting.of(mechanism, {name: value for name, value in values.items() if value is not None})

    @property
    def key(self) -> str:
        """Stable text for the effective setting, such as `optimal-forgery rho=0.3 forge_by=most-voted`.

        Defaults are left out, so stored keys outlive the addition of an option.
        """
        setting = self.effective()
        return " ".join([setting.mechanism.identity, *(f"{name}={value}" for name, value in setting.changed().items())])
