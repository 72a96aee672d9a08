"""Figures of risk: promised beside realised, and how it falls on individual users."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from preabridge.report import wording
from preabridge.report.axes import curve, make_room, risk_scale, set_scale
from preabridge.report.chart import Chart, Panel
from preabridge.report.curve_sets import CurveSet, by_selector, privacy_curve_sets, selector_name
from preabridge.report.numbers import by_setting, gauged, spanned
from preabridge.report.styles import BLACK, Palette, Style
from preabridge.study.criterion import FACE_VALUE, RISK
from preabridge.support.arrays import Floats

PROMISED = Style(BLACK, dashes=(0, (3, 1.5)), width=1.4)
PERCENTILES = (5, 25, 50, 75, 95)

Users = Callable[[str, str], Floats]  # from a cell and a column, as `perturbed_users` gives them


def selector_key(rows: pd.DataFrame, palette: Palette) -> dict[str, Style]:
    """Single selectors, then pairs. One selector in both steps looks as it does alone, and is listed once."""
    names: dict[Style, str] = {}
    for pair in sorted((pair for pair, _ in by_selector(rows)), key=all):
        names.setdefault(palette.selector(pair), selector_name(pair))
    return {name: style for style, name in names.items() if name}


def risk_charts(summary: pd.DataFrame, palette: Palette) -> Iterator[Chart]:
    sets = privacy_curve_sets(summary)
    promised = {"promised": PROMISED} if any(curves.has_tuples for curves in sets) else {}
    rows = pd.concat(curves.path()[0] for curves in sets)
    promises = {"Promised risk reduction": spanned(rows, "risk_reduction")} if promised else {}
    yield Chart(
        "promised-and-realised",
        "Promised and realised risk",
        "The dashed black line is what a mechanism's tuples promise. The others are what the ratings left really "
        "reveal, by selector. Below zero, risk has grown. There is no realised risk where most users have no "
        "ratings left.",
        wording.engines(summary),
        [_promise_panel(curves, palette) for curves in sets],
        promised | selector_key(summary, palette),
        numbers=by_setting(rows, promises | gauged(rows, FACE_VALUE)),
    )


def user_charts(summary: pd.DataFrame, palette: Palette, users: Users) -> Iterator[Chart]:
    sets = privacy_curve_sets(summary)
    rows, spread_rows = pd.concat(curves.path()[0] for curves in sets), pd.concat(map(_spread_rows, sets))
    cells = spread_rows["cell"].unique()
    figures = [_percentiles(users(cell, "risk_before"), users(cell, "realised_risk")) for cell in cells]
    spread = pd.DataFrame(figures, cells, [f"{one}th percentile" for one in PERCENTILES])
    yield Chart(
        "spread-over-users",
        "The spread of realised risk over users",
        "Users who perturb, pooled over repeats, with each mechanism's first selector. A box holds the middle half "
        "of them and its mark is the median; whiskers reach the 5th and 95th percentiles. Users who had no risk, "
        "or have no ratings left, are not counted.",
        wording.engines(summary),
        [_spread_panel(curves, palette, spread) for curves in sets],
        numbers=by_setting(spread_rows, {name: spread[name].map(wording.percent) for name in spread.columns}),
    )
    yield Chart(
        "users-worse-off",
        "Users left worse off",
        "The share of those who perturb whose realised risk is higher than before, by selector.",
        wording.engines(summary),
        [_worse_off_panel(curves, palette) for curves in sets],
        selector_key(summary, palette),
        numbers=by_setting(rows, {"Users worse off": spanned(rows, "users_worse_off")}),
    )


def _promise_panel(curves: CurveSet, palette: Palette) -> Panel:
    rows, rate_label = curves.path()

    def draw(axes: Axes) -> None:
        for pair, line in by_selector(rows):
            curve(axes, line["rate"], line, RISK, palette.selector(pair))
        if curves.has_tuples:  # they come before selection, so every selector has the same promise
            promises = rows.drop_duplicates("rate").sort_values("rate")
            curve(axes, promises["rate"], promises, "risk_reduction", PROMISED)
        set_scale(axes, "x")
        set_scale(axes, "y", risk_scale(rows[[RISK, "risk_reduction"]] * 100))

    empty = bool(rows[[RISK, "risk_reduction"]].isna().all(axis=None))
    return Panel(curves.name, rate_label, "Risk reduction (%)", draw, empty, at_face_value=True)


def _worse_off_panel(curves: CurveSet, palette: Palette) -> Panel:
    rows, rate_label = curves.path()

    def draw(axes: Axes) -> None:
        for pair, line in by_selector(rows):
            curve(axes, line["rate"], line, "users_worse_off", palette.selector(pair))
        make_room(axes, rows["rate"], 100)
        set_scale(axes, "x")
        set_scale(axes, "y")

    empty = bool(rows["users_worse_off"].isna().all())
    return Panel(curves.name, rate_label, "Users worse off (%)", draw, empty, at_face_value=True)


def _percentiles(before: Floats, after: Floats) -> Floats:
    known = (before > 0) & ~np.isnan(after)
    reductions = 1 - after[known] / before[known]
    return np.percentile(reductions, PERCENTILES) if len(reductions) else np.full(len(PERCENTILES), np.nan)


def _spread_rows(curves: CurveSet) -> pd.DataFrame:
    return next(by_selector(curves.path()[0]))[1].dropna(subset=RISK)


def _spread_panel(curves: CurveSet, palette: Palette, percentiles: pd.DataFrame) -> Panel:
    (rows, rate_label), known = curves.path(), _spread_rows(curves)
    pair, spread = next(by_selector(rows))[0], 100 * percentiles.loc[known["cell"]].to_numpy(float)

    def draw(axes: Axes) -> None:
        lowest, low, median, high, highest = spread.T
        rates, style = known["rate"].to_numpy(), palette.selector(pair)
        axes.vlines(rates, lowest, highest, color=style.colour, linewidth=0.7)
        axes.vlines(rates, low, high, color=style.colour, linewidth=min(9, 70 / len(rates)), alpha=0.35)
        axes.plot(rates, median, **style.points().line())
        set_scale(axes, "x")
        set_scale(axes, "y", risk_scale(spread))

    title = f"{curves.name} ({selector_name(pair)})" if any(pair) else curves.name
    return Panel(title, rate_label, "A user's risk reduction (%)", draw, known.empty, at_face_value=True)
