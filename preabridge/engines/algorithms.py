"""The table of PREA's algorithms, which both engines, the help and the docs use."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from preabridge.errors import InputError, unknown_name

Value = int | float | str | None

SIMILARITIES = ("pearson", "cosine", "msd", "mad", "invuserfreq")
BUILTIN_SIMILARITIES = SIMILARITIES[:2]
JAVA_INT_MAX = 2**31 - 1
MOST_FACTORS = 10_000


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: type[int] | type[float] | tuple[str, ...]  # a tuple lists the choices
    default: Value
    least: float = 0
    most: float = JAVA_INT_MAX

    def parse(self, given: object, algorithm: str) -> Value:
        if isinstance(self.kind, tuple):
            if str(given).lower() not in self.kind:
                raise unknown_name(f"{self.name} for {algorithm}", given, self.kind)
            return str(given).lower()
        try:
            number = float(str(given))
        except ValueError:
            number = math.nan
        if not self.least <= number <= self.most or (self.kind is int and number % 1):
            kind = "a whole number" if self.kind is int else "a number"
            raise InputError(
                f"{self.name} of {algorithm} must be {kind} from {self.least:,} to {self.most:,}, not {given!r}."
            )
        return self.kind(number)


@dataclass(frozen=True)
class Entry:
    summary: str
    parameters: tuple[Parameter, ...] = ()
    builtin: bool = False


def _count(name: str, default: int, most: int = JAVA_INT_MAX) -> Parameter:
    return Parameter(name, int, default, 1, most)


def _factors(default: int) -> Parameter:
    return _count("factors", default, MOST_FACTORS)


def _real(name: str, default: float, most: float = JAVA_INT_MAX) -> Parameter:
    return Parameter(name, float, float(default), 0, most)


def _rating(name: str) -> Parameter:
    """A value on the user's scale."""
    return Parameter(name, float, None, -JAVA_INT_MAX)


RATING_PARAMETERS = ("value", "default_vote")
_NEIGHBOURS = (_count("k", 50), Parameter("similarity", SIMILARITIES, "pearson"), _rating("default_vote"))


def _llorma(rate: float, last: Parameter) -> tuple[Parameter, ...]:
    sizes = (_count("rank", 5, MOST_FACTORS), _real("rate", rate), _real("regulariser", 0.001))
    local_models = (_count("models", 50, MOST_FACTORS), _real("width", 0.8))
    return (*sizes, _count("rounds", 100), *local_models, _real("anchor_regulariser", 0.1), last)


# Defaults are the values of PREA's run-all mode.
ALGORITHMS: dict[str, Entry] = {
    "const": Entry("One value for all: the middle of the scale, unless given", (_rating("value"),), True),
    "avg": Entry("The mean of all training ratings", builtin=True),
    "useravg": Entry("The user's mean", builtin=True),
    "itemavg": Entry("The item's mean", builtin=True),
    "random": Entry("Uniform over the scale", builtin=True),
    "userbased": Entry("The k most similar users who rated the item", _NEIGHBOURS, True),
    "itembased": Entry("The k most similar items that the user rated", _NEIGHBOURS, True),
    "slopeone": Entry("Weighted Slope One", builtin=True),
    "regsvd": Entry(
        "Regularised SVD, by stochastic gradient descent",
        (_factors(10), _real("rate", 0.005), _real("regulariser", 0.1), _count("rounds", 200)),
        True,
    ),
    "nmf": Entry(
        "Non-negative matrix factorisation",
        (_factors(4), _real("regulariser", 0.001), _count("rounds", 200), _real("validation", 0.005, 1)),
        True,
    ),
    "pmf": Entry(
        "Probabilistic matrix factorisation",
        (
            _factors(10),
            _real("rate", 50),
            _real("regulariser", 0.4),
            _real("momentum", 0.8, 1),
            _count("rounds", 200),
        ),
        True,
    ),
    "bpmf": Entry("Bayesian probabilistic matrix factorisation", (_factors(2), _count("rounds", 20))),
    "nlpmf": Entry(
        "Non-linear probabilistic matrix factorisation",
        (
            _factors(10),
            _real("rate", 0.0001),
            _real("momentum", 0.9, 1),
            _count("rounds", 2),
            _real("inverse_width", 1),
            _real("rbf_variance", 1),
            _real("bias_variance", 0.11),
            _real("noise_variance", 5),
        ),
    ),
    "npca": Entry("Fast non-parametric PCA", (_real("validation", 0.15, 1), _count("rounds", 50))),
    "rank": Entry("Rank-based neighbours", (_real("width", 0.02), Parameter("loss", ("mean", "asymmetric"), "mean"))),
    "sgllorma": Entry("Global local low-rank matrix approximation", _llorma(0.1, _real("validation", 0.01, 1))),
    "spllorma": Entry("Parallel local low-rank matrix approximation", _llorma(0.01, _count("threads", 8, 256))),
}


@dataclass(frozen=True)
class Algorithm:
    """One of PREA's algorithms, with a checked value for each of its parameters."""

    name: str
    parameters: Mapping[str, Value]

    @classmethod
    def of(cls, name: str, given: Mapping[str, object]) -> Algorithm:
        if name not in ALGORITHMS:
            raise unknown_name("algorithm", name, ALGORITHMS)
        known = {parameter.name: parameter for parameter in ALGORITHMS[name].parameters}
        values = {key: parameter.default for key, parameter in known.items()}
        for key, value in given.items():
            if not known:
                raise InputError(f"{name} takes no parameters, but was given {key!r}.")
            if key not in known:
                raise unknown_name(f"parameter of {name}", key, known)
            values[key] = known[key].parse(value, name)
        return cls(name, values)

    @classmethod
    def parse(cls, text: str) -> Algorithm:
        """From text such as `userbased:k=20,similarity=cosine`."""
        name, _, listed = text.partition(":")
        given: dict[str, object] = {}
        for pair in filter(str.strip, listed.split(",")):
            key, equals, value = map(str.strip, pair.partition("="))
            if not equals or key in given:
                raise InputError(f"In {text!r}, give each parameter once and by name, as in userbased:k=20.")
            given[key] = value
        return cls.of(name.strip().lower(), given)

    @property
    def label(self) -> str:
        """The name, with the parameters that differ from their defaults. `parse` reads it back."""
        changed = [
            f"{parameter.name}={str(self.parameters[parameter.name]).removesuffix('.0')}"
            for parameter in ALGORITHMS[self.name].parameters
            if self.parameters[parameter.name] != parameter.default
        ]
        return f"{self.name}:{','.join(changed)}" if changed else self.name

    @property
    def in_builtin(self) -> bool:
        return (
            ALGORITHMS[self.name].builtin
            and self.parameters.get("similarity", "pearson") in BUILTIN_SIMILARITIES
            and self.parameters.get("default_vote") is None
        )
