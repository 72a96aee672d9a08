"""A table on the page, and the tables that hold figures' numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from preabridge.privacy.attacks.interface import Gauge
from preabridge.report import wording

LINE_LETTERS = 118  # across a printed page
LEAST_LETTERS, MOST_LETTERS, GAP_LETTERS = 7, 28, 2  # of a column, beside what wraps

Written = Callable[[float], str]


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    cells: pd.DataFrame
    engine: str
    text_columns: int  # the rest are numbers, set to the right. Any second line of a number is set smaller
    folded: bool = False
    notes: Sequence[str] = ()

    def parts(self) -> list["Table"]:
        """The table itself or, if it would not fit across a page, several that each have its columns of text."""
        widths = [_letters(column) for _, column in self.cells.items()]
        labels, room = range(self.text_columns), LINE_LETTERS - sum(widths[: self.text_columns])
        groups: list[list[int]] = [[]]
        for place in range(self.text_columns, len(widths)):
            if groups[-1] and sum(widths[one] for one in (*groups[-1], place)) > room:
                groups.append([])
            groups[-1].append(place)
        if len(groups) == 1:
            return [self]
        return [
            replace(
                self,
                title=f"{self.title} ({part} of {len(groups)})",
                cells=self.cells.iloc[:, [*labels, *group]],
                notes=self.notes if part == len(groups) else (),
            )
            for part, group in enumerate(groups, 1)
        ]


def _letters(column: "pd.Series[str]") -> int:
    longest = max((len(str(cell).partition("\n")[0]) for cell in column), default=0)
    return min(max(longest, LEAST_LETTERS), MOST_LETTERS) + GAP_LETTERS


def spanned(rows: pd.DataFrame, column: str, written: Written = wording.percent) -> "pd.Series[str]":
    """By cell: the mean and, on a second line, the range over repeats where that differs."""
    rows = rows.drop_duplicates("cell")
    texts = []
    for figures in rows.reindex(columns=[column, f"{column}_min", f"{column}_max"]).to_numpy(float).tolist():
        mean, low, high = map(written, figures)
        texts.append(mean if low == high else f"{mean}\n{low.removesuffix('%')} to {high.removesuffix('%')}")
    return pd.Series(texts, rows["cell"].to_numpy(), dtype=object)


def gauged(rows: pd.DataFrame, gauge: Gauge) -> dict[str, "pd.Series[str]"]:
    return {gauge.heading: spanned(rows, gauge.column, partial(wording.reading, gauge))}


def losses_by_algorithm(rows: pd.DataFrame, loss: str, metric: str) -> dict[str, "pd.Series[str]"]:
    groups = rows.groupby("algorithm", sort=False)
    return {f"{metric} loss, {algorithm}": spanned(own, loss, wording.loss) for algorithm, own in groups}


def by_setting(rows: pd.DataFrame, columns: Mapping[str, "pd.Series[str]"]) -> list[Table]:
    """A row for each setting, with columns that are by cell."""
    settings = rows.drop_duplicates("cell")
    cells = {heading: texts.reindex(settings["cell"], fill_value=wording.NOT_RUN) for heading, texts in columns.items()}
    has_ranges = any("\n" in text for texts in cells.values() for text in texts)
    title = "Means over repeats, each with its lowest and highest repeat" if has_ranges else "By setting"
    return [Table(title, pd.DataFrame({"Setting": wording.settings(settings), **cells}), wording.engines(rows), 1)]
