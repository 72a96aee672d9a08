"""A study's stored results, as tables."""

from __future__ import annotations

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from preabridge.arrays import Floats
from preabridge.engines.interface import METRICS
from preabridge.errors import InputError
from preabridge.study.store import Store
from preabridge.tabular.spreadsheet import write_csv
from preabridge.thesis.claims import scorecard

SETTING = ["mechanism", "suppress_by", "forge_by", "forged_values", "target", "percentage", "rho", "sigma"]
LOSSES = {"mae_loss": "mae", "rmse_loss": "rmse"}
COUNTS = ["original_ratings", "train_ratings", "suppressed", "forged", "users_emptied"]
ERRORS = [f"{kind}_error_{step}" for kind in ("rounding", "shortfall") for step in ("suppression", "forgery")]
PRIVACY = ["risk_reduction", "realised_risk_reduction", "users_worse_off", "changed_share"]
MEASURED = [*METRICS, *LOSSES, *PRIVACY, *COUNTS, *ERRORS]
SCORE_COUNTS = ["fallbacks", "cold_predictions", "rounds"]
BASELINES = [f"baseline_{metric}" for metric in LOSSES.values()]
DETAILS = [*SCORE_COUNTS, "seconds", "status", "reason", "notes", "cell"]
OUTPUTS = ("results.csv", "summary.csv", "claims.csv", "verification.csv", "report.html", "figures", "cells")


