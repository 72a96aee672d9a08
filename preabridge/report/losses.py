"""The thesis's figures of one algorithm under one mechanism: curves of loss, and loss over the plane of two rates."""

import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import FuncNorm, Normalize

from preabridge.evaluation.metrics import Metric
from preabridge.report import wording
from preabridge.report.axes import LEAST_SPAN, crosses, curve, loss_scale, make_room, risk_scale, set_scale, tick_text
from preabridge.report.chart import Chart, ColourBar, Panel
from preabridge.report.curve_sets import SELECTORS, CurveSet, by_selector, curve_sets, selector_name
from preabridge.report.numbers import Table, by_setting, spanned
from preabridge.report.risks import selector_key
from preabridge.report.styles import BLACK, GREY, Palette, Style
from preabridge.study.criterion import RISK
from preabridge.study.results import LOSSES
from preabridge.support.wording import joined_by_and

METRIC_STYLES = {"mae": Style(BLACK, "x"), "rmse": Style(GREY, "+", (0, (4, 1.5)))}
COLOUR_MAP = "cividis"  # even in lightness, so it reads in grey
MOST_TICKS = 6
MOST_LABELLED_CELLS = 16


def loss_charts(summary: pd.DataFrame, palette: Palette) -> Iterator[Chart]:
    for algorithm, rows in summary.groupby("algorithm", sort=False):
        for curves in curve_sets(rows):
            yield _curves(f"{algorithm} under {curves.name}", f"{algorithm} {curves.name}", curves, palette)


def list_charts(summary: pd.DataFrame, metrics: Mapping[str, Metric], palette: Palette) -> Iterator[Chart]:
    """The same curves for the metrics of lists."""
    for algorithm, its_rows in summary.groupby("algorithm", sort=False) if metrics else ():
        for curves in curve_sets(its_rows):
            rows, rate_label = curves.path()
            yield Chart(
                f"lists {algorithm} {curves.name}",
                f"The lists of {algorithm} under {curves.name}",
                f"The loss in each metric of lists against the mechanism's strength{_by_selector(rows)}.",
                wording.engines(rows),
                [
                    _by_selector_panel(rows, rate_label, f"{name}_loss", metric.heading, [f"{name}_loss"], palette)
                    for name, metric in metrics.items()
                ],
                selector_key(rows, palette),
                numbers=by_setting(rows, _losses(rows, {name: metric.heading for name, metric in metrics.items()})),
            )


def _losses(rows: pd.DataFrame, headings: Mapping[str, str]) -> dict[str, "pd.Series[str]"]:
    return {f"{heading} loss": spanned(rows, f"{name}_loss", wording.loss) for name, heading in headings.items()}


def plane_charts(summary: pd.DataFrame) -> Iterator[Chart]:
    names = list(wording.METRIC_NAMES)
    for algorithm, rows in summary.groupby("algorithm", sort=False):
        for curves in curve_sets(rows):
            if curves.is_plane:
                one_pair = len(list(by_selector(curves.rows))) == 1
                for metrics in [names] if one_pair else [[name] for name in names]:
                    yield _planes(str(algorithm), curves, metrics)


def _curves(title: str, name: str, curves: CurveSet, palette: Palette) -> Chart:
    rows, rate_label = curves.path()
    lines = list(by_selector(rows))
    panels = [
        _by_selector_panel(rows, rate_label, loss, wording.METRIC_NAMES[metric], LOSSES, palette)
        for loss, metric in LOSSES.items()
    ]
    key, caption = (
        selector_key(rows, palette),
        f"The loss in each metric against the mechanism's strength{_by_selector(rows)}.",
    )
    columns = _losses(rows, wording.METRIC_NAMES)
    if rows[[RISK, "risk_reduction"]].notna().any(axis=None):
        # As in the thesis, the risk is the promised one, where the mechanism makes a promise.
        risk, kind = ("risk_reduction", "Promised") if curves.has_tuples else (RISK, "Realised")
        panels.append(_trade_panel(rows, palette, risk, kind))
        columns[f"{kind} risk reduction, at face value"] = spanned(rows, risk)
        caption += " Then the risk reduction that a loss buys."
    if sum(map(bool, lines[0][0])) == 1:  # pairs of selectors have their planes instead
        panels += [_both_metrics_panel(rows, line, rate_label, selector_name(pair)) for pair, line in lines]
        key |= {wording.METRIC_NAMES[metric]: style for metric, style in METRIC_STYLES.items()}
        caption += " Then both metrics together, for each selector."
    return Chart(f"loss {name}", title, caption, wording.engines(rows), panels, key, numbers=by_setting(rows, columns))


def _by_selector(rows: pd.DataFrame) -> str:
    return ", by selector" if rows[SELECTORS].any(axis=None) else ""


def _set_loss_scales(axes: Axes, rows: pd.DataFrame, losses: Collection[str]) -> None:
    """The panels of all these losses have the same."""
    make_room(axes, rows["rate"], rows[[f"{loss}_{end}" for loss in losses for end in ("min", "max")]] * 100)
    set_scale(axes, "x")
    set_scale(axes, "y", loss_scale(rows[list(losses)] * 100))


