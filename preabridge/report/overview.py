"""A study of many mechanisms at a glance: a row for each setting, with what survives each attack and what it costs."""

import math

import pandas as pd

from preabridge.evaluation.metrics import metrics_named
from preabridge.privacy.attacks.interface import Gauge
from preabridge.report import wording
from preabridge.study.criterion import FACE_VALUE, GUARANTEE, with_readings
from preabridge.study.results import Results, judged_metrics, verdicts_of
from preabridge.support.wording import joined_by_and

TITLE = "What survives each attack, and what it costs"


def has_overview(results: Results) -> bool:
    """Whether the study sets several mechanisms against some attack."""
    summary = results.summary
    return (
        bool(verdicts_of(results)) and summary[summary["cell"] != results.info["baseline"]]["mechanism"].nunique() > 1
    )


def overview_rows(results: Results) -> pd.DataFrame:
    """The summary with one row for each setting, whose losses are those of all its algorithms together."""
    rows = results.summary.drop_duplicates(["cell", "algorithm"])
    clean = rows[rows["cell"] == results.info["baseline"]].set_index("algorithm")
    merged = results.summary.drop_duplicates(wording.setting_columns(rows.columns))
    for gauge in verdicts_of(results):
        merged = with_readings(merged, gauge)
    for name in judged_metrics(results):
        if name == "rmse":
            predicting = rows[~rows["algorithm"].isin(results.info.get("ranks_only", []))]
            losses = predicting.groupby("cell")["rmse_loss"].agg(lambda own: own.mean(skipna=False))
        else:
            best = rows.assign(clean=rows["algorithm"].map(clean[name])).groupby("cell")[[name, "clean"]].max()
            losses = 1 - best[name] / best["clean"].where(best["clean"] > 0)
        spread = dict.fromkeys((f"{name}_loss_min", f"{name}_loss_max"), math.nan)
        merged = merged.assign(**{f"{name}_loss": merged["cell"].map(losses)}, **spread)
    return merged


def overview_numbers(results: Results) -> pd.DataFrame:
    """A row for each cell, with the unperturbed ratings first."""
    rows = overview_rows(results)
    rows = rows.sort_values("cell", key=lambda cells: cells != results.info["baseline"], kind="stable")
    rows = rows.drop_duplicates("cell")
    figures = [*(gauge.column for gauge in _gauges(results)), *(f"{name}_loss" for name in judged_metrics(results))]
    return rows.assign(setting=wording.settings(rows))[["setting", *figures, "cell"]]


def overview_table(results: Results) -> pd.DataFrame:
    """The same as text."""
    rows = overview_numbers(results)
    cells = {"Setting": rows["setting"].tolist()}
    for gauge in _gauges(results):
        cells[gauge.heading] = [wording.reading(gauge, value) for value in rows[gauge.column]]
    for name, metric in metrics_named(judged_metrics(results)).items():
        cells[f"{metric.heading} loss"] = [wording.loss(value) for value in rows[f"{name}_loss"]]
    return pd.DataFrame(cells)


def overview_notes(results: Results) -> list[str]:
    """How to read the table."""
    gauges = _gauges(results)
    directions = [
        f"{word} is safer in {joined_by_and(headings)}."
        for word, higher in (("Higher", True), ("Lower", False))
        if (headings := [f'"{one.heading}"' for one in gauges if one.higher_is_safer == higher])
    ]
    return [*directions, *(f'"{one.heading}" is {one.meaning}.' for one in gauges if one.meaning), *loss_notes(results)]


def loss_notes(results: Results) -> list[str]:
    algorithms = list(results.summary["algorithm"].unique())
    predicting = [name for name in algorithms if name not in results.info.get("ranks_only", [])]
    notes = []
    for name, metric in metrics_named(judged_metrics(results)).items():
        judged = predicting if name == "rmse" else algorithms
        if len(judged) == 1:
            notes.append(f"{metric.heading} loss is that of {judged[0]}.")
        elif name == "rmse":
            notes.append(f"RMSE loss is the mean of the losses of {joined_by_and(judged)}.")
        else:
            notes.append(
                f"{metric.heading} loss sets the best of {joined_by_and(judged)} at each setting against the best of "
                "them unperturbed."
            )
    return [*notes, *([wording.serving(results)] if judged_metrics(results) != ["rmse"] else [])]


def _gauges(results: Results) -> list[Gauge]:
    gauges = [FACE_VALUE, GUARANTEE, *verdicts_of(results)]
    return [one for one in gauges if with_readings(results.summary, one)[one.column].notna().any()]
