"""Scoring a sample of a study's cells again on the original PREA."""

import math
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from preabridge.engines.choice import Engine
from preabridge.errors import EngineError, InputError
from preabridge.evaluation.metrics import Metric
from preabridge.seeds import stream
from preabridge.study.cells import Cell, CellRunner
from preabridge.study.store import StoredCells

TOLERANCE, TOLERANCE_UNDER_TIES = 1e-4, 0.005


class Verification:
    """`count` cells drawn by the study's seed. A task is one of PREA's algorithms in one of them."""

    def __init__(self, runner: CellRunner, cells: Sequence[Cell], count: int, original: Engine) -> None:
        algorithms = {
            label: one for label, one in runner.recommenders.items() if one.engine_name(original) == original.name
        }
        if not algorithms:
            raise InputError("--verify scores PREA's algorithms again, and this study has none.")
        for algorithm in algorithms.values():
            algorithm.check(original)
        candidates = [cell for cell in cells if algorithms.keys() & cell.algorithms]
        drawn = [candidates[index] for index in stream(runner.seed, "verify").permutation(len(candidates))[:count]]
        self.tasks = [
            replace(cell, algorithms=(label,)) for cell in drawn for label in cell.algorithms if label in algorithms
        ]
        self._runner = replace(runner, engine=original, attacks=())
        self._copy = ", ".join(f"{name} {value}" for name, value in original.identity().items())

    def compare(self, stored: StoredCells, task: Cell, stop: threading.Event) -> list[dict[str, Any]]:
        """A row for each metric."""
        (label,) = task.algorithms
        ours, theirs = stored[task.repeat, task.key].scores[label], self._runner.compute(task, stop).scores[label]
        if theirs["status"] == "failed":
            raise EngineError(f"The original PREA could not verify {label} in {task.key}: {theirs['reason']}")
        place = {"repeat": task.repeat, "cell": task.key, "algorithm": label}
        return [
            place
            | {"metric": name}
            | _difference(metric, ours.get(name, math.nan), theirs[name])
            | {"prea": self._copy}
            for name, metric in self._runner.yardstick.metrics.items()
        ]


def _difference(metric: Metric, ours: float, original: float) -> dict[str, Any]:
    if math.isnan(ours) or math.isnan(original):
        difference = 0.0 if math.isnan(ours) and math.isnan(original) else math.inf
    else:
        difference = abs(ours - original)
    tolerance = TOLERANCE_UNDER_TIES if metric.sees_ties else TOLERANCE
    figures = {"ours": ours, "original": original, "difference": difference, "tolerance": tolerance}
    return {**figures, "passed": difference <= tolerance}


def verdict(rows: pd.DataFrame) -> str:
    """The largest difference in words or, where any is past its tolerance, the largest of those."""
    failed = rows[~rows["passed"]]
    worst = (rows if failed.empty else failed).sort_values("difference", kind="stable").iloc[-1]
    cells = len(rows[["repeat", "cell"]].drop_duplicates())
    return (
        f"Verification {'passed' if failed.empty else 'FAILED'} on {cells:,} cells scored again by the original PREA. "
        f"Largest difference: {worst['difference']:.2g}, against a tolerance of {worst['tolerance']:g} "
        f"({worst['metric']} of {worst['algorithm']}; repeat {worst['repeat']}, {worst['cell']})."
    )
