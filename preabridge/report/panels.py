"""The panel that most figures are made of: columns' means against a strength, with their spread over repeats."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from preabridge.report.axes import curve, loss_scale, make_room, risk_scale, set_scale
from preabridge.report.chart import Panel
from preabridge.report.styles import Palette, Style
from preabridge.results.curves import CurveSet
from preabridge.study.columns import FACE_VALUE, PROMISED, WORSE_OFF
from preabridge.support.columns import Column

AT_FACE_VALUE = (FACE_VALUE, PROMISED, WORSE_OFF)


class Trace(NamedTuple):
    rows: pd.DataFrame
    column: Column
    style: Style


def selector_traces(curves: CurveSet, column: Column, palette: Palette) -> list[Trace]:
    return [Trace(one.rows, column, palette.selector(one.selectors)) for one in curves.curves]


def curve_panel(
    title: str, x: Column, y: Column, traces: Sequence[Trace], shared: Sequence[Trace] = (), top: float = 0
) -> Panel:
    """Its scale takes in `top`, and the `shared` traces of all the panels that are to be compared with it."""

    def draw(axes: Axes) -> None:
        for rows, column, style in traces:
            curve(axes, rows[x.name] * x.factor, rows, column, style)
        for rows, column, _ in shared:
            make_room(axes, rows[x.name] * x.factor, rows[[f"{column.name}_min", f"{column.name}_max"]] * y.factor)
        make_room(axes, 0, top)
        means = pd.concat(rows[column.name] for rows, column, _ in shared or traces) * y.factor
        set_scale(axes, "x")
        set_scale(axes, "y", loss_scale(means) if y.loss_of else risk_scale(means))

    empty = all(rows[column.name].isna().all() for rows, column, _ in traces)
    return Panel(title, x.label, y.label, draw, empty, y in AT_FACE_VALUE)
