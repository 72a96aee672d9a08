"""Cutting a study's summary into the curves that figures draw."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from preabridge.privacy.mechanisms.interface import ERRORS
from preabridge.privacy.mechanisms.quotas import NONE, THESIS_MECHANISMS
from preabridge.privacy.selectors import THESIS_SELECTORS
from preabridge.report import wording
from preabridge.study.results import own_parameters

SELECTORS = ["suppress_by", "forge_by"]


@dataclass(frozen=True, eq=False)
class CurveSet:
    """The rows of one mechanism that differ only in their selectors and rates."""

    rows: pd.DataFrame

    @property
    def name(self) -> str:
        first = self.rows.iloc[0]
        mechanism = variant(first["mechanism"], first["forged_values"])
        return wording.joined(mechanism, *self.held, wording.who(first["percentage"]))

    @property
    def held(self) -> list[str]:
        """Its mechanism's own parameters that do not vary here, with their values."""
        return [wording.valued(self.rows.iloc[0], name) for name in _held_parameters(self.rows)]

    @property
    def is_plane(self) -> bool:
        return bool(self.rows["rho"].any() and self.rows["sigma"].any())

    @property
    def has_tuples(self) -> bool:
        """Only tuples make a promise that the ratings may not keep."""
        perturbed = self.rows[self.rows["rho"] + self.rows["sigma"] > 0]  # rate 0 is one cell for all mechanisms
        return bool(perturbed[list(ERRORS)].notna().any(axis=None))

    def path(self) -> tuple[pd.DataFrame, str]:
        """`line`, for an axis of that rate, which has no place for the infinite epsilon that changes nothing."""
        rows, label = self.line()
        return rows[rows["rate"] != math.inf], label

    def line(self) -> tuple[pd.DataFrame, str]:
        """The rows along one rate, in a column `rate`, and that rate's name. A plane gives one line through it."""
        rows = self.rows
        if own := _own_rate(rows):
            return rows.assign(rate=rows[own].astype(float)).sort_values("rate", kind="stable"), own
        if not rows[["rho", "sigma"]].any(axis=None):
            return rows.assign(rate=rows["changed_share"] * 100), "Ratings changed (%)"
        rhos, sigmas = set(rows["rho"]), set(rows["sigma"])
        rate, other = ("rho", "sigma") if len(rhos) >= len(sigmas) else ("sigma", "rho")
        if rhos == sigmas:
            rows, label = rows[rows["rho"] == rows["sigma"]], "Rate (rho = sigma)"
        elif self.is_plane:
            held = rows[other].max()
            rows, label = rows[rows[other] == held], f"Rate {rate}, at {other} {held:g}"
        else:
            label = "Forgery rate (rho)" if rate == "rho" else "Suppression rate (sigma)"
        return rows.assign(rate=rows[rate]), label


def variant(mechanism: str, forged_values: str) -> str:
    return mechanism if forged_values in ("", "uniform") else f"{mechanism}, {forged_values} values"


def perturbing(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the mechanism that does nothing, unless there is no other."""
    return rows[rows["mechanism"] != NONE.name] if rows["mechanism"].nunique() > 1 else rows


def curve_sets(rows: pd.DataFrame) -> list[CurveSet]:
    """Of one algorithm's rows, or of `settings`."""
    groups = [group for _, group in perturbing(rows).groupby(["mechanism", "forged_values", "percentage"], sort=False)]
    parts = (group.groupby(["mechanism", *_held_parameters(group)], sort=False, dropna=False) for group in groups)
    return [CurveSet(part) for grouped in parts for _, part in grouped]


def _own_rate(rows: pd.DataFrame) -> str | None:
    """Of a mechanism without the thesis's rates, the number of its own that takes the most values."""
    numbers = rows[own_parameters(rows.columns)].infer_objects().select_dtypes("number").nunique()
    return str(numbers.idxmax()) if numbers.any() and not rows[["rho", "sigma"]].any(axis=None) else None


def _held_parameters(rows: pd.DataFrame) -> list[str]:
    """Those of one mechanism's own that are not its rate. Each of their values has its own curves."""
    return [name for name in own_parameters(rows.columns) if rows[name].notna().any() and name != _own_rate(rows)]


def settings(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each setting, for the figures that do not depend on the algorithm."""
    return summary.drop_duplicates(wording.setting_columns(summary.columns))


def privacy_curve_sets(summary: pd.DataFrame) -> list[CurveSet]:
    """Risk depends on which items are rated, not on their values, so the rules for forged values are merged."""
    return curve_sets(settings(summary.assign(forged_values="")))


def by_selector(rows: pd.DataFrame) -> Iterator[tuple[tuple[str, str], pd.DataFrame]]:
    """Each selector, or pair of them, with its rows in order of rate."""
    for (suppress_by, forge_by), group in rows.groupby(SELECTORS, sort=False):
        yield (str(suppress_by), str(forge_by)), group.sort_values(["rho", "sigma"])


def selector_name(pair: tuple[str, str]) -> str:
    suppress_by, forge_by = pair
    return f"suppress {suppress_by}, forge {forge_by}" if all(pair) else suppress_by or forge_by


def in_thesis(rows: pd.DataFrame) -> "pd.Series[bool]":
    selectors = ["", *THESIS_SELECTORS]
    return (
        rows["mechanism"].isin(list(THESIS_MECHANISMS))
        & rows["suppress_by"].isin(selectors)
        & rows["forge_by"].isin(selectors)
        & rows["forged_values"].isin(["", "uniform"])
        & (rows["target"] == "population")
    )
