"""A study's definition: checked whole before any work starts."""

from __future__ import annotations

import hashlib
import inspect
import json
import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from preabridge.data.dataset import THESIS_TRAIN_RATIO
from preabridge.data.load import load
from preabridge.engines.algorithms import Algorithm
from preabridge.engines.choice import open_engine
from preabridge.errors import InputError, unknown_name, whole_number
from preabridge.privacy.attacks import check_attack
from preabridge.study.cells import Workbench
from preabridge.study.plan import Plan, essence
from preabridge.study.sweep import Sweep, listed
from preabridge.thesis.experiments import is_movielens_100k

READING = tuple(inspect.signature(load).parameters)[1:]

Names = str | Sequence[str] | None
Rates = float | Sequence[float] | None


class Definition:
    kind = "study"

    def __init__(
        self,
        data: Any,
        mechanisms: Any = None,
        algorithms: Any = None,
        *,
        suppress_by: Names = None,
        forge_by: Names = None,
        forged_values: Names = None,
        rho: Rates = None,
        sigma: Rates = None,
        percentage: Rates = None,
        sweeps: Sequence[Mapping[str, Any]] | None = None,
        train_ratio: float | None = None,
        repeats: int = 3,
        seed: int = 0,
        rank_on: str = "all",
        target: str = "population",
        attacks: Names = None,
        engine: str = "builtin",
        prea: str | PathLike[str] | None = None,
        keep_files: bool = False,
        **reading: Any,
    ) -> None:
        for name in reading:
            if name not in READING:
                raise unknown_name("argument of a study", name, ARGUMENTS)
        if not isinstance(keep_files, bool):
            raise InputError(f"keep_files must be true or false, not {keep_files!r}.")
        common = {
            "mechanisms": mechanisms,
            "algorithms": algorithms,
            "suppress_by": suppress_by,
            "forge_by": forge_by,
            "forged_values": forged_values,
            "rho": rho,
            "sigma": sigma,
            "percentage": percentage,
        }
        self._sweeps = _sweeps(common, sweeps, target, rank_on)
        self._plan = Plan(self._sweeps, whole_number("repeats", repeats, 1))
        self._prea, self._keep_files = prea, keep_files
        chosen_engine = open_engine(engine, prea)
        algorithms_of_prea = [found for found in self._plan.recommenders.values() if isinstance(found, Algorithm)]
        doubts = [doubt for algorithm in algorithms_of_prea for doubt in chosen_engine.check(algorithm)]
        self._warnings = list(dict.fromkeys([*doubts, *_idle_choices(self._sweeps)]))

        dataset = load(data, **reading)
        dataset.require_categories()
        if dataset.given_test is None:
            train_ratio = THESIS_TRAIN_RATIO if train_ratio is None else train_ratio
        elif train_ratio is not None:
            raise InputError(f"{dataset.name} comes with its own test set, so train_ratio cannot apply.")
        if keep_files and not (dataset.scale.is_positive_whole and dataset.scale.maximum <= 9):
            raise InputError(
                f"--keep-files writes PREA's ARFF, which holds whole ratings from 1 to 9, not {dataset.scale}."
            )
        attack_names = list(dict.fromkeys(map(str, listed(attacks or []))))
        for attack in attack_names:
            check_attack(attack, dataset)
        self._bench = Workbench(
            dataset,
            train_ratio,
            whole_number("seed", seed, 0),
            chosen_engine,
            self._plan.settings,
            self._plan.recommenders,
            attack_names,
        )
        self._bench.split(1)  # refuses a ratio that leaves nothing to test
        for warning in self._warnings:
            warnings.warn(warning, stacklevel=2)

    def __repr__(self) -> str:
        return f"<Study of {self._bench.data.name}: {len(self._plan.cells()):,} cells>"

    def _facts(self) -> dict[str, Any]:
        """What the store keeps about the study. A folder is this study's when `identity` is equal."""
        bench, plan, data = self._bench, self._plan, self._bench.data
        first = self._sweeps[0].mechanisms[0]
        shared = {
            "seed": bench.seed,
            "repeats": plan.repeats,
            "train_ratio": None if bench.train_ratio is None else float(bench.train_ratio),
        }
        # The original's hash is part of a study; our own engine's version may change between runs.
        engine = {"name": bench.engine.name} | (bench.engine.identity() if bench.engine.name == "prea" else {})
        points = sorted(json.dumps(point | {"algorithms": sorted(point["algorithms"])}) for point in plan.points)
        identity = shared | {
            "kind": self.kind,
            "data": data.fingerprint,
            "engine": engine,
            "algorithms": {label: essence(recommender) for label, recommender in plan.recommenders.items()},
            "attacks": {attack: _attribute_hash(bench, attack) for attack in bench.attacks},
            "settings": _hash("".join(points)),
        }
        definition = shared | {
            "target": first.target,
            "rank_on": first.rank_on,
            "attacks": list(bench.attacks),
            "algorithms": list(plan.recommenders),
            "sweeps": [sweep.describe() for sweep in self._sweeps],
        }
        info = {
            "kind": self.kind,
            "cells": len(plan.settings) * plan.repeats,
            "baseline": plan.baseline,
            "warnings": self._warnings,
            "definition": definition,
            "engine": {"name": bench.engine.name} | bench.engine.identity(),
            "data": {
                "name": data.name,
                "hash": data.fingerprint,
                "users": len(data.user_ids),
                "items": len(data.item_ids),
                "ratings": len(data.matrix),
                "scale": str(data.scale),
                "categories": list(data.require_categories().names),
                "is_movielens_100k": is_movielens_100k(data),
            },
        }
        return {"identity": identity, "info": info, "points": plan.points, "user_ids": data.user_ids.tolist()}


ARGUMENTS = (*tuple(inspect.signature(Definition).parameters)[:-1], *READING)


def _sweeps(common: Mapping[str, Any], own: object, target: str, rank_on: str) -> list[Sweep]:
    """Each sweep takes from the study whatever it does not set itself."""
    given = {name: value for name, value in common.items() if value is not None}
    tables = listed(own or {})
    if not all(isinstance(table, Mapping) for table in tables):
        raise InputError("sweeps must be a list of tables, each with keys such as mechanisms and rho.")
    return [Sweep.of(given | dict(table), target, rank_on) for table in tables]


def _idle_choices(sweeps: Sequence[Sweep]) -> list[str]:
    given = {name for sweep in sweeps for name in sweep.given & set(sweep.choices)}
    idle = given.difference(*(sweep.used_choices() for sweep in sweeps))
    return [f"{name} has no effect on this study's mechanisms (rho forges, sigma suppresses)." for name in sorted(idle)]


def _attribute_hash(bench: Workbench, attack: str) -> str:
    attributes = bench.data.user_attributes
    return _hash(attributes.to_csv()) if attributes is not None and attack.startswith("infer") else ""


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
