"""Any two columns of a study against each other, as a figure for a paper."""

import math
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from preabridge.errors import InputError
from preabridge.evaluation import statistics
from preabridge.evaluation.measures import Measure
from preabridge.report import wording
from preabridge.report.chart import DOTS_PER_INCH, add_key, key_layout, own_settings, wrapped
from preabridge.report.lines import Series, key_of, series_of
from preabridge.report.selection import measure_of
from preabridge.report.styles import Palette, Style, nth_style
from preabridge.study.results import Results, by_repeat

NARROWEST, WIDEST = 2, 20  # inches
NARROWEST_PANEL = 1.6
MOST_PANELS = 12
FOOTER_HEIGHT = 0.16
SAVING: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none", "savefig.dpi": DOTS_PER_INCH}


class PaperFigure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Publishers refuse matplotlib's usual Type 3 fonts, and the choice is made only when saving."""
        with matplotlib.rc_context(SAVING):
            super().savefig(*arguments, **options)


def plot(results: Results, rows: pd.DataFrame, x: str, y: str, width: float) -> Figure:
    across, up = measure_of(results, x), measure_of(results, y)
    if not NARROWEST <= width <= WIDEST:
        raise InputError(f"The width is in inches, from {NARROWEST} to {WIDEST}, not {width}.")
    rows = rows.assign(**_placed(results, rows, across, "x"), **_placed(results, rows, up, "y"))
    defined = rows.dropna(subset=["_x", "_y"])
    if defined.empty:
        raise InputError(f"None of these results has both {x} and {y}.")
    rows = rows[rows["algorithm"].isin(defined["algorithm"]) & rows["mechanism"].isin(defined["mechanism"])]
    panels, key = _panels(
        rows, Palette(results.summary), any(one.of_lists or one.of_predictions for one in (across, up))
    )
    if len(panels) > MOST_PANELS:
        raise InputError(f"That needs {len(panels)} panels, and a figure holds {MOST_PANELS}. Choose some algorithms.")
    bars = f" Bars: {statistics.CONFIDENCE:.0%} intervals." * (results.info["definition"]["repeats"] > 1)
    footer = f"Engine: {wording.engines(rows)}.{bars}{' Unfinished run.' * bool(results.missing_cells)}"
    with own_settings():
        return _compose(panels, key if len(key) > 1 else {}, across, up, width, footer)


def _placed(results: Results, rows: pd.DataFrame, measure: Measure, axis: str) -> dict[str, Any]:
    """Where each row goes along one axis, and how far its interval reaches on either side."""
    unit = 100 if measure.is_share else 1
    means = rows[measure.name].astype(float).replace(math.inf, math.nan)
    reach = np.zeros(len(rows))
    if measure.name not in wording.setting_columns(rows.columns):
        reach = np.array([np.ptp(statistics.interval(own)) / 2 for own in by_repeat(results, rows, measure.name)])
    return {f"_{axis}": means * unit, f"_{axis}_reach": np.nan_to_num(reach) * unit}


def _panels(
    rows: pd.DataFrame, palette: Palette, by_algorithm: bool
) -> tuple[dict[str, list[Series]], dict[str, Style]]:
    """What each panel draws, by its title; and the key."""
    key, groups = key_of(rows, palette), {str(name): own for name, own in rows.groupby("algorithm", sort=False)}
    if not by_algorithm or len(groups) == 1:
        return {"": list(series_of(rows, palette))}, key
    if len(key) > 1:
        return {name: list(series_of(own, palette)) for name, own in groups.items()}, key
    key = {name: nth_style(place, place, place) for place, name in enumerate(groups)}
    series = [
        (key[name].points() if style == style.points() else key[name], path)
        for name, own in groups.items()
        for style, path in series_of(own, palette)
    ]
    return {"": series}, key


def _compose(
    panels: dict[str, list[Series]], key: dict[str, Style], across: Measure, up: Measure, width: float, footer: str
) -> Figure:
    columns = min(len(panels), max(1, int(width / NARROWEST_PANEL)))
    rows = math.ceil(len(panels) / columns)
    key_height = key_layout(key, width)[2]
    height = key_height + rows * min(0.8 * width / columns, 3) + 0.3 * (rows > 1 or columns > 1) + FOOTER_HEIGHT
    figure = PaperFigure(figsize=(width, height))
    figure.set_layout_engine(
        "constrained", rect=(0, FOOTER_HEIGHT / height, 1, 1 - (key_height + FOOTER_HEIGHT) / height)
    )
    add_key(figure, key, 0.03)
    figure.text(0.99, 0.03 / height, footer, ha="right", va="bottom", fontsize=6, color="#555555")
    for place, (title, series) in enumerate(panels.items()):
        first = figure.axes[0] if place else None
        axes = figure.add_subplot(rows, columns, place + 1, sharex=first, sharey=first)
        axes.set_title(wrapped(title, width / columns - 0.3))
        _draw(axes, series)
    labels = [one.heading + " (%)" * one.is_share for one in (across, up)]
    for place, axes in enumerate(figure.axes):
        axes.set_xlabel(wrapped(labels[0], width / columns - 0.3) if place + columns >= len(panels) else "")
        axes.set_ylabel(wrapped(labels[1], 0.7 * width / columns) if place % columns == 0 else "")
        axes.tick_params(labelsize=7, length=2, pad=2, labelleft=place % columns == 0)
    return figure


def _draw(axes: Axes, series: list[Series]) -> None:
    for style, path in series:
        axes.plot(path["_x"], path["_y"], **replace(style, width=0.9).line())
        if path[["_y_reach", "_x_reach"]].any(axis=None):
            axes.errorbar(
                path["_x"],
                path["_y"],
                path["_y_reach"],
                path["_x_reach"],
                fmt="none",
                color=style.colour,
                elinewidth=0.5,
                alpha=0.6,
            )
