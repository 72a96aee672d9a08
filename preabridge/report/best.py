"""The best of a study's settings within a loss, as a table and in words."""

from typing import Any

import pandas as pd

from preabridge.report import wording
from preabridge.study.criterion import FACE_VALUE, RISK, Criterion, with_readings
from preabridge.study.results import Results, list_metrics, measuring
from preabridge.wording import joined_by_and


def best_rows(results: Results, criterion: Criterion, max_loss: float, *, for_all: bool = False) -> pd.DataFrame:
    choose = results.best_for_all if for_all else results.best
    return with_readings(choose(max_loss, by=criterion.gauge.column, metric=criterion.metric), criterion.gauge)


def settings_table(results: Results, rows: pd.DataFrame, criterion: Criterion) -> pd.DataFrame:
    """Rows of the summary as text, with the algorithm and the setting first."""
    cells: dict[str, Any] = {
        "Algorithm": rows["algorithm"],
        "Setting": [wording.setting(row) for _, row in rows.iterrows()],
    }
    has_risk = results.summary[RISK].notna().any()
    for gauge in [criterion.gauge, *[FACE_VALUE] * int(has_risk)]:
        cells[gauge.heading] = [wording.reading(gauge, value) for value in rows[gauge.column]]
    cells[f"{criterion.metric_name} loss"] = rows[criterion.loss].map(wording.loss)
    for name, metric in list_metrics(results).items():
        cells[f"{metric.heading} loss"] = rows[f"{name}_loss"].map(wording.loss)
    cells["Ratings changed"] = rows["changed_share"].map(wording.percent)
    if criterion.gauge == FACE_VALUE:
        cells["Users worse off"] = rows["users_worse_off"].map(wording.percent)
    return pd.DataFrame(cells)


def none_qualifies(results: Results, criterion: Criterion, best: pd.DataFrame) -> list[str]:
    """A sentence on the algorithms that a table of the best settings lacks, if there are any."""
    algorithms = measuring(results, criterion.metric)["algorithm"].unique()
    left_out = [name for name in algorithms if name not in set(best["algorithm"])]
    return [f"No setting qualifies for {joined_by_and(left_out)}."] if left_out else []


def verdict_for_all(results: Results, criterion: Criterion, max_loss: float) -> list[str]:
    """`Results.best_for_all` in words."""
    summary, name = measuring(results, criterion.metric), criterion.metric_name
    limit = f"{max_loss * 100:g}% loss of {name}"
    algorithms = summary["algorithm"].nunique()
    several = algorithms > 1
    scope = f" for all {algorithms} algorithms" if several else ""
    sentences = [
        f"The best setting within a {limit}{scope} is {wording.setting(row)}: {wording.privacy(criterion.gauge, row)}, "
        f"with {wording.percent(row['changed_share'])} of ratings changed and a loss of {name} of "
        f"{'at most ' if several else ''}{wording.loss(row[criterion.loss])} ({row['algorithm']})."
        for _, row in best_rows(results, criterion, max_loss, for_all=True).iterrows()
    ]
    if sentences:
        return sentences
    perturbed = summary[summary["cell"] != results.info["baseline"]]
    if len(perturbed) and perturbed.groupby("cell")["algorithm"].nunique().max() < algorithms:
        return [f"No single setting qualifies{scope}: none was run with them all."]
    if best_rows(results, criterion, max_loss).empty:
        return [f"No setting {wording.helps(criterion.gauge)} within a {limit}."]
    return [f"No single setting {wording.helps(criterion.gauge)} within a {limit}{scope}."]
