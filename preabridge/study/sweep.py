"""A sweep: mechanisms, selectors, value rules and rates, each crossed with the others."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from preabridge.engines.prea.classpath import Places
from preabridge.errors import InputError, unknown_name
from preabridge.models.choice import recommenders
from preabridge.models.interface import Recommender
from preabridge.parameters import Parameter, Values
from preabridge.privacy.mechanisms import mechanism_in
from preabridge.privacy.options import FORGE_BY, PERCENTAGE, RHO, SIGMA, SUPPRESS_BY, VALUE_RULE, Strength
from preabridge.privacy.setting import Setting

DEFAULTS = {"mechanisms": ["optimal-suppression", "optimal-forgery"], "algorithms": ["userbased"]}
CROSSED = (SUPPRESS_BY, FORGE_BY, VALUE_RULE, PERCENTAGE, RHO, SIGMA)  # the last varies fastest
# Keeps 0.1 * 3 and 0.3 one rate.
RATE_DECIMALS = 12

Axes = dict[str, list[Any]]  # the values that each parameter takes


def as_list(given: object) -> list[Any]:
    """One value or several."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]


@dataclass(frozen=True)
class Sweep:
    grids: list[tuple[Setting, Axes]]  # for each mechanism: its setting at rate 0, and what varies from there
    recommenders: list[Recommender]
    given: frozenset[str]  # the options that the user listed

    @classmethod
    def of(cls, given: Values, fixed: Values, classpath: Places | None = None) -> Sweep:
        """`fixed` has the options that a whole study shares."""
        keys = [*DEFAULTS, *(one.name for one in CROSSED)]
        for name in given:
            if name not in keys:
                raise unknown_name("key of a sweep", name, keys)
            if not as_list(given[name]):
                raise InputError(f"{name} is empty. List at least one, or leave it out for the default.")
        # Options are checked even where no mechanism uses them.
        axes = {one.name: _axis(one, given[one.name]) for one in CROSSED if one.name in given}
        grids = []
        for mechanism, in_text in map(mechanism_in, as_list(given.get("mechanisms", DEFAULTS["mechanisms"]))):
            start, chosen = Setting.of(mechanism, fixed), axes | dict(in_text)
            varied = [one for one in (*CROSSED, *mechanism.parameters) if one.name not in fixed or one.name in in_text]
            grids.append(
                (start, {one.name: _axis(one, chosen.get(one.name)) for one in varied if start.uses(one.name)})
            )
        return cls(grids, recommenders(given.get("algorithms", DEFAULTS["algorithms"]), classpath), frozenset(axes))

    def __len__(self) -> int:
        return sum(math.prod(map(len, axes.values())) for _, axes in self.grids)

    def settings(self) -> Iterator[Setting]:
        for start, axes in self.grids:
            for values in itertools.product(*axes.values()):
                yield Setting(start.mechanism, {**start.values, **dict(zip(axes, values, strict=True))})

    def axes(self) -> Axes:
        """Of all its mechanisms together."""
        merged: dict[str, dict[Any, None]] = {one.name: {} for one in CROSSED}
        for name, values in (axis for _, axes in self.grids for axis in axes.items()):
            merged.setdefault(name, {}).update(dict.fromkeys(values))
        return {name: list(values) for name, values in merged.items() if values}

    def describe(self) -> Axes:
        return {
            "mechanisms": [start.mechanism.name for start, _ in self.grids],
            "algorithms": [recommender.label for recommender in self.recommenders],
            **self.axes(),
        }


def _axis(parameter: Parameter, given: object) -> list[Any]:
    """Names stay in their order, and numbers are sorted. A strength also takes the value that changes nothing."""
    values = [] if given is None else [parameter.parse(value, "a study") for value in as_list(given)]
    if isinstance(parameter, Strength):
        values = [parameter.default, *(values or parameter.grid)]
    if isinstance(parameter.kind, type):
        values = sorted({round(value, RATE_DECIMALS) for value in values})
    return values or [parameter.default]
