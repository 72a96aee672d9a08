"""Figures that set mechanisms side by side: the overview, the frontier, ratings really changed, and attacks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from preabridge.privacy.attacks.interface import Gauge
from preabridge.report import wording
from preabridge.report.axes import crosses, curve, loss_scale, make_room, risk_scale, set_scale
from preabridge.report.chart import Chart, Panel
from preabridge.report.lines import Line, families, key_of, lines_of, series_of
from preabridge.report.numbers import by_setting, gauged, losses_by_algorithm, spanned
from preabridge.report.overview import loss_notes, overview_rows
from preabridge.report.styles import BLACK, GREY, Palette, Style
from preabridge.study.criterion import FACE_VALUE, RISK, Criterion, with_readings
from preabridge.study.results import Results, criterion_of, judged_metrics, verdicts_of

CHANGED_LABEL = "Ratings changed (%)"
FRONTIER = Style(BLACK, width=0.7)
CROWD = 150
OVERVIEW_METRICS = 2
HOLLOW = "Hollow marks are the thesis's settings."
LINES = (
    "Each line is one mechanism and selector as its strength grows; with two rates, it is the line through their "
    f"plane that the mechanism's own figures use. {HOLLOW}"
)
ON_AUCS = (
    "An AUC far below 0.5 leaks as much as one far above, so the distance from 0.5 is shown: 0 is chance, "
    "and 0.5 is certainty. "
)


def _by_percentage(summary: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Risk is a mean over those who perturb, so different percentages of users never share a panel."""
    for percentage in summary["percentage"].unique():
        yield wording.who(percentage), summary[summary["percentage"] == percentage]


def _unit(gauge: Gauge) -> int:
    return 100 if gauge.is_share else 1


def _set_trade_scales(axes: Axes, rows: pd.DataFrame, criterion: Criterion) -> None:
    """Safer is always up."""
    losses, readings = (rows[[name, f"{name}_min", f"{name}_max"]] for name in (criterion.loss, criterion.gauge.column))
    make_room(axes, losses * 100, readings * _unit(criterion.gauge))
    set_scale(axes, "x", loss_scale(losses * 100, limit=2 if criterion.metric == "rmse" else 20))
    set_scale(axes, "y", risk_scale(readings * _unit(criterion.gauge)))
    if not criterion.gauge.higher_is_safer:
        axes.invert_yaxis()


def _trade_panel(title: str, rows: pd.DataFrame, criterion: Criterion, draw: Callable[[Axes], None]) -> Panel:
    empty, gauge = rows.dropna(subset=[criterion.gauge.column, criterion.loss]).empty, criterion.gauge
    return Panel(title, f"{criterion.metric_name} loss (%)", gauge.label, draw, empty, gauge == FACE_VALUE)


def overview_charts(results: Results, palette: Palette) -> Iterator[Chart]:
    """A row of panels for each attack, and a column for each metric."""
    first, *others = verdicts_of(results)
    gauges = [first, *(one for one in others if RISK not in one.worst_of)]  # no face value where there is better
    metrics = judged_metrics(results)[:OVERVIEW_METRICS]
    criteria = [one for gauge in gauges for name in metrics if (one := criterion_of(results, gauge.column, name))]
    for who, rows in _by_percentage(overview_rows(results)):
        yield Chart(
            f"overview {who}",
            wording.joined("Privacy under attack against accuracy", who),
            " ".join(["Up and to the left is better in every panel.", LINES, *loss_notes(results)]),
            wording.engines(results.summary),
            [
                _trade_panel(
                    one.gauge.title, rows, one, partial(_draw_trade, rows=rows, criterion=one, palette=palette)
                )
                for one in criteria
            ],
            key_of(rows, palette),
            columns=min(len(criteria), OVERVIEW_METRICS),
        )


def _draw_trade(axes: Axes, rows: pd.DataFrame, criterion: Criterion, palette: Palette) -> None:
    loss, column, unit = criterion.loss, criterion.gauge.column, _unit(criterion.gauge)
    for style, path in series_of(rows, palette):
        size = 2 if style == style.points() else 4.2  # a plane has hundreds of settings that are on no line
        axes.plot(path[loss] * 100, path[column] * unit, **replace(style, width=0.9).line(size))
    _set_trade_scales(axes, rows, criterion)


def frontier_charts(summary: pd.DataFrame, palette: Palette, criterion: Criterion) -> Iterator[Chart]:
    for who, rows in _by_percentage(with_readings(summary, criterion.gauge)):
        draw = partial(_draw_frontier, everybody=rows, criterion=criterion, palette=palette)
        panels = [
            _trade_panel(str(algorithm), scored, criterion, partial(draw, rows=scored))
            for algorithm, scored in rows.groupby("algorithm", sort=False)
        ]
        yield Chart(
            f"frontier {criterion.metric.removeprefix('rmse')} {who}",
            wording.joined(f"The frontier of privacy and {criterion.metric_name}", who),
            f"Each mark is a setting; up and to the left is better. {HOLLOW} The black line gives the most privacy to "
            "be had within each loss; the settings on it have bars for their range over repeats.",
            wording.engines(rows),
            panels,
            {label: style.points() for label, style, _ in families(rows, palette)} | {"frontier": FRONTIER},
            numbers=by_setting(
                rows, gauged(rows, criterion.gauge) | losses_by_algorithm(rows, criterion.loss, criterion.metric_name)
            ),
        )


