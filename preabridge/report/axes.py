"""Drawing on one panel: curves with their spread, and scales on which an outlier leaves small effects visible."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FixedLocator, MaxNLocator
from numpy.typing import ArrayLike

from preabridge.report.styles import Style
from preabridge.support.arrays import Floats, Mask
from preabridge.support.columns import Column

OUTLIER_RATIO = 6  # how far past the linear part the values must reach for a logarithmic part to be worth it
LEAST_SPAN = 0.01  # of an axis, so that rounding noise is not drawn as an effect
TICK_GAP, LETTER_GAP = 0.12, 0.045  # of an axis; the second for each letter of a label that lies along it
MOST_LETTERS = 20  # in the labels along a narrow panel
SHADE = "#F1F1F1"


@dataclass(frozen=True)
class LogTails:
    """A scale that is linear from -limit to limit (upwards without end if `below_only`), and logarithmic beyond."""

    limit: float
    below_only: bool = False

    def _beyond(self, values: Floats) -> Mask:
        return (-values if self.below_only else np.abs(values)) > self.limit

    def forward(self, given: ArrayLike) -> Floats:
        values = np.asarray(given, dtype=float)
        decades = np.log10(np.maximum(np.abs(values) / self.limit, 1))
        return np.where(self._beyond(values), np.sign(values) * self.limit * (1 + decades), values)

    def inverse(self, given: ArrayLike) -> Floats:
        values = np.asarray(given, dtype=float)
        decades = np.minimum(np.abs(values) / self.limit - 1, 100)
        return np.where(self._beyond(values), np.sign(values) * self.limit * 10**decades, values)

    def ticks(self, low: float, high: float, letter_gap: float = 0) -> list[float]:
        """Round numbers from `low` to `high`, the roundest first, for as long as there is room between them."""
        decades = range(math.ceil(math.log10(max(abs(low), abs(high), 1))) + 1)
        sizes = [0, self.limit, *(lead * 10.0**power for lead in (1, 5, 2, 3) for power in reversed(decades))]
        span = np.ptp(self.forward([low, high]))
        ticks: list[float] = []
        for tick in (sign * size for size in sizes for sign in (1, -1) if low <= sign * size <= high):
            room = span * max(TICK_GAP, letter_gap * len(tick_text(tick)))
            if (np.abs(self.forward(ticks) - self.forward(tick)) > room).all():
                ticks.append(tick)
        return sorted(ticks)


def loss_scale(losses: ArrayLike, limit: float | None = None) -> LogTails | None:
    """For losses in percent. Unless `limit` is given, it is 10, or 1 where most losses are smaller than that."""
    sizes = np.abs(np.asarray(losses, dtype=float))
    sizes = sizes[sizes > 0]
    if not sizes.size:
        return None
    limit = limit or (1 if np.median(sizes) < 1 else 10)
    return LogTails(limit) if sizes.max() > OUTLIER_RATIO * limit else None


def risk_scale(reductions: ArrayLike) -> LogTails | None:
    """For reductions in percent, which end at 100 but have no floor."""
    values = np.asarray(reductions, dtype=float)
    return LogTails(20, below_only=True) if (values < -125).any() and (values > 10).any() else None


def tick_text(value: float, _position: object = None) -> str:
    """Short, since the room beside an axis is fixed."""
    text = f"{value / 1000:g}k" if abs(value) >= 1000 else f"{round(value, 10):zg}"
    return text.replace("-", "\N{MINUS SIGN}")


def set_scale(axes: Axes, which: Literal["x", "y"], tails: LogTails | None = None) -> None:
    """Fit an axis to what has been drawn, and to zero. Logarithmic parts are shaded."""
    axis, extent = (axes.xaxis, axes.dataLim.intervalx) if which == "x" else (axes.yaxis, axes.dataLim.intervaly)
    drawn = np.append(extent[np.isfinite(extent)], 0)
    ends = np.array([drawn.min(), max(drawn.max(), drawn.min() + LEAST_SPAN)])
    placed = tails.forward(ends) if tails else ends
    padded = placed + 0.05 * np.ptp(placed) * np.array([-1, 1])
    low, high = tails.inverse(padded) if tails else padded
    if tails:
        (axes.set_xscale if which == "x" else axes.set_yscale)("function", functions=(tails.forward, tails.inverse))
        shade = axes.axvspan if which == "x" else axes.axhspan
        for start, end in [(low, -tails.limit), (tails.limit, tails.limit if tails.below_only else high)]:
            if start < end:
                shade(start, end, color=SHADE, linewidth=0, zorder=0)
    axes.set(**{f"{which}lim": (low, high)})
    ticks = tails.ticks(low, high, LETTER_GAP * (which == "x")) if tails else _even_ticks(low, high, 6)
    if which == "x" and not tails and sum(len(tick_text(tick)) for tick in ticks) > MOST_LETTERS:
        ticks = _even_ticks(low, high, 3)
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_major_formatter(tick_text)


def _even_ticks(low: float, high: float, most: int) -> list[float]:
    return [tick for tick in MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= tick <= high]


def make_room(axes: Axes, x: ArrayLike, y: ArrayLike) -> None:
    """Have `set_scale` take in these values too, so that neighbouring panels can be compared."""
    across, up = (np.append(np.asarray(values, dtype=float), 0) for values in (x, y))
    axes.update_datalim([(np.nanmin(across), np.nanmin(up)), (np.nanmax(across), np.nanmax(up))])


def curve(axes: Axes, x: ArrayLike, rows: pd.DataFrame, column: Column, style: Style) -> None:
    """A column's mean, with its range over repeats as a band, and as a bar at any point that stands alone."""
    across = np.asarray(x, dtype=float)
    mean, low, high = (rows[column.name + end].to_numpy() * column.factor for end in ("", "_min", "_max"))
    axes.plot(across, mean, **style.line())
    if (high > low).any():
        axes.fill_between(across, low, high, color=style.colour, alpha=style.band_opacity, linewidth=0)
        known = np.pad(np.isfinite(mean), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]
        if alone.any():
            axes.vlines(across[alone], low[alone], high[alone], color=style.colour, linewidth=0.6)


def crosses(axes: Axes, rows: pd.DataFrame, horizontal: Column, vertical: Column, colour: str) -> None:
    """The range over repeats of both columns, as bars through each point."""
    x, y = horizontal.name, vertical.name
    known = rows.dropna(subset=[x, y])
    across = known[[f"{x}_min", y, f"{x}_max", y]].to_numpy()
    upright = known[[x, f"{y}_min", x, f"{y}_max"]].to_numpy()
    bars = np.concatenate([across, upright]).reshape(-1, 2, 2) * (horizontal.factor, vertical.factor)
    bars = bars[(bars[:, 0] != bars[:, 1]).any(axis=1)]
    if len(bars):
        axes.add_collection(LineCollection(list(bars), colors=colour, linewidths=0.5, alpha=0.7, zorder=1.5))
