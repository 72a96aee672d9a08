"""Figures that set mechanisms side by side: the frontier, ratings really changed, and attacks."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from preabridge.privacy.attacks.interface import Gauge
from preabridge.report import wording
from preabridge.report.axes import crosses, curve, loss_scale, make_room, risk_scale, set_scale
from preabridge.report.best import frontier
from preabridge.report.chart import Chart, Panel
from preabridge.report.curve_sets import by_selector, curve_sets, in_thesis, settings
from preabridge.report.styles import BLACK, GREY, Palette, Style
from preabridge.study.results import LOSS, RISK

RISK_LABEL = "Realised risk reduction (%)"
LOSS_LABEL = "RMSE loss (%)"
CHANGED_LABEL = "Ratings changed (%)"
FRONTIER = Style(BLACK, width=0.7)
CROWD = 150
LINES = (
    "Each line is one selector as its rate grows; with two rates, it is the line through their plane that the "
    "mechanism's own figures use. Hollow marks are the thesis's settings."
)
ON_AUCS = (
    "An AUC far below 0.5 leaks as much as one far above, so the distance from 0.5 is shown: 0 is chance, "
    "and 0.5 is certainty. "
)


def _families(rows: pd.DataFrame, palette: Palette) -> Iterator[tuple[str, Style, pd.DataFrame]]:
    """The rows that share an entry in the key."""
    groups = rows.assign(thesis=in_thesis(rows)).groupby(["mechanism", "forged_values", "thesis"], sort=False)
    for (mechanism, values, thesis), group in groups:
        label = f"{mechanism} (thesis)" if thesis else f"{mechanism}, {values} values" if values else str(mechanism)
        yield label, palette.mechanism(str(mechanism), str(values), in_thesis=bool(thesis)), group


def _by_percentage(summary: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Risk is a mean over those who perturb, so different percentages of users never share a panel."""
    for percentage in summary["percentage"].unique():
        yield wording.who(percentage), summary[summary["percentage"] == percentage]


def frontier_charts(summary: pd.DataFrame, palette: Palette) -> Iterator[Chart]:
    for who, rows in _by_percentage(summary):
        panels = [
            Panel(
                str(algorithm),
                LOSS_LABEL,
                RISK_LABEL,
                partial(_draw_frontier, rows=scored, extent=rows.dropna(subset=[RISK, LOSS]), palette=palette),
                empty=scored.dropna(subset=[RISK, LOSS]).empty,
            )
            for algorithm, scored in rows.groupby("algorithm", sort=False)
        ]
        yield Chart(
            f"frontier {who}",
            wording.joined("The privacy-accuracy frontier", who),
            "Each mark is a setting; up and to the left is better. Hollow marks are the thesis's settings. The black "
            "line gives the most privacy to be had within each loss; the settings on it have bars for their range "
            "over repeats.",
            wording.engines(rows),
            panels,
            {label: style.points() for label, style, _ in _families(rows, palette)} | {"frontier": FRONTIER},
        )


def _draw_frontier(axes: Axes, rows: pd.DataFrame, extent: pd.DataFrame, palette: Palette) -> None:
    known = rows.dropna(subset=[RISK, LOSS])
    # The most numerous go underneath, and smaller, so that a plane's hundreds of marks do not bury the rest.
    for _, style, family in sorted(_families(known, palette), key=lambda entry: -len(entry[2])):
        marks = family.drop_duplicates("cell")
        size: dict[str, Any] = {"markersize": 2, "markeredgewidth": 0.35} if len(marks) > CROWD else {}
        axes.plot(marks[LOSS] * 100, marks[RISK] * 100, **style.points().line() | size)
    losses, reductions = (extent[[f"{name}_min", f"{name}_max"]] * 100 for name in (LOSS, RISK))
    best = frontier(known)
    steps = pd.concat([best, best.tail(1).assign(**{LOSS: extent[LOSS].max()})])
    axes.plot(steps[LOSS] * 100, steps[RISK] * 100, drawstyle="steps-post", **FRONTIER.line())
    crosses(axes, best, LOSS, RISK, GREY)
    make_room(axes, losses, reductions)
    set_scale(axes, "x", loss_scale(losses, limit=2))
    set_scale(axes, "y", risk_scale(reductions))


def changed_charts(summary: pd.DataFrame, palette: Palette) -> Iterator[Chart]:
    for who, rows in _by_percentage(summary):
        panels = [_changed_panel("Privacy", RISK_LABEL, settings(rows), RISK, palette)]
        for algorithm, scored in rows.groupby("algorithm", sort=False):
            panels.append(_changed_panel(f"Cost to {algorithm}", LOSS_LABEL, scored, LOSS, palette))
        yield Chart(
            f"ratings-changed {who}",
            wording.joined("Mechanisms by the share of ratings really changed", who),
            f"Ratings changed are those forged plus those suppressed, as a share of the real training ratings. {LINES}",
            wording.engines(rows),
            panels,
            {label: style for label, style, _ in _families(rows, palette)},
        )


def attack_charts(summary: pd.DataFrame, palette: Palette, gauges: list[Gauge]) -> Iterator[Chart]:
    for who, rows in _by_percentage(settings(summary)) if gauges else ():
        yield Chart(
            f"attacks {who}",
            wording.joined("Attacks on the published ratings", who),
            ON_AUCS * any(gauge.auc for gauge in gauges) + LINES,
            wording.engines(summary),
            [_changed_panel(one.title, one.label, rows, one.column, palette, one.is_share) for one in gauges],
            {label: style for label, style, _ in _families(rows, palette)},
        )


def _changed_panel(
    title: str, label: str, rows: pd.DataFrame, column: str, palette: Palette, is_share: bool = True
) -> Panel:
    def draw(axes: Axes) -> None:
        unit = 100 if is_share else 1
        paths = pd.concat(curves.path()[0] for curves in curve_sets(rows))
        for _, style, family in _families(paths, palette):
            for _, line in by_selector(family):
                curve(axes, line["changed_share"] * 100, line, column, style, unit)
        set_scale(axes, "x")
        set_scale(axes, "y", (loss_scale if column == LOSS else risk_scale)(paths[column] * unit))

    return Panel(title, CHANGED_LABEL, label, draw, empty=bool(rows[column].isna().all()))
