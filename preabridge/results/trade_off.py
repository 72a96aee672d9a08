"""What settings are chosen by: the most of one kind of privacy, for the least loss in one metric."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from preabridge.errors import InputError
from preabridge.results.columns import IS_PERTURBED, PERCENTAGE
from preabridge.study.columns import CHANGED
from preabridge.support.columns import Column

ATTRIBUTE = "attribute"  # the parameter by which a mechanism says what it is meant to hide


def gain(rows: pd.DataFrame, privacy: Column, study: pd.DataFrame) -> pd.Series[float]:
    """Positive where safer than the study's unperturbed ratings."""
    unperturbed = study.loc[~study[IS_PERTURBED], privacy.name]
    if privacy.higher_is_better:
        return rows[privacy.name] - (unperturbed.iloc[0] if unperturbed.notna().any() else 0.0)
    return (unperturbed.iloc[0] if unperturbed.notna().any() else math.inf) - rows[privacy.name]


@dataclass(frozen=True, eq=False)
class HiddenAttribute:
    """An attribute of the users that some settings are meant to hide."""

    name: str
    leak: Column | None  # None if no attack measured it
    failing: pd.DataFrame  # their rows that are not shown to leak less than the unperturbed ratings


def hidden_attributes(rows: pd.DataFrame, headlines: Sequence[Column]) -> Iterator[HiddenAttribute]:
    if ATTRIBUTE not in rows:
        return
    for name, own in rows[rows[IS_PERTURBED]].groupby(ATTRIBUTE, sort=False):
        leak = next((one for one in headlines if one.attribute == str(name)), None)
        yield HiddenAttribute(str(name), leak, own if leak is None else own[~(gain(own, leak, rows) > 0)])


@dataclass(frozen=True, eq=False)
class TradeOff:
    rows: pd.DataFrame  # of the algorithms that can have the metric
    privacy: Column
    metric: Column
    hidden: Sequence[HiddenAttribute] = ()  # whose failing settings never count, however private

    @property
    def loss(self) -> Column:
        return self.metric.loss

    @property
    def barred(self) -> set[str]:
        return {cell for attribute in self.hidden for cell in attribute.failing["cell"]}

    def gain(self, rows: pd.DataFrame) -> pd.Series[float]:
        return gain(rows, self.privacy, self.rows)

    def most_private_first(self, rows: pd.DataFrame) -> pd.DataFrame:
        order = [not self.privacy.higher_is_better, True, True]
        return rows.sort_values([self.privacy.name, CHANGED.name, self.loss.name], ascending=order, kind="stable")

    def helpful(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[(self.gain(rows) > 0) & ~rows["cell"].isin(self.barred)]

    def frontier(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Of one algorithm's rows, those that are more private than any other is at the same loss or less."""
        candidates = self.most_private_first(self.helpful(rows.dropna(subset=self.loss.name)))
        ranked = candidates.sort_values(self.loss.name, kind="stable")
        gains = self.gain(ranked)
        return ranked[gains > gains.cummax().shift(fill_value=0)]

    def frontiers(self) -> pd.DataFrame:
        """Of every algorithm, at each percentage of users."""
        groups = self.rows.groupby([PERCENTAGE, "algorithm"], sort=False)
        return pd.concat([self.rows[:0], *(self.frontier(group) for _, group in groups)])

    def best_for_each(self, max_loss: float) -> pd.DataFrame:
        """As `Results.best`."""
        ranked = self.most_private_first(self._within(max_loss))
        return ranked.drop_duplicates(["algorithm", PERCENTAGE]).sort_index().reset_index(drop=True)

    def best_for_all(self, max_loss: float) -> pd.DataFrame:
        """As `Results.best_for_all`."""
        within = self._within(max_loss)
        passed = within.groupby("cell")["algorithm"].transform("nunique")
        by_all = within[passed == self.rows["algorithm"].nunique()]
        worst = by_all.sort_values(self.loss.name, ascending=False, kind="stable").drop_duplicates("cell")
        ranked = self.most_private_first(worst)
        return ranked.drop_duplicates(PERCENTAGE).sort_values(PERCENTAGE).reset_index(drop=True)

    def _within(self, max_loss: float) -> pd.DataFrame:
        if not math.isfinite(max_loss):
            raise InputError(f"The greatest loss must be a finite number, not {max_loss}.")
        return self.helpful(self.rows[self.rows[self.loss.name] <= max_loss])
