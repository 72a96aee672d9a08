"""The table of algorithms, which both engines, the help and the docs use. Defaults are those of PREA's run-all mode."""

from __future__ import annotations

from dataclasses import dataclass

from preabridge.engines.algorithms import baselines, factors, llorma, neighbours, rankers
from preabridge.engines.algorithms.entry import MENDED, Entry, InPrea, is_mended
from preabridge.engines.interface import Problem
from preabridge.errors import unknown_name
from preabridge.parameters import Values, checked_values, spelt, split_text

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


def built_in() -> list[str]:
    return [name for name, entry in ALGORITHMS.items() if entry.builtin]


@dataclass(frozen=True)
class Algorithm:
    """An entry of the table, with a checked value for each of its parameters."""

    name: str
    parameters: Values

    @classmethod
    def of(cls, name: str, given: Values) -> Algorithm:
        if name not in ALGORITHMS:
            raise unknown_name("algorithm", name, ALGORITHMS)
        return cls(name, checked_values(name, ALGORITHMS[name].parameters, given))

    @classmethod
    def parse(cls, text: str) -> Algorithm:
        return cls.of(*split_text(text))

    @property
    def entry(self) -> Entry:
        return ALGORITHMS[self.name]

    @property
    def in_prea(self) -> InPrea:
        assert self.entry.original is not None, "the engine's check refuses this"
        return self.entry.original

    @property
    def label(self) -> str:
        return spelt(self.name, self.entry.parameters, self.parameters)

    def values_for(self, problem: Problem) -> Values:
        """Raises Undefined where the algorithm has no result on these ratings."""
        return {
            **self.parameters,
            MENDED.name: is_mended(self.parameters),
            **self.entry.prepare(self.parameters, problem),
        }
