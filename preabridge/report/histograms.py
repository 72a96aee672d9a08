"""The thesis's histograms of rounding and shortfall errors over users, by rate."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from preabridge.report import wording
from preabridge.report.axes import tick_text
from preabridge.report.chart import Chart, Panel
from preabridge.report.curve_sets import by_selector, privacy_curve_sets
from preabridge.report.numbers import Table
from preabridge.report.risks import Users
from preabridge.report.styles import GREY, Palette
from preabridge.support.arrays import Floats

STEPS = {"suppression": ("sigma", "suppress_by"), "forgery": ("rho", "forge_by")}
ROUNDING_EDGES = np.linspace(0, 0.25, 26)  # rounding moves a quota by a half at most
LEAST_SHORTFALL = 0.01
BINS_PER_DECADE = 3
MOST_RATES = 10


class Bins(NamedTuple):
    counts: Floats  # of users, by rate and bin
    names: list[str]
    ticks: dict[float, str]  # by their place among the bins


def error_charts(summary: pd.DataFrame, palette: Palette, users: Users) -> Iterator[Chart]:
    for curves in privacy_curve_sets(summary):
        path, rate_label = curves.path()
        drawn = []
        for step, (rate, selector) in STEPS.items():
            rows = path[path[rate] > 0].dropna(subset=f"rounding_error_{step}")
            # A step's errors do not depend on the other step's selector, nor its rounding on either.
            lines = {line[selector].iloc[0]: line for _, line in reversed(list(by_selector(rows)))}
            for position, name in enumerate(rows[selector].unique()):
                line = lines[name].iloc[::-1].iloc[:: math.ceil(len(lines[name]) / MOST_RATES)].iloc[::-1]
                if position == 0:
                    rounding = _rounding_bins(_errors(line, f"rounding_error_{step}", users))
                    drawn.append(_shown(f"{step.title()}: rounding", rounding, line, rate_label, GREY))
                colour = palette.selector((name, "")).colour
                title = f"{step.title()}: shortfall{f', {name}' if name else ''}"
                shortfall = _shortfall_bins(_errors(line, f"shortfall_error_{step}", users))
                drawn.append(_shown(title, shortfall, line, rate_label, colour))
        if drawn:
            yield Chart(
                f"errors {curves.name}",
                f"Histograms of users' errors under {curves.name}",
                "One histogram for each rate, over the users who perturb, pooled over repeats; each is scaled to its "
                "own tallest bar. Rounding error is what whole quotas lose of the tuple, and shortfall error is the "
                "quota that the selector could not fill. Both are means over categories of a squared count.",
                wording.engines(summary),
                [panel for panel, _ in drawn],
                numbers=[table for _, table in drawn],
            )


def _errors(line: pd.DataFrame, column: str, users: Users) -> list[Floats]:
    stored = (users(cell, column) for cell in line["cell"])
    return [values[~np.isnan(values)] for values in stored]


def _shown(title: str, bins: Bins, line: pd.DataFrame, rate_label: str, colour: str) -> tuple[Panel, Table]:
    (counts, names, ticks), rates = bins, [tick_text(rate) for rate in line["rate"]]

    def draw(axes: Axes) -> None:
        heights = 0.85 * counts / np.maximum(counts.max(axis=1, keepdims=True), 1)
        edges = np.repeat(np.arange(counts.shape[1] + 1), 2)
        outlines = [np.column_stack([edges, row + np.pad(np.repeat(bars, 2), 1)]) for row, bars in enumerate(heights)]
        axes.add_collection(PolyCollection(outlines, facecolors=colour, linewidths=0))
        axes.set(xlim=(0, counts.shape[1]), ylim=(0, len(counts)))
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.set_yticks(range(len(counts)), rates)

    rows = [[name, *(f"{count:,.0f}" for count in own)] for name, own in zip(names, counts.T, strict=True) if own.any()]
    cells = pd.DataFrame(rows, columns=["Error", *(f"At {rate}" for rate in rates)])
    table = Table(f"{title}: users by error and rate, without empty bins", cells, wording.engines(line), 1)
    return Panel(title, "Error (category tags, squared)", rate_label, draw), table


def _spans(edges: Floats) -> list[str]:
    rounded = (np.format_float_positional(edge, 3, fractional=False, trim="-") for edge in edges)
    return [f"{low} to {high}" for low, high in itertools.pairwise(rounded)]


def _rounding_bins(errors: list[Floats]) -> Bins:
    counts = [np.histogram(np.minimum(values, ROUNDING_EDGES[-1]), ROUNDING_EDGES)[0] for values in errors]
    ticks: dict[float, str] = {place: tick_text(ROUNDING_EDGES[place]) for place in (0, 10, 20)}
    return Bins(np.array(counts, dtype=float), _spans(ROUNDING_EDGES), ticks)


def _shortfall_bins(errors: list[Floats]) -> Bins:
    """Logarithmic bins, after one for no shortfall and a gap."""
    largest = max(values.max(initial=1) for values in errors)
    decades = math.floor(math.log10(largest / LEAST_SHORTFALL)) + 1
    edges = LEAST_SHORTFALL * np.logspace(0, decades, decades * BINS_PER_DECADE + 1)
    counts = [
        [np.sum(values == 0), 0, *np.histogram(np.maximum(values[values > 0], LEAST_SHORTFALL), edges)[0]]
        for values in errors
    ]
    places = range(BINS_PER_DECADE, len(edges) - 1, BINS_PER_DECADE * math.ceil(decades / 5))
    ticks = {0.5: "0"} | {2 + place: tick_text(edges[place]) for place in places}
    return Bins(np.array(counts, dtype=float), ["0", "", f"up to {edges[1]:.3g}", *_spans(edges[1:])], ticks)