def _draw_frontier(
    axes: Axes, rows: pd.DataFrame, everybody: pd.DataFrame, criterion: Criterion, palette: Palette
) -> None:
    loss, column, unit = criterion.loss, criterion.gauge.column, _unit(criterion.gauge)
    known, extent = (some.dropna(subset=[column, loss]) for some in (rows, everybody))
    # The most numerous go underneath, and smaller, so that a plane's hundreds of marks do not bury the rest.
    for _, style, family in sorted(families(known, palette), key=lambda entry: -len(entry[2])):
        marks = family.drop_duplicates("cell")
        size: dict[str, Any] = {"markersize": 2, "markeredgewidth": 0.35} if len(marks) > CROWD else {}
        axes.plot(marks[loss] * 100, marks[column] * unit, **style.points().line() | size)
    best = criterion.frontier(known)
    steps = pd.concat([best, best.tail(1).assign(**{loss: extent[loss].max()})])
    axes.plot(steps[loss] * 100, steps[column] * unit, drawstyle="steps-post", **FRONTIER.line())
    crosses(axes, best, loss, column, GREY, unit)
    _set_trade_scales(axes, extent, criterion)


def changed_charts(summary: pd.DataFrame, with_rmse: pd.DataFrame, palette: Palette) -> Iterator[Chart]:
    for who, rows in _by_percentage(summary):
        lines = lines_of(rows, palette)
        panels = [_gauge_panel(rows, FACE_VALUE, lines)] if rows[RISK].notna().any() else []
        columns = _changed(rows) | (gauged(rows, FACE_VALUE) if panels else {})
        rated = rows[rows.index.isin(with_rmse.index)]
        for algorithm, scored in rated.groupby("algorithm", sort=False):
            panels.append(_changed_panel(f"Cost to {algorithm}", "RMSE loss (%)", scored, "rmse_loss", lines))
        yield Chart(
            f"ratings-changed {who}",
            wording.joined("Mechanisms by the share of ratings really changed", who),
            f"Ratings forged, suppressed or altered are counted as a share of the real training ratings. {LINES}",
            wording.engines(rows),
            panels,
            key_of(rows, palette),
            numbers=by_setting(_on(lines, rows), columns | losses_by_algorithm(rated, "rmse_loss", "RMSE")),
        )


def _changed(rows: pd.DataFrame) -> dict[str, "pd.Series[str]"]:
    return {"Ratings changed": spanned(rows, "changed_share")}


def _on(lines: list[Line], rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["cell"].isin(pd.concat(line.cells for line in lines)["cell"])]


def attack_charts(summary: pd.DataFrame, palette: Palette, gauges: list[Gauge]) -> Iterator[Chart]:
    for who, rows in _by_percentage(summary) if gauges else ():
        lines, columns = lines_of(rows, palette), _changed(rows)
        for gauge in gauges:
            columns |= gauged(rows, gauge)
            if gauge.auc:
                columns[f"{gauge.heading}: the AUC itself"] = spanned(rows, gauge.auc, partial(wording.reading, gauge))
        yield Chart(
            f"attacks {who}",
            wording.joined("Attacks on the published ratings", who),
            ON_AUCS * any(gauge.auc for gauge in gauges) + LINES,
            wording.engines(summary),
            [_gauge_panel(rows, gauge, lines) for gauge in gauges],
            key_of(rows, palette),
            numbers=by_setting(rows, columns),
        )


def _gauge_panel(rows: pd.DataFrame, gauge: Gauge, lines: list[Line]) -> Panel:
    panel = _changed_panel(gauge.title, gauge.label, rows, gauge.column, lines, _unit(gauge))
    return replace(panel, at_face_value=gauge == FACE_VALUE)


def _changed_panel(
    title: str, label: str, rows: pd.DataFrame, column: str, lines: list[Line], unit: int = 100
) -> Panel:
    def draw(axes: Axes) -> None:
        paths = [line.through(rows) for line in lines]
        for line, path in zip(lines, paths, strict=True):
            curve(axes, path["changed_share"] * 100, path, column, line.style, unit)
        values = pd.concat(path[column] for path in paths) * unit
        set_scale(axes, "x")
        set_scale(axes, "y", (loss_scale if column == "rmse_loss" else risk_scale)(values))

    return Panel(title, CHANGED_LABEL, label, draw, empty=bool(rows[column].isna().all()))
