"""From sweeps to the points that the tables show, and the distinct cells that must be computed for them."""

from collections.abc import Sequence
from typing import Any

from preabridge.errors import InputError
from preabridge.models.interface import Recommender
from preabridge.privacy.options import OPTIONS, Choice
from preabridge.privacy.setting import Setting
from preabridge.study.cells import Cell
from preabridge.study.sweep import Sweep

# The options that are columns of every study, in their order. A mechanism's own parameters follow them.
OPTION_COLUMNS: list[str] = ["suppress_by", "forge_by", "forged_values", "target", "percentage", "rho", "sigma"]
MOST_CELLS = 250_000


class Plan:
    def __init__(self, sweeps: Sequence[Sweep], repeats: int) -> None:
        if (size := repeats * sum(map(len, sweeps))) > MOST_CELLS:
            raise InputError(
                f"This study asks for {size:,} cells, and the limit is {MOST_CELLS:,}. "
                "Use fewer rates, selectors or repeats, or make several studies."
            )
        self.sweeps, self.repeats = sweeps, repeats
        self.recommenders = _by_label(sweeps)
        _require_distinct_mechanisms(sweeps)
        asked: dict[Setting, dict[str, None]] = {}
        for sweep in sweeps:
            labels = dict.fromkeys(recommender.label for recommender in sweep.recommenders)
            for setting in sweep.settings():
                asked.setdefault(setting, {}).update(labels)

        # The unperturbed cell comes first, since every loss is measured against it.
        baseline = sweeps[0].grids[0][0].unperturbed()
        self.baseline = baseline.key
        self.settings = {baseline.key: baseline}
        self.points = []
        self._algorithms: dict[str, dict[str, None]] = {baseline.key: {}}
        for setting, labels in asked.items():
            key = setting.key
            if key not in self.settings:
                self.settings[key] = setting.effective()
            self._algorithms.setdefault(key, {}).update(labels)
            self.points.append(_columns(setting) | {"cell": key, "algorithms": list(labels)})

    def cells(self) -> list[Cell]:
        return [
            Cell(repeat, key, tuple(labels))
            for repeat in range(1, self.repeats + 1)
            for key, labels in self._algorithms.items()
        ]


def _columns(setting: Setting) -> dict[str, Any]:
    """A choice that the mechanism has no use for is empty."""
    unused = {one.name: "" for one in OPTIONS if isinstance(one, Choice) and not setting.uses(one.name)}
    names = [*OPTION_COLUMNS, *(one.name for one in setting.parameters[len(OPTIONS) :])]
    return {"mechanism": setting.mechanism.name} | {name: unused.get(name, setting.values[name]) for name in names}


def _by_label(sweeps: Sequence[Sweep]) -> dict[str, Recommender]:
    found: dict[str, Recommender] = {}
    for recommender in (recommender for sweep in sweeps for recommender in sweep.recommenders):
        if found.setdefault(recommender.label, recommender).identity != recommender.identity:
            raise InputError(f"Two different models are called {recommender.label!r}. Name them with a dict.")
    return found


def _require_distinct_mechanisms(sweeps: Sequence[Sweep]) -> None:
    found: dict[str, str] = {}
    for mechanism in (start.mechanism for sweep in sweeps for start, _ in sweep.grids):
        if found.setdefault(mechanism.name, mechanism.identity) != mechanism.identity:
            raise InputError(f"Two different mechanisms are called {mechanism.name!r}. Give each its own name.")
