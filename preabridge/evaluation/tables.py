"""A comparison as a terminal table, JSON, CSV, Markdown or LaTeX. Each carries the engine and the notes."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from preabridge.errors import InputError, unknown_name
from preabridge.evaluation.markup import BETTER, WORSE, Field, Grid, Page, latex, markdown, terminal
from preabridge.evaluation.metrics import find_metric
from preabridge.evaluation.notes import RANKS_ONLY
from preabridge.evaluation.statistics import CONFIDENCE
from preabridge.support.columns import SHARE, Column
from preabridge.tabular.spreadsheet import csv_text

NEEDED = ("algorithm", "engine", "engine_details", "design", "reason", "notes")
COUNTS = {"fallbacks": "Fallbacks", "cold_predictions": "Cold"}
LABELS = ("mechanism", "algorithm")
MEASURES = "measures"
UNPRINTED = ("tested_users", "test_ratings", "relevant_users", "splits", "status", "baseline", MEASURES)
# Beside these and the measures, any column is the user's.
KNOWN = {*NEEDED, *COUNTS, *LABELS, *UNPRINTED, "mended", "as_prea", "seconds"}
ENDINGS = ("_low", "_high", "_difference", "_p", "_p_holm")  # of the columns of a measure's interval and test
MENDING: dict[bool | None, str] = {True: "PREA's bugs are mended.", False: "PREA's bugs are not mended."}
LEVEL = round(1 - CONFIDENCE, 6)

Row = dict[str, Any]


def format_comparison(table: pd.DataFrame, format: str = "table") -> str:
    """Write a comparison as text, with its engine and its notes.

    Args:
        table: What `compare` or `Results.compare` returned. Its rows may be sorted, dropped or relabelled first, and
            its columns of metrics, counts and seconds dropped. Columns that you add are printed last.
        format: "table" for a terminal, "json", "csv", "markdown" or "latex".

    Returns:
        The text, which ends in a newline.

    Raises:
        InputError: If the format is unknown, or the table is not one from `compare`.

    Example:
        >>> import preabridge as pb
        >>> table = pb.compare(pb.load("demo"), ["avg", "useravg"])
        >>> print(pb.format_comparison(table, "markdown").splitlines()[2][:35])
        | Algorithm | Engine | MAE | RMSE |
    """
    write = FORMATS[check_format(format)]
    if not isinstance(table, pd.DataFrame) or table.empty or not set(NEEDED) <= set(table.columns):
        raise InputError(f"Give the table that compare returns, with a row and the columns {', '.join(NEEDED)}.")
    return write(table)


def check_format(name: str) -> str:
    if str(name).lower() not in FORMATS:
        raise unknown_name("format", name, FORMATS)
    return name.lower()


def _rows(table: pd.DataFrame) -> list[Row]:
    def plain(value: object) -> object:
        return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value

    return [{str(name): plain(value) for name, value in row.items()} for row in table.to_dict("records")]


def _json(table: pd.DataFrame) -> str:
    return (
        json.dumps(_rows(table.drop(columns=MEASURES, errors="ignore")), indent=2, allow_nan=False, default=str) + "\n"
    )


def _csv(table: pd.DataFrame) -> str:
    return csv_text(table.drop(columns=MEASURES, errors="ignore").assign(notes=table["notes"].map(" ".join)))


def _page(table: pd.DataFrame) -> Page:
    rows = _rows(table)
    declared = {one.name: one for row in rows for one in row.get(MEASURES) or ()}

    def column_named(name: str) -> Column | None:
        metric = find_metric(name)
        return declared.get(name) or (metric.column if metric else None)

    def is_ours(name: str) -> bool:
        stems = (name.removesuffix(ending) for ending in ("", *ENDINGS))
        return name in KNOWN or any(map(column_named, stems))

    measures = [one for name in rows[0] if (one := column_named(name))]
    grids = [_scores(rows, measures, [name for name in rows[0] if not is_ours(name)])]
    if tested := [row for row in rows if any(_has_test(row, one) for one in measures)]:
        grids.append(_tests(tested, [one for one in measures if f"{one.name}_p_holm" in table]))
    return Page(grids, [*_legend(rows, measures, marked=bool(tested)), *_notes(rows)])


def _labels(row: Row) -> dict[str, str]:
    """What names a row, by heading."""
    return {name.title(): str(row[name]) for name in LABELS if name in row}


def _unit(row: Row) -> str:
    """What the tests pair."""
    return "repeat" if MEASURES in row else "user"


def _scores(rows: list[Row], measures: list[Column], added: list[str]) -> Grid:
    offered = {"seconds": "Seconds", **({} if _only_of_lists(measures) else COUNTS)}
    extras = {name: heading for name, heading in offered.items() if name in rows[0]}
    cells = [
        [
            *map(Field, [*_labels(row).values(), row["engine"]]),
            *(_result(row, one) for one in measures),
            *(Field("n/a" if row[name] is None else f"{row[name]:,.{0 if name in COUNTS else 2}f}") for name in extras),
            *(Field(_as_given(row[name])) for name in added),
        ]
        for row in rows
    ]
    title, labels = "; ".join(dict.fromkeys(row["design"] for row in rows)), [*_labels(rows[0]), "Engine"]
    return Grid(title, [*labels, *(one.heading for one in measures), *extras.values(), *added], cells, len(labels))


def _as_given(value: object) -> str:
    """A value in a column that the user added."""
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1e5 else f"{value:.6g}"
    return "" if value is None else str(value)


def _only_of_lists(measures: list[Column]) -> bool:
    """Counts of predictions then say nothing about the table."""
    return bool(measures) and all(one.role == "lists" for one in measures)


def _has_test(row: Row, measure: Column) -> bool:
    return row.get(f"{measure.name}_p_holm") is not None


def _text(measure: Column, value: float) -> str:
    """A digit finer than on the report's page, to go with an interval."""
    return f"{value:z,.2%}" if measure.unit == SHARE else f"{value:.4f}"


