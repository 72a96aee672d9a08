"""A study of many mechanisms at a glance: a row for each setting, with what survives each attack and what it costs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from preabridge.results import wording
from preabridge.results.columns import IS_PERTURBED, MECHANISM, SETTING_NAME, Columns
from preabridge.study.columns import FACE_VALUE, GUARANTEE
from preabridge.support.columns import Column
from preabridge.support.wording import joined_by_and

TITLE = "What survives each attack, and what it costs"


@dataclass(frozen=True, eq=False)
class Overview:
    rows: pd.DataFrame  # of each setting and algorithm
    columns: Columns
    headlines: Sequence[Column]
    metrics: Sequence[Column]
    info: wording.Info

    @property
    def is_wanted(self) -> bool:
        """Whether the study sets several mechanisms against some attack."""
        return bool(self.headlines) and self.rows.loc[self.rows[IS_PERTURBED], MECHANISM].nunique() > 1

    @property
    def privacy(self) -> list[Column]:
        return [one for one in (FACE_VALUE, GUARANTEE, *self.headlines) if self.rows[one.name].notna().any()]

    @cached_property
    def settings(self) -> pd.DataFrame:
        """A row for each setting, whose losses are those of all its algorithms together, and so have no range."""
        merged = self.rows.drop_duplicates(self.columns.setting).copy()
        for metric in self.metrics:
            loss = metric.loss.name
            merged[loss] = merged["cell"].map(self._losses(metric))
            merged[[f"{loss}_min", f"{loss}_max"]] = math.nan
        return merged

    def numbers(self) -> pd.DataFrame:
        """overview.csv."""
        names = [SETTING_NAME, *(one.name for one in self._shown), "cell"]
        return self._cells()[names].rename(columns={SETTING_NAME: "setting"}).assign(rules=self.info["rules"])

    def text(self) -> pd.DataFrame:
        return wording.as_text(self._cells(), self._shown, by_algorithm=False)

    def notes(self) -> Iterator[str]:
        """How to read the table."""
        for word, higher in (("Higher", True), ("Lower", False)):
            if headings := [f'"{one.heading}"' for one in self.privacy if one.higher_is_better is higher]:
                yield f"{word} is safer in {joined_by_and(headings)}."
        yield from (f'"{one.heading}" is {one.meaning}.' for one in self.privacy if one.meaning)
        yield from self.loss_notes()

    def loss_notes(self) -> Iterator[str]:
        for metric in self.metrics:
            algorithms = self._runs(metric)["algorithm"].unique()
            heading, names = metric.loss.heading, joined_by_and(algorithms)
            if len(algorithms) == 1:
                yield f"{heading} is that of {names}."
            elif metric.role == "predictions":
                yield f"{heading} is the mean of the losses of {names}."
            else:
                yield f"{heading} sets the best of {names} at each setting against the best of them unperturbed."
        if self.columns.list_metrics:
            yield wording.serving(self.info)

    @property
    def _shown(self) -> list[Column]:
        return [*self.privacy, *(metric.loss for metric in self.metrics)]

    def _cells(self) -> pd.DataFrame:
        """The unperturbed ratings come first."""
        return self.settings.sort_values(IS_PERTURBED, kind="stable").drop_duplicates("cell")

    def _runs(self, metric: Column) -> pd.DataFrame:
        return able_to_measure(self.rows, metric, self.info).drop_duplicates(["cell", "algorithm"])

    def _losses(self, metric: Column) -> "pd.Series[float]":
        """By cell."""
        runs = self._runs(metric)
        if metric.role == "predictions":
            return runs.groupby("cell")[metric.loss.name].agg(lambda own: own.mean(skipna=False))
        unperturbed = runs[~runs[IS_PERTURBED]].set_index("algorithm")[metric.name]
        best = runs[metric.name].groupby(runs["cell"]).max()
        best_unperturbed = runs["algorithm"].map(unperturbed).groupby(runs["cell"]).max()
        return 1 - best / best_unperturbed.where(best_unperturbed > 0)


def able_to_measure(rows: pd.DataFrame, metric: Column, info: wording.Info) -> pd.DataFrame:
    """Without the algorithms that cannot have this metric as they only rank."""
    return rows if metric.role == "lists" else rows[~rows["algorithm"].isin(info.get("ranks_only", []))]
