"""Fitting on the original PREA, through its own reader, splitter and recommenders."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from preabridge.engines import jvm
from preabridge.engines.algorithms import ALGORITHMS, Algorithm
from preabridge.engines.interface import Model, Problem, Stop
from preabridge.engines.prea.handover import java_input, new_toolkit
from preabridge.engines.prea.location import Installation
from preabridge.engines.prea.model import PreaModel, bridge_class, only_held_out, printed_lines
from preabridge.engines.rules import AS_PREA
from preabridge.errors import InputError


@dataclass(frozen=True)
class PreaEngine:
    installation: Installation
    name = "prea"

    @classmethod
    def find(cls, path: str | os.PathLike[str] | None = None) -> PreaEngine:
        """The copy at `path`, or else at PREA_HOME. No JVM is started."""
        return cls(Installation.find(path))

    def identity(self) -> dict[str, str]:
        return {"version": self.installation.version, "classes": self.installation.digest}

    def original(self) -> PreaEngine:
        return self

    def describe(self) -> list[str]:
        """What was found, which algorithms can run, and why the others cannot."""
        found = self.installation
        by_refusal: dict[str | None, list[str]] = {None: []}
        for name in (name for name, entry in ALGORITHMS.items() if entry.original):
            by_refusal.setdefault(self._refusal(Algorithm.of(name, {}, AS_PREA)), []).append(name)
        return [
            f"PREA {found.version} in {found.classes} (hash of its classes: {found.digest})",
            f"UJMP: {found.ujmp or 'not found'}",
            f"Can run: {', '.join(by_refusal.pop(None))}",
            *(f"Cannot run {', '.join(names)}: {reason}" for reason, names in by_refusal.items()),
        ]

    def check(self, algorithm: Algorithm) -> list[str]:
        entry, version = algorithm.entry, self.installation.version
        if reason := self._refusal(algorithm):
            raise InputError(f"PREA {version} cannot run {algorithm.label}: {reason}.")
        return list(filter(None, [algorithm.in_prea.faults.get(version), entry.caution(algorithm.parameters)]))

    def fit(self, problem: Problem, algorithm: Algorithm, seed: int, stop: Stop = None) -> Model:
        self.check(algorithm)
        way = algorithm.in_prea
        if way.other_pairs == "never" and len(problem.held_out) == 0:
            raise only_held_out(algorithm)
        first = way.anchor and Algorithm.parse(way.anchor(algorithm.parameters), AS_PREA)
        anchor = constructor_call(first, problem, False) if first else []
        call = constructor_call(algorithm, problem, way.counts_rounds)
        if (needed := 8 * way.least_doubles(problem)) > jvm.heap_bytes():
            raise jvm.out_of_heap(f"PREA's {algorithm.name} needs at least {needed >> 20:,} MB for these ratings.")

        def job(flag: Any) -> Model:
            with java_input(problem) as given:
                fitted = bridge_class("FittedModel")(_toolkit(self.installation), given, seed)
                result = fitted.fit(call, anchor, flag)
            printed, rounds = printed_lines(result, algorithm), int(result.rounds) if way.counts_rounds else None
            return PreaModel(fitted, problem, printed, rounds, float(result.seconds), algorithm)

        return jvm.call(job, stop)

    def _refusal(self, algorithm: Algorithm) -> str | None:
        """Why this copy cannot run the algorithm on any ratings."""
        if (way := algorithm.entry.original) is None:
            return "only the built-in engine has it"
        if algorithm.mended:
            return "only the built-in engine has mended=true"
        if way.needs_ujmp and self.installation.ujmp is None:
            return "it needs the UJMP library: put ujmp-complete-0.2.5.jar in PREA's folder, or beside its jar"
        if f"prea.recommender.{way.class_name}" in self.installation.edited:
            return "this copy's class was edited for a study of drugs and gives wrong numbers: use an unedited copy"
        return way.refusal(algorithm.parameters)


def constructor_call(algorithm: Algorithm, problem: Problem, verbose: bool) -> list[str]:
    """The class's name, then its arguments as text."""
    way, values = algorithm.in_prea, {**algorithm.values_for(problem), "verbose": verbose}
    return [f"prea.recommender.{way.class_name}", *(str(argument).format_map(values) for argument in way.arguments)]


@lru_cache(maxsize=4)
def _toolkit(installation: Installation) -> Any:
    return new_toolkit(installation.read(), {})
