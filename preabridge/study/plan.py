"""From sweeps to the points that the tables show, and the distinct cells that must be computed for them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from preabridge.engines.algorithms import Algorithm
from preabridge.errors import InputError
from preabridge.evaluation.scoring import Recommender
from preabridge.models.own import OwnModel
from preabridge.privacy.setting import Setting
from preabridge.study.cells import Cell
from preabridge.study.sweep import NAMED_CHOICES, Sweep, uses

MOST_CELLS = 250_000


class Plan:
    def __init__(self, sweeps: Sequence[Sweep], repeats: int) -> None:
        if (size := repeats * sum(map(len, sweeps))) > MOST_CELLS:
            raise InputError(
                f"This study asks for {size:,} cells, and the limit is {MOST_CELLS:,}. "
                "Use fewer rates, selectors or repeats, or make several studies."
            )
        self.repeats = repeats
        self.recommenders = _by_label(sweeps)
        _require_distinct_names([mechanism for sweep in sweeps for mechanism in sweep.mechanisms])
        asked: dict[Setting, dict[str, None]] = {}
        for sweep in sweeps:
            labels = dict.fromkeys(recommender.label for recommender in sweep.recommenders)
            for setting in sweep.settings():
                asked.setdefault(setting, {}).update(labels)

        # Rate 0 comes first, since every loss is measured against it.
        baseline = sweeps[0].mechanisms[0].effective()
        self.baseline = baseline.key
        self.settings = {baseline.key: baseline}
        self.points = []
        self._algorithms: dict[str, dict[str, None]] = {baseline.key: {}}
        for setting, labels in asked.items():
            key = setting.key
            self.settings.setdefault(key, setting.effective())
            self._algorithms.setdefault(key, {}).update(labels)
            self.points.append(_columns(setting) | {"cell": key, "algorithms": list(labels)})

    def cells(self) -> list[Cell]:
        return [
            Cell(repeat, key, tuple(labels))
            for repeat in range(1, self.repeats + 1)
            for key, labels in self._algorithms.items()
        ]


def _columns(setting: Setting) -> dict[str, Any]:
    names = {name: getattr(setting, name) if uses(setting, name) else "" for name in NAMED_CHOICES}
    rates = {"percentage": setting.percentage, "rho": setting.rho, "sigma": setting.sigma}
    return {"mechanism": setting.name, **names, "target": setting.target, **rates}


def _by_label(sweeps: Sequence[Sweep]) -> dict[str, Recommender]:
    found: dict[str, Recommender] = {}
    for recommender in (recommender for sweep in sweeps for recommender in sweep.recommenders):
        if essence(found.setdefault(recommender.label, recommender)) != essence(recommender):
            raise InputError(f"Two different models are called {recommender.label!r}. Name them with a dict.")
    return found


def essence(recommender: Recommender) -> str:
    """What the recommender is, whatever its label."""
    if isinstance(recommender, OwnModel):
        return recommender.identity()
    return Algorithm(recommender.name, recommender.parameters).label


def _require_distinct_names(mechanisms: Sequence[Setting]) -> None:
    found: dict[str, str] = {}
    for mechanism in mechanisms:
        key = replace(mechanism, rho=1.0, sigma=1.0).key
        if found.setdefault(mechanism.name, key) != key:
            raise InputError(f"Two different mechanisms are called {mechanism.name!r}. Give each its own name.")
