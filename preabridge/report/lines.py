"""The lines of a figure that holds several mechanisms, each with a look and a name of its own."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from preabridge.report import wording
from preabridge.report.curve_sets import (
    by_selector,
    curve_sets,
    in_thesis,
    perturbing,
    selector_name,
    settings,
    variant,
)
from preabridge.report.styles import Palette, Style

MOST_NAMED = 30  # past this, a key would fill the figure, and names only the mechanisms

Series = tuple[Style, pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    style: Style
    cells: pd.DataFrame  # their keys, in order

    def through(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Its own of one algorithm's rows, or of one row for each setting."""
        return self.cells.merge(rows.drop_duplicates("cell"))


def families(rows: pd.DataFrame, palette: Palette) -> Iterator[tuple[str, Style, pd.DataFrame]]:
    """The rows of each mechanism and rule for forged values, which share a colour and a mark."""
    rows = perturbing(rows)
    groups = rows.assign(thesis=in_thesis(rows)).groupby(["mechanism", "forged_values", "thesis"], sort=False)
    for (mechanism, values, thesis), group in groups:
        label = f"{mechanism} (thesis)" if thesis else variant(str(mechanism), str(values))
        yield label, palette.mechanism(str(mechanism), str(values), in_thesis=bool(thesis)), group


def lines_of(summary: pd.DataFrame, palette: Palette) -> list[Line]:
    found = []
    for label, style, family in families(settings(summary), palette):
        sets, several_selectors = curve_sets(family), len(list(by_selector(family))) > 1
        paths = [(curves, *one) for curves in sets for one in by_selector(curves.line()[0])]
        for step, (curves, pair, rows) in enumerate(paths):
            held = curves.held if len(sets) > 1 else []
            name = wording.joined(label, *held, selector_name(pair) if several_selectors else "")
            found.append(Line(name, style.varied(step), rows[["cell"]]))
    return found


def key_of(summary: pd.DataFrame, palette: Palette) -> dict[str, Style]:
    named = {line.name: line.style for line in lines_of(summary, palette)}
    return named if len(named) <= MOST_NAMED else {name: style for name, style, _ in families(summary, palette)}


def series_of(rows: pd.DataFrame, palette: Palette) -> Iterator[Series]:
    """The lines, and then as marks alone the settings of a plane that are on none."""
    lines = lines_of(rows, palette)
    yield from ((line.style, line.through(rows)) for line in lines)
    on_a_line = pd.concat(line.cells for line in lines)["cell"]
    for _, style, family in families(rows, palette):
        if len(others := family[~family["cell"].isin(on_a_line)].drop_duplicates("cell")):
            yield style.points(), others
