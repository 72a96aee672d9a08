"""The table of algorithms, which both engines, the help and the docs use."""

from __future__ import annotations

from dataclasses import dataclass, replace

from preabridge.engines.algorithms import baselines, factors, llorma, neighbours, rankers
from preabridge.engines.algorithms.entry import MENDED, Entry, InJava, InPrea, InPython, is_mended
from preabridge.engines.interface import Problem
from preabridge.engines.rules import Rules
from preabridge.errors import InputError, unknown_name
from preabridge.parameters import Parameter, Values, checked_values, spelt, split_text

ALGORITHMS: dict[str, Entry] = {
    "const": baselines.CONST,
    "avg": baselines.AVG,
    "useravg": baselines.USERAVG,
    "itemavg": baselines.ITEMAVG,
    "random": baselines.RANDOM,
    "userbased": neighbours.USERBASED,
    "itembased": neighbours.ITEMBASED,
    "slopeone": neighbours.SLOPEONE,
    "regsvd": factors.REGSVD,
    "nmf": factors.NMF,
    "pmf": factors.PMF,
    "bpmf": factors.BPMF,
    "nlpmf": factors.NLPMF,
    "npca": factors.NPCA,
    "rank": neighbours.RANK,
    "sgllorma": llorma.SGLLORMA,
    "spllorma": llorma.SPLLORMA,
    "popular": rankers.POPULAR,
    "ease": rankers.EASE,
    "puresvd": rankers.PURESVD,
    "ials": rankers.IALS,
}
MENDED_IN_FORMAT_1 = ("userbased", "itembased", "nmf", "pmf", "nlpmf", "npca", "sgllorma", "spllorma")


def built_in() -> list[str]:
    return [name for name, entry in ALGORITHMS.items() if entry.builtin]


@dataclass(frozen=True)
class Algorithm:
    """An entry of the table, with the checked values that were given for it. The rules decide the others."""

    name: str
    given: Values
    rules: Rules = Rules.MENDED

    @classmethod
    def of(cls, name: str, given: Values, rules: Rules = Rules.MENDED) -> Algorithm:
        if name not in ALGORITHMS:
            raise unknown_name("algorithm", name, ALGORITHMS)
        values = checked_values(name, cls(name, {}, rules).declared, given)
        algorithm = cls(name, {key: values[key] for key in given}, rules)
        if rules is Rules.FORMAT_1 and algorithm.mended and name not in MENDED_IN_FORMAT_1:
            raise InputError(f"A study of format 1 cannot gain {algorithm.label}. Run that in another folder.")
        return algorithm

    @classmethod
    def parse(cls, text: str, rules: Rules = Rules.MENDED) -> Algorithm:
        return cls.of(*split_text(text), rules)

    @property
    def entry(self) -> Entry:
        return ALGORITHMS[self.name]

    @property
    def in_prea(self) -> InPrea:
        assert self.entry.original is not None, "the engine's check refuses this"
        return self.entry.original

    @property
    def builtin(self) -> InJava | InPython | None:
        return (self.entry.mended_builtin if self.mended else None) or self.entry.builtin

    @property
    def mended(self) -> bool | None:
        """None for an algorithm that is not PREA's."""
        if self.entry.original is None:
            return None
        return is_mended(self.given) if MENDED.name in self.given else not self.rules.as_prea

    @property
    def mends_predictions(self) -> bool:
        """Whether its predictions are mended too, and not its training alone."""
        return bool(self.mended) and self.rules is not Rules.FORMAT_1

    @property
    def declared(self) -> list[Parameter]:
        """Its parameters, with the defaults that hold here."""
        defaults = {**self.entry.mended_defaults} if self.mends_predictions else {}
        defaults |= self.entry.format_1_defaults if self.rules is Rules.FORMAT_1 else {}
        own = [
            replace(one, default=defaults[one.name]) if one.name in defaults else one for one in self.entry.parameters
        ]
        # With no default of "true", a label that was given mended=true still says so.
        mending = replace(MENDED, default="false" if self.rules.as_prea else None)
        return [*own, mending] if self.entry.original else own

    @property
    def parameters(self) -> Values:
        """A value for each."""
        mending = {} if self.mended is None else {MENDED.name: str(self.mended).lower()}
        return {**self._values, **mending}

    @property
    def label(self) -> str:
        return spelt(self.name, self.declared, self._values)

    @property
    def text(self) -> str:
        """What names this algorithm where nobody asks for PREA's numbers."""
        unmended = {MENDED.name: "false"} if self.mended is False else {}
        return replace(self, given={**self.given, **unmended}, rules=Rules.MENDED).label

    def unmended(self) -> Algorithm:
        """With the same values given, as PREA computes it."""
        given = {name: value for name, value in self.given.items() if name != MENDED.name}
        return Algorithm(self.name, given, self.rules if self.rules.as_prea else Rules.AS_PREA)

    def values_for(self, problem: Problem) -> Values:
        """Raises Undefined where the algorithm has no result on these ratings."""
        return {**self.parameters, MENDED.name: bool(self.mended), **self.entry.prepare(self.parameters, problem)}

    @property
    def _values(self) -> Values:
        return {one.name: self.given.get(one.name, one.default) for one in self.declared}
