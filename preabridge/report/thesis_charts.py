"""The thesis's figures, with its axes and signs and on linear scales. Each is drawn from its own table of numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from preabridge.report import wording
from preabridge.report.axes import set_scale, tick_text
from preabridge.report.chart import Chart, Panel
from preabridge.report.losses import COLOUR_MAP, METRIC_STYLES
from preabridge.report.styles import Palette, Style
from preabridge.support.arrays import Floats
from preabridge.thesis.curves import Evidence, error_column
from preabridge.thesis.experiments import ALIASES, suppresses
from preabridge.thesis.figures import MISPRINTS, Figure, Kind

RATE_LABELS = {"rho": "Forgery rate (rho)", "sigma": "Suppression rate (sigma)"}
METRIC_KEY = {wording.METRIC_NAMES[metric]: style for metric, style in METRIC_STYLES.items()}
BINS = 5
ROUNDING_BIN = 0.05  # rounding moves a quota by a half at most, so five of these hold every error
LEAST_BIN = 0.01
BINNED_PERCENTILE = 90  # the shortfall has a long tail, so the last bin takes whatever lies beyond this
ERROR_MEANINGS = {
    "rounding": "Rounding error, the thesis's theoretical error, is what whole quotas lose of the tuple.",
    "shortfall": "Shortfall error, the thesis's practical error, is the quota that the selector could not fill.",
}


@dataclass(frozen=True, eq=False)
class ThesisChart:
    chart: Chart
    numbers: pd.DataFrame  # all that it shows; the index holds the rates
    unit: str  # of the numbers


class Content(NamedTuple):
    subject: str
    caption: str
    panels: list[Panel]
    key: dict[str, Style]
    numbers: pd.DataFrame
    unit: str


def thesis_chart(figure: Figure, evidence: Evidence, palette: Palette, engine: str) -> ThesisChart:
    content = CONTENTS[figure.kind](figure, evidence, palette)
    selector = "" if figure.kind == "rounding" else figure.selector
    setting = wording.joined(figure.algorithm, ALIASES[figure.mechanism], selector)
    chart = Chart(
        name=f"thesis-{figure.number}",
        title=f"Thesis figure {figure.number}: {content.subject} ({setting})",
        caption=f"{content.caption} {MISPRINTS.get(figure.number, '')}".strip(),
        engine=engine,
        panels=content.panels,
        key=content.key,
        has_png=False,
    )
    return ThesisChart(chart, content.numbers, content.unit)


def _rate(figure: Figure) -> str:
    return "sigma" if suppresses(figure.mechanism) else "rho"


def _percents(figure: Figure, evidence: Evidence, columns: dict[str, tuple[str, str]]) -> pd.DataFrame:
    """By rate. Each column is a selector's figure from the summary."""
    curves = {name: evidence.curve(figure.algorithm, figure.mechanism, name) for name in figure.selectors}
    numbers = {heading: 100 * curves[selector].rows[column] for heading, (selector, column) in columns.items()}
    return pd.DataFrame(numbers).rename_axis(_rate(figure))


def _losses(figure: Figure, evidence: Evidence) -> pd.DataFrame:
    columns = {name: (figure.selector, f"{metric}_loss") for metric, name in wording.METRIC_NAMES.items()}
    return _percents(figure, evidence, columns)


def _lines(lines: list[tuple[Floats, Floats, Style]], axes: Axes) -> None:
    for across, up, style in lines:
        axes.plot(across, up, **style.line())
    set_scale(axes, "x")
    set_scale(axes, "y")


def _against_rate(figure: Figure, numbers: pd.DataFrame, key: dict[str, Style], y_label: str) -> Panel:
    lines = [(numbers.index.to_numpy(), numbers[name].to_numpy(), style) for name, style in key.items()]
    return Panel("", RATE_LABELS[_rate(figure)], y_label, partial(_lines, lines), _is_undefined(numbers))


def _is_undefined(numbers: pd.DataFrame) -> bool:
    return bool(numbers.isna().all(axis=None))


def _by_selector(figure: Figure, evidence: Evidence, palette: Palette) -> Content:
    name = wording.METRIC_NAMES[figure.kind]
    numbers = _percents(figure, evidence, {one: (one, f"{figure.kind}_loss") for one in figure.selectors})
    key = {selector: palette.selector((selector, "")) for selector in figure.selectors}
    panel = _against_rate(figure, numbers, key, f"{name} loss (%)")
    caption = f"The rise in {name} relative to rate 0, for each selector."
    return Content(f"{name} loss against {_rate(figure)}", caption, [panel], key, numbers, f"{name} loss (%)")


def _both_metrics(figure: Figure, evidence: Evidence, _: Palette) -> Content:
    numbers = _losses(figure, evidence)
    panel = _against_rate(figure, numbers, METRIC_KEY, "Utility loss (%)")
    caption = "The rise in each metric relative to rate 0, for one selector."
    return Content(f"both losses against {_rate(figure)}", caption, [panel], METRIC_KEY, numbers, "Loss (%)")


def _risk_against_loss(figure: Figure, evidence: Evidence, _: Palette) -> Content:
    losses, sign = _losses(figure, evidence), -1 if figure.kind == "risk increase" else 1
    risk = sign * _percents(figure, evidence, {"risk": (figure.selector, "risk_reduction")})["risk"]
    lines = [(losses[name].to_numpy(), risk.to_numpy(), style) for name, style in METRIC_KEY.items()]
    draw, is_empty = partial(_lines, lines), _is_undefined(losses) or bool(risk.isna().all())
    panel = Panel("", "Utility loss (%)", f"Promised {figure.kind} (%)", draw, is_empty, at_face_value=True)
    numbers = losses.add_suffix(" loss").assign(**{figure.kind.capitalize(): risk})
    caption = f"The promised {figure.kind} against the loss in each metric. The marks follow {_rate(figure)} from 0."
    return Content(f"{figure.kind} against loss", caption, [panel], METRIC_KEY, numbers, "Percentages")