def _by_selector_panel(
    rows: pd.DataFrame, rate_label: str, column: str, name: str, scaled_with: Collection[str], palette: Palette
) -> Panel:
    def draw(axes: Axes) -> None:
        for pair, line in by_selector(rows):
            curve(axes, line["rate"], line, column, palette.selector(pair))
        _set_loss_scales(axes, rows, scaled_with)

    return Panel(name + _by_selector(rows), rate_label, f"{name} loss (%)", draw, bool(rows[column].isna().all()))


def _both_metrics_panel(rows: pd.DataFrame, line: pd.DataFrame, rate_label: str, selector: str) -> Panel:
    def draw(axes: Axes) -> None:
        for metric, style in METRIC_STYLES.items():
            curve(axes, line["rate"], line, f"{metric}_loss", style)
        _set_loss_scales(axes, rows, LOSSES)

    return Panel(
        f"Both metrics, {selector}", rate_label, "Loss (%)", draw, bool(line[list(LOSSES)].isna().all(axis=None))
    )


def _trade_panel(rows: pd.DataFrame, palette: Palette, risk: str, kind: str) -> Panel:
    def draw(axes: Axes) -> None:
        for pair, line in by_selector(rows):
            style = palette.selector(pair)
            axes.plot(line["mae_loss"] * 100, line[risk] * 100, **style.line())
            crosses(axes, line, "mae_loss", risk, style.colour)
        make_room(axes, 0, 10)  # random suppression promises no change at all
        set_scale(axes, "x", loss_scale(rows["mae_loss"] * 100))
        set_scale(axes, "y", risk_scale(rows[risk] * 100))

    empty = rows.dropna(subset=["mae_loss", risk]).empty
    return Panel(f"{kind} risk against loss", "MAE loss (%)", "Risk reduction (%)", draw, empty, at_face_value=True)


def _planes(algorithm: str, curves: CurveSet, metrics: list[str]) -> Chart:
    names = joined_by_and(wording.METRIC_NAMES[metric] for metric in metrics)
    losses = curves.rows[[f"{metric}_loss" for metric in metrics]].to_numpy() * 100
    low = float(np.nanmin(np.append(losses, 0)))
    high = float(np.nanmax(np.append(losses, low + LEAST_SPAN)))
    squeeze = loss_scale(losses)
    norm = FuncNorm((squeeze.forward, squeeze.inverse), low, high) if squeeze else Normalize(low, high)
    grids = {
        f"{wording.METRIC_NAMES[metric]}: {selector_name(pair)}": _grid(rows, f"{metric}_loss")
        for metric in metrics
        for pair, rows in by_selector(curves.rows)
    }
    label = f"Loss (%), logarithmic past {squeeze.limit:g}" if squeeze else "Loss (%)"
    return Chart(
        f"plane {algorithm} {curves.name} {' '.join(metrics)}",
        f"{algorithm} under {curves.name}: loss in {names} over both rates",
        "The mean over repeats at each pair of rates. A white cell has no defined result.",
        wording.engines(curves.rows),
        [_plane_panel(title, grid, norm) for title, grid in grids.items()],
        colour_bar=ColourBar(ScalarMappable(norm, COLOUR_MAP), label, squeeze.ticks(low, high) if squeeze else None),
        numbers=[_plane_table(title, grid, wording.engines(curves.rows)) for title, grid in grids.items()],
    )


def _grid(rows: pd.DataFrame, loss: str) -> pd.DataFrame:
    return rows.pivot_table(loss, "sigma", "rho", aggfunc="first", dropna=False) * 100


def _plane_table(title: str, grid: pd.DataFrame, engine: str) -> Table:
    cells = {f"rho {rho:g}": [wording.loss(loss / 100) for loss in losses] for rho, losses in grid.items()}
    return Table(f"Loss in {title}", pd.DataFrame({"sigma": [f"{one:g}" for one in grid.index], **cells}), engine, 1)


def _plane_panel(title: str, grid: pd.DataFrame, norm: Normalize) -> Panel:
    def draw(axes: Axes) -> None:
        axes.imshow(grid, COLOUR_MAP, norm, origin="lower", aspect="auto", interpolation="none")
        axes.grid(visible=False)
        for axis, rates in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
            step = math.ceil(len(rates) / MOST_TICKS)
            axis.set_ticks(range(0, len(rates), step), [tick_text(float(rate)) for rate in rates[::step]])
        for (row, column), loss in np.ndenumerate(grid.to_numpy()) if grid.size <= MOST_LABELLED_CELLS else ():
            if not np.isnan(loss):
                ink = "white" if norm(float(loss)) < 0.5 else "black"
                axes.text(column, row, tick_text(round(loss, 1)), ha="center", va="center", color=ink, fontsize=7)

    return Panel(title, "Forgery rate (rho)", "Suppression rate (sigma)", draw, bool(grid.isna().all(axis=None)))
