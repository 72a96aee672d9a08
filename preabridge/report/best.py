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
        "Setting": wording.settings(rows),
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


def best_table(results: Results, best: pd.DataFrame, criterion: Criterion) -> pd.DataFrame:
    """`settings_table`, in which every algorithm has a row."""
    judged = set(measuring(results, criterion.metric)["algorithm"])
    lacking = [
        {"Algorithm": name, "Setting": "none qualifies" if name in judged else "it only ranks"}
        for name in results.summary["algorithm"].unique()
        if name not in set(best["algorithm"])
    ]
    return pd.concat([settings_table(results, best, criterion).astype(object), pd.DataFrame(lacking)]).fillna("")


def not_run(results: Results, criterion: Criterion) -> list[str]:
    """Sentences on the pairings of algorithm and mechanism that the study lacks."""
    rows = measuring(results, criterion.metric)
    rows = rows[rows["cell"] != results.info["baseline"]]
    algorithms: dict[str, list[object]] = {}
    for algorithm, own in rows.groupby("algorithm", sort=False):
        if lacking := [name for name in rows["mechanism"].unique() if name not in set(own["mechanism"])]:
            algorithms.setdefault(joined_by_and(lacking), []).append(algorithm)
    return [f"Not run: {joined_by_and(names)} with {mechanisms}." for mechanisms, names in algorithms.items()]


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