def _histograms(figure: Figure, evidence: Evidence, _: Palette) -> Content:
    column, rate = error_column(figure.kind, figure.mechanism), _rate(figure)
    errors = {
        (selector, at): values[~np.isnan(values)]
        for selector in figure.selectors
        for at, values in evidence.along(evidence.curve(figure.algorithm, figure.mechanism, selector), column).items()
    }
    width = ROUNDING_BIN if figure.kind == "rounding" else _bin_width(np.concatenate(list(errors.values())))
    edges = [tick_text(place * width) for place in range(BINS + 1)]
    if figure.kind == "shortfall":
        edges[-1] = "\N{INFINITY}"
    bins = [f"{low} to {high}" for low, high in pairwise(edges)]
    rows = pd.MultiIndex.from_tuples(errors, names=["Selector", rate])
    numbers = pd.DataFrame([_binned(values, width) for values in errors.values()], rows, [*bins, "Mean error"])

    rates = rows.unique(rate)
    colours = [to_hex(tuple(one)) for one in matplotlib.colormaps[COLOUR_MAP](np.linspace(0, 1, len(rates)))]
    key = {f"{rate} {at:g}": Style(colour, width=4) for at, colour in zip(rates, colours, strict=True)}
    is_one = len(figure.selectors) == 1
    panels = [
        Panel(
            "" if is_one else str(selector),
            f"{figure.kind.capitalize()} error",
            "Users (%)",
            partial(_bars, shares.to_numpy(), colours, edges),
            _is_undefined(shares),
        )
        for selector, shares in numbers[bins].groupby("Selector", sort=False)
    ]
    caption = (
        f"A histogram of users, over all repeats, with a bar for each rate in each bin. {ERROR_MEANINGS[figure.kind]} "
        "It is a mean over categories of a squared count."
    )
    unit = "Users (%) by their error, and its mean"
    return Content(
        f"{figure.kind} errors by {rate}", caption, panels, key, numbers.droplevel(0) if is_one else numbers, unit
    )


def _bin_width(errors: Floats) -> float:
    """A round number, with which all bins but the last reach the percentile."""
    least = max(np.percentile(errors, BINNED_PERCENTILE) / (BINS - 1) if errors.size else 0, LEAST_BIN)
    decade = 10 ** np.floor(np.log10(least))
    return float(next(lead * decade for lead in (1, 2, 5, 10) if lead * decade >= least))


def _binned(errors: Floats, width: float) -> list[float]:
    """The percentage in each bin, and then the mean. An error on an edge belongs to the bin above."""
    if not errors.size:
        return [np.nan] * (BINS + 1)
    places = np.minimum(np.round(errors / width, 9), BINS - 1).astype(int)
    return [*(100 * np.bincount(places, minlength=BINS) / errors.size), errors.mean()]


def _bars(shares: Floats, colours: list[str], edges: list[str], axes: Axes) -> None:
    """In each bin, a bar for each rate. A rate's bars are one path, since an artist for each would be slow."""
    width = 0.86 / len(shares)
    for position, (heights, colour) in enumerate(zip(np.nan_to_num(shares), colours, strict=True)):
        lefts = np.arange(BINS) + 0.07 + position * width
        corners = np.stack([lefts[:, None] + [0, 0, width, width], heights[:, None] * [0, 1, 1, 0]], axis=-1)
        axes.add_artist(PathPatch(Path.make_compound_path_from_polys(corners), facecolor=colour, linewidth=0))
    axes.set(xlim=(0, BINS + 0.15), ylim=(0, 100), yticks=range(0, 101, 25))
    axes.set_xticks(range(BINS + 1), edges)


def _surface(_: Figure, evidence: Evidence, __: Palette) -> Content:
    plane = evidence.plane()
    panel = Panel("", "", "", partial(_draw_surface, plane), _is_undefined(plane))
    numbers = plane.rename(columns=lambda sigma: f"sigma {sigma:g}")
    caption = "The rise in MAE over both rates. Items are both forged and suppressed at random."
    return Content("MAE loss against both rates", caption, [panel], {}, numbers, "MAE loss (%)")


def _draw_surface(plane: pd.DataFrame, flat: Axes) -> None:
    figure, (left, bottom, wide, high) = flat.figure, flat.get_position().bounds
    flat.remove()
    # The labels of three axes lie inside their box, so it takes the room of the flat one's labels too.
    axes: Any = figure.add_axes((left - 0.1 * wide, bottom - 0.1 * high, 1.1 * wide, 1.2 * high), projection="3d")
    sigma, rho = np.meshgrid(plane.columns, plane.index)
    axes.plot_surface(sigma, rho, plane.to_numpy(), cmap=COLOUR_MAP, edgecolor="white", linewidth=0.2)
    axes.view_init(elev=22, azim=-127.5)
    for axis, label in (axes.xaxis, "sigma"), (axes.yaxis, "rho"), (axes.zaxis, "MAE loss (%)"):
        axis.set_label_text(label)
        axis.labelpad = -7
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(tick_text)
    axes.tick_params(pad=-3)


CONTENTS: dict[Kind, Callable[[Figure, Evidence, Palette], Content]] = {
    "mae": _by_selector,
    "rmse": _by_selector,
    "both metrics": _both_metrics,
    "risk reduction": _risk_against_loss,
    "risk increase": _risk_against_loss,
    "rounding": _histograms,
    "shortfall": _histograms,
    "surface": _surface,
}