class Results:
    """What a study's folder holds. `Study.run` returns one, and `Results(folder)` opens one.

    `info` has the definition, the data's description and hash, the engine, the versions and any warnings.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        with Store.open(self.folder) as store:
            self.info: dict[str, Any] = store.fact("info") | {"versions": store.fact("versions")}
            self._points: list[dict[str, Any]] = store.fact("points")
            self._user_ids = store.fact("user_ids")
            self._verification = store.fact("verification")
            self._cells = {(cell.repeat, cell.key): cell for cell in store.cells()}

    def __repr__(self) -> str:
        return f"<Results in {self.folder}: {len(self._cells):,} of {self.info['cells']:,} cells>"

    @property
    def missing_cells(self) -> int:
        """How many cells a stopped run has yet to compute."""
        return int(self.info["cells"]) - len(self._cells)

    @cached_property
    def table(self) -> pd.DataFrame:
        """results.csv: a row for each repeat, setting and algorithm. Losses are against the same repeat's rate 0."""
        return self._rows.drop(columns=BASELINES)

    @cached_property
    def attack_columns(self) -> list[str]:
        found = dict.fromkeys(name for _, cell in sorted(self._cells.items()) for name in cell.measures)
        return [name for name in found if name not in MEASURED]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """summary.csv: means over repeats, with `_min` and `_max` for the losses, the privacy and the attacks.

        As in the thesis, a loss compares mean metrics. Where any repeat lacks a figure, there is no mean.
        """
        groups = self._rows.groupby([*SETTING, "algorithm", "engine", "cell"], sort=False)
        averaged = [*MEASURED, *self.attack_columns, *BASELINES]
        complete = groups[averaged].count().eq(groups.size(), axis=0)
        means = groups[averaged].mean().where(complete)
        for loss, metric in LOSSES.items():
            means[loss] = _loss(means[metric], means.pop(f"baseline_{metric}"))
        spread = [*LOSSES, *PRIVACY, *self.attack_columns]
        extremes = [groups[spread].agg(end).where(complete[spread]).add_suffix(f"_{end}") for end in ("min", "max")]
        return pd.concat([groups.size().rename("repeats"), means, *extremes], axis=1).reset_index()

    @cached_property
    def claims(self) -> pd.DataFrame | None:
        """claims.csv, for a finished reproduction. `holds` is missing unless the data is MovieLens 100K."""
        if self.info["kind"] != "reproduction" or self.missing_cells:
            return None
        return scorecard(self.summary, self.users, judged=self.info["data"]["is_movielens_100k"])

    @property
    def verification(self) -> pd.DataFrame | None:
        """The sampled cells that the original PREA scored again: a row for each metric, with both figures."""
        return None if self._verification is None else pd.DataFrame(self._verification)

    def users(self, cell: str) -> pd.DataFrame:
        """Each user's risks and errors, for each repeat of a value in the tables' `cell` column."""
        with Store.open(self.folder) as store:
            repeats = store.users(cell)
        if not repeats:
            raise InputError(f"{self.folder} has no users' figures for the cell {cell!r}.")
        frames = [
            pd.DataFrame({"repeat": repeat, "user": self._user_ids, **columns}) for repeat, columns in repeats.items()
        ]
        return pd.concat(frames, ignore_index=True)

    def best(self, max_loss: float) -> pd.DataFrame:
        """For each algorithm, the setting that lowers the realised risk most within `max_loss` of RMSE (0.01 is 1%).

        Risk is a mean over those who perturb, so each percentage of users has its own row.
        """
        ranked = _most_private_first(self._within(max_loss))
        return ranked.drop_duplicates(["algorithm", "percentage"]).sort_index().reset_index(drop=True)

    def best_for_all(self, max_loss: float) -> pd.DataFrame:
        """Like `best`, but one setting with which every algorithm stays within the loss.

        Its row is that of the algorithm that loses most. A setting that some algorithm has no result for is left out.
        """
        within = self._within(max_loss)
        passed = within.groupby("cell")["algorithm"].transform("nunique")
        by_all = within[passed == self.summary["algorithm"].nunique()]
        worst = by_all.sort_values("rmse_loss", ascending=False, kind="stable").drop_duplicates("cell")
        ranked = _most_private_first(worst)
        return ranked.drop_duplicates("percentage").sort_values("percentage").reset_index(drop=True)

    def _within(self, max_loss: float) -> pd.DataFrame:
        if not np.isfinite(max_loss):
            raise InputError(f"The greatest loss must be a finite number, not {max_loss}.")
        summary = self.summary
        return summary[(summary["rmse_loss"] <= max_loss) & (summary["realised_risk_reduction"] > 0)]

    def write_tables(self) -> None:
        """Write the CSV files from the store."""
        write_csv(self.table, self.folder / "results.csv")
        write_csv(self.summary, self.folder / "summary.csv")
        if self.claims is not None:
            holds = self.claims["holds"].map({True: "true", False: "false"})
            write_csv(self.claims.assign(holds=holds), self.folder / "claims.csv")
        if self.verification is not None:
            write_csv(self.verification, self.folder / "verification.csv")

    @cached_property
    def _rows(self) -> pd.DataFrame:
        rows = []
        for repeat in range(1, self.info["definition"]["repeats"] + 1):
            baseline = self._cells.get((repeat, self.info["baseline"]))
            for point in self._points:
                if cell := self._cells.get((repeat, point["cell"])):
                    for label in point["algorithms"]:
                        unperturbed = baseline.scores[label] if baseline else {}
                        against = {f"baseline_{metric}": unperturbed.get(metric) for metric in LOSSES.values()}
                        named = {"repeat": repeat, "algorithm": label}
                        rows.append(point | named | cell.measures | cell.scores[label] | against)
        numbers = [*MEASURED, *self.attack_columns]
        table = pd.DataFrame(rows, columns=["repeat", *SETTING, "algorithm", "engine", *numbers, *DETAILS, *BASELINES])
        table = table.astype(dict.fromkeys([*numbers, *BASELINES], "float64"))
        for loss, metric in LOSSES.items():
            table[loss] = _loss(table[metric], table[f"baseline_{metric}"])
        return table.astype(dict.fromkeys([*COUNTS, *SCORE_COUNTS], "Int64"))


def perturbed_users(folder: Path, cell: str, column: str) -> Floats:
    """One figure of each user who perturbs in a cell, over all repeats."""
    with Store.open(folder) as store:
        return np.concatenate([users[column][users["perturbed"]] for users in store.users(cell).values()])


def _loss(metric: pd.Series[float], baseline: pd.Series[float]) -> pd.Series[float]:
    return (metric - baseline) / baseline.where(baseline > 0)


def _most_private_first(rows: pd.DataFrame) -> pd.DataFrame:
    order = ["realised_risk_reduction", "changed_share", "rmse_loss"]
    return rows.sort_values(order, ascending=[False, True, True], kind="stable")