def _result(row: Row, measure: Column) -> Field:
    name, mark = measure.name, ""
    if row[name] is None:
        return Field("" if RANKS_ONLY in row["notes"] and measure.role == "predictions" else "undefined")
    if _has_test(row, measure) and row[f"{name}_p_holm"] < LEVEL and measure.higher_is_better is not None:
        mark = BETTER if (row[f"{name}_difference"] > 0) == measure.higher_is_better else WORSE
    high = row.get(f"{name}_high")
    return Field(_text(measure, row[name]), mark, "" if high is None else f"±{_text(measure, high - row[name])}")


def _tests(rows: list[Row], measures: list[Column]) -> Grid:
    def cell(row: Row, measure: Column) -> Field:
        if not _has_test(row, measure):
            return Field("no test")
        gap, p_value = row[f"{measure.name}_difference"], row[f"{measure.name}_p_holm"]
        text = f"{gap * 100:+z,.2f} points" if measure.unit == SHARE else f"{gap:+.4f}"
        return Field(text, detail="p<0.001" if p_value < 0.001 else f"p={p_value:.3f}")

    baselines, labels = ", ".join(dict.fromkeys(row["baseline"] for row in rows)), _labels(rows[0])
    return Grid(
        f"Mean difference by {_unit(rows[0])} from {baselines}, with its corrected p-value",
        [*labels, *(one.heading for one in measures)],
        [[*map(Field, _labels(row).values()), *(cell(row, one) for one in measures)] for row in rows],
        len(labels),
    )


def _legend(rows: list[Row], measures: list[Column], marked: bool) -> list[str]:
    lines = [f"Engine {row['engine']}: {row['engine_details']}." for row in rows if row["engine_details"]]
    if {"test_ratings", "tested_users", *COUNTS} <= rows[0].keys() and not _only_of_lists(measures):
        each = "Each algorithm" + (" that predicts" if any(RANKS_ONLY in row["notes"] for row in rows) else "")
        lines += [
            f"{each} made {row['test_ratings']:,} predictions for {row['tested_users']:,} users. "
            "Fallbacks had no evidence to go on; cold ones were for users with no training rating."
            for row in rows
        ]
    if marked:
        lines.append(
            f"Marks: {BETTER} better and {WORSE} worse than the baseline by {_unit(rows[0])}, at corrected p < {LEVEL}."
        )
    return list(dict.fromkeys(lines))


def _notes(rows: list[Row]) -> list[str]:
    """Each note once, with the rows that it concerns unless that is all of them."""
    concerned: dict[str, list[Row]] = {}
    for row in rows:
        for text in dict.fromkeys(filter(None, (MENDING.get(row.get("mended")), *row["notes"], row["reason"]))):
            concerned.setdefault(text, []).append(row)
    return [text if len(some) == len(rows) else f"For {_named(some, rows)}: {text}" for text, some in concerned.items()]


def _named(some: list[Row], rows: list[Row]) -> str:
    """By their algorithms alone, where that says enough."""
    algorithms = list(dict.fromkeys(str(row["algorithm"]) for row in some))
    if len(some) == sum(str(row["algorithm"]) in algorithms for row in rows):
        return ", ".join(algorithms)
    return ", ".join(" with ".join(_labels(row).values()) for row in some)


FORMATS: dict[str, Callable[[pd.DataFrame], str]] = {
    "table": lambda table: terminal(_page(table)),
    "json": _json,
    "csv": _csv,
    "markdown": lambda table: markdown(_page(table)),
    "latex": lambda table: latex(_page(table)),
}
