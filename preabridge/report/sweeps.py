"""Cutting a study's summary into the curves that figures draw."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from preabridge.privacy.setting import THESIS_MECHANISMS, THESIS_SELECTORS
from preabridge.report import wording
from preabridge.study.results import ERRORS, SETTING

SELECTORS = ["suppress_by", "forge_by"]


@dataclass(frozen=True, eq=False)
class Sweep:
    """The rows of one mechanism that differ only in their selectors and rates."""

    rows: pd.DataFrame

    @property
    def name(self) -> str:
        first = self.rows.iloc[0]
        return wording.joined(variant(first["mechanism"], first["forged_values"]), wording.who(first["percentage"]))

    @property
    def is_plane(self) -> bool:
        return bool(self.rows["rho"].any() and self.rows["sigma"].any())

    @property
    def has_tuples(self) -> bool:
        """Only tuples make a promise that the ratings may not keep."""
        perturbed = self.rows[self.rows["rho"] + self.rows["sigma"] > 0]  # rate 0 is one cell for all mechanisms
        return bool(perturbed[ERRORS].notna().any(axis=None))

    def path(self) -> tuple[pd.DataFrame, str]:
        """The rows along one rate, in a column `rate`, and that axis's label. A plane gives one line through it."""
        rows = self.rows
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


def sweeps(rows: pd.DataFrame) -> list[Sweep]:
    """Of one algorithm's rows, or of `settings`."""
    groups = rows.groupby(["mechanism", "forged_values", "percentage"], sort=False)
    return [Sweep(group) for _, group in groups]


def settings(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each setting, for the figures that do not depend on the algorithm."""
    return summary.drop_duplicates(SETTING)


def privacy_sweeps(summary: pd.DataFrame) -> list[Sweep]:
    """Risk depends on which items are rated, not on their values, so the rules for forged values are merged."""
    return sweeps(settings(summary.assign(forged_values="")))


def by_selector(rows: pd.DataFrame) -> Iterator[tuple[tuple[str, str], pd.DataFrame]]:
    """Each selector, or pair of them, with its rows in order of rate."""
    for (suppress_by, forge_by), group in rows.groupby(SELECTORS, sort=False):
        yield (str(suppress_by), str(forge_by)), group.sort_values(["rho", "sigma"])


def selector_name(pair: tuple[str, str]) -> str:
    suppress_by, forge_by = pair
    return f"suppress {suppress_by}, forge {forge_by}" if all(pair) else suppress_by or forge_by or "its own selection"


def in_thesis(rows: pd.DataFrame) -> "pd.Series[bool]":
    selectors = ["", *THESIS_SELECTORS]
    return (
        rows["mechanism"].isin(list(THESIS_MECHANISMS))
        & rows["suppress_by"].isin(selectors)
        & rows["forge_by"].isin(selectors)
        & rows["forged_values"].isin(["", "uniform"])
        & (rows["target"] == "population")
    )
