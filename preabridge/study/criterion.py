"""What settings are chosen by: the most of one kind of privacy, for the least loss in one metric."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from preabridge.evaluation.metrics import metrics_named
from preabridge.privacy.attacks.interface import Gauge
from preabridge.privacy.identical import GUARANTEED

RISK = "realised_risk_reduction"
FACE_VALUE = Gauge(
    RISK,
    "Risk reduction at face value",
    "Privacy at face value",
    "Realised risk reduction (%)",
    higher_is_safer=True,
    is_share=True,
    phrase="{change} realised risk at face value",
    meaning="the fall in realised risk, for an observer who takes the published ratings as they stand",
)
GUARANTEE = Gauge(
    GUARANTEED,
    "Guaranteed hidden",
    "Any attacker",
    "Profile surely hidden (%)",
    higher_is_safer=True,
    is_share=True,
    phrase="{value} of the profile hidden from any attacker",
    meaning="the share of what profiles tell that no attacker can get from the published ratings",
)


def with_readings(rows: pd.DataFrame, gauge: Gauge) -> pd.DataFrame:
    """Rows of a summary, with the gauge's column and its range even where it is the worst of several."""
    if not gauge.worst_of:
        return rows
    worst = {end: rows.reindex(columns=[name + end for name in gauge.worst_of]) for end in ("", "_min", "_max")}
    least = gauge.higher_is_safer
    return rows.assign(**{gauge.column + end: of.min(axis=1) if least else of.max(axis=1) for end, of in worst.items()})


@dataclass(frozen=True)
class Criterion:
    """Its methods take rows that have been through `with_readings`."""

    gauge: Gauge
    metric: str
    unperturbed: float  # the gauge's reading, which a setting must better to count at all
    barred: frozenset[str] = frozenset()  # the cells that never count, whatever the gauge reads

    @property
    def loss(self) -> str:
        return f"{self.metric}_loss"

    @property
    def metric_name(self) -> str:
        return metrics_named([self.metric])[self.metric].heading

    def gain(self, rows: pd.DataFrame) -> pd.Series[float]:
        """Positive where safer than the unperturbed ratings."""
        return (rows[self.gauge.column] - self.unperturbed) * (1 if self.gauge.higher_is_safer else -1)

    def most_private_first(self, rows: pd.DataFrame) -> pd.DataFrame:
        order = [not self.gauge.higher_is_safer, True, True]
        return rows.sort_values([self.gauge.column, "changed_share", self.loss], ascending=order, kind="stable")

    def helpful(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[(self.gain(rows) > 0) & ~rows["cell"].isin(self.barred)]

    def within(self, rows: pd.DataFrame, max_loss: float) -> pd.DataFrame:
        return self.helpful(rows[rows[self.loss] <= max_loss])

    def frontier(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Of one algorithm's rows, those that are more private than any other is at the same loss or less."""
        ranked = self.most_private_first(self.within(rows, float("inf"))).sort_values(self.loss, kind="stable")
        gains = self.gain(ranked)
        return ranked[gains > gains.cummax().shift(fill_value=0)]
