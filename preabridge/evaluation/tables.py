"""`compare`'s result as a terminal table, JSON, CSV, Markdown or LaTeX. Each carries the engine and the notes."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from preabridge.errors import InputError, unknown_name
from preabridge.evaluation.markup import BETTER, WORSE, Field, Grid, Page, latex, markdown, terminal
from preabridge.evaluation.metrics import Metric, find_metric
from preabridge.evaluation.scoring import RANKS_ONLY
from preabridge.evaluation.statistics import CONFIDENCE
from preabridge.tabular.spreadsheet import csv_text

NEEDED = ("algorithm", "engine", "engine_details", "design", "reason", "notes")
COUNTS = {"fallbacks": "Fallbacks", "cold_predictions": "Cold"}
LEVEL = round(1 - CONFIDENCE, 6)

Row = dict[str, Any]
Metrics = dict[str, Metric]


def format_comparison(table: pd.DataFrame, format: str = "table") -> str:
    """Write a comparison as text, with its engine and its notes.

    Args:
        table: What `compare` returned. Its rows may be sorted, dropped or relabelled first, and its columns of
            metrics, counts and seconds dropped.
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
    return json.dumps(_rows(table), indent=2, allow_nan=False) + "\n"


def _csv(table: pd.DataFrame) -> str:
    return csv_text(table.assign(notes=table["notes"].map(" ".join)))


def _page(table: pd.DataFrame) -> Page:
    rows = _rows(table)
    metrics = {name: metric for name in table.columns if (metric := find_metric(name))}
    grids = [_scores(rows, metrics)]
    if tested := [row for row in rows if any(row.get(f"{name}_p_holm") is not None for name in metrics)]:
        grids.append(_tests(tested, metrics))
    return Page(grids, [*_legend(rows, metrics, marked=bool(tested)), *_notes(rows)])


def _scores(rows: list[Row], metrics: Metrics) -> Grid:
    offered = {"seconds": "Seconds", **({} if _only_of_lists(metrics) else COUNTS)}
    extras = {name: heading for name, heading in offered.items() if name in rows[0]}
    cells = [
        [
            Field(str(row["algorithm"])),
            Field(row["engine"]),
            *(_metric(row, name, metric) for name, metric in metrics.items()),
            *(Field("n/a" if row[name] is None else f"{row[name]:,.{0 if name in COUNTS else 2}f}") for name in extras),
        ]
        for row in rows
    ]
    title = "; ".join(dict.fromkeys(row["design"] for row in rows))
    return Grid(
        title, ["Algorithm", "Engine", *(metric.heading for metric in metrics.values()), *extras.values()], cells, 2
    )


def _only_of_lists(metrics: Metrics) -> bool:
    """Counts of predictions then say nothing about the table."""
    return bool(metrics) and all(metric.cut_off for metric in metrics.values())


def _metric(row: Row, name: str, metric: Metric) -> Field:
    if row[name] is None:
        return Field("" if RANKS_ONLY in row["notes"] and not metric.cut_off else "undefined")
    high, p_value = row.get(f"{name}_high"), row.get(f"{name}_p_holm")
    mark = ""
    if p_value is not None and p_value < LEVEL:
        mark = BETTER if (row[f"{name}_difference"] > 0) == metric.higher_is_better else WORSE
    return Field(f"{row[name]:.4f}", mark, "" if high is None else f"±{high - row[name]:.4f}")


def _tests(rows: list[Row], metrics: Metrics) -> Grid:
    def cell(row: Row, name: str) -> Field:
        if (p_value := row.get(f"{name}_p_holm")) is None:
            return Field("no test")
        return Field(f"{row[f'{name}_difference']:+.4f}", detail="p<0.001" if p_value < 0.001 else f"p={p_value:.3f}")

    baselines = ", ".join(dict.fromkeys(row["baseline"] for row in rows))
    return Grid(
        f"Mean difference by user from {baselines}, with its corrected p-value",
        ["Algorithm", *(metric.heading for metric in metrics.values())],
        [[Field(str(row["algorithm"])), *(cell(row, name) for name in metrics)] for row in rows],
        1,
    )


def _legend(rows: list[Row], metrics: Metrics, marked: bool) -> list[str]:
    lines = [f"Engine {row['engine']}: {row['engine_details']}." for row in rows if row["engine_details"]]
    if {"test_ratings", "tested_users", *COUNTS} <= rows[0].keys() and not _only_of_lists(metrics):
        each = "Each algorithm" + (" that predicts" if any(RANKS_ONLY in row["notes"] for row in rows) else "")
        lines += [
            f"{each} made {row['test_ratings']:,} predictions for {row['tested_users']:,} users. "
            "Fallbacks had no evidence to go on; cold ones were for users with no training rating."
            for row in rows
        ]
    if marked:
        lines.append(f"Marks: {BETTER} better and {WORSE} worse than the baseline by user, at corrected p < {LEVEL}.")
    return list(dict.fromkeys(lines))


def _notes(rows: list[Row]) -> list[str]:
    """Each note once, with the algorithms that it concerns unless that is all of them."""
    concerned: dict[str, list[str]] = {}
    for row in rows:
        for text in filter(None, (*row["notes"], row["reason"])):
            concerned.setdefault(text, []).append(str(row["algorithm"]))
    return [
        text if len(labels) == len(rows) else f"For {', '.join(labels)}: {text}" for text, labels in concerned.items()
    ]


FORMATS: dict[str, Callable[[pd.DataFrame], str]] = {
    "table": lambda table: terminal(_page(table)),
    "json": _json,
    "csv": _csv,
    "markdown": lambda table: markdown(_page(table)),
    "latex": lambda table: latex(_page(table)),
}
