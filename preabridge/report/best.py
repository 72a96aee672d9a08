"""The best of a study's settings within a loss, as a table and in words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from preabridge.report import wording
from preabridge.study.criterion import FACE_VALUE, RISK, Criterion, with_readings
from preabridge.study.results import Results, best_for_all, best_for_each, hiding, list_metrics, measuring, not_hiding
from preabridge.support.wording import counted, joined_by_and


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


def passed_over(results: Results, criterion: Criterion) -> Iterator[str]:
    """Why some settings that are meant to hide an attribute cannot be the best."""
    for attribute, rows, leak in hiding(results) if criterion.barred else ():
        if (failing := not_hiding(results, rows, leak).drop_duplicates("cell")).empty:
            continue
        names = joined_by_and(failing["mechanism"].unique())
        if leak is None:
            yield (
                f"No setting of {names} can be called best: it is meant to hide {attribute}, and no attack measured "
                f"that. Add --attack infer:{attribute} --extend."
            )
            continue
        clean = with_readings(results.summary[results.summary["cell"] == results.info["baseline"]], leak)
        least, most = (wording.reading(leak, end) for end in failing[leak.column].agg(["min", "max"]))
        span = least if least == most else f"{least} to {most}"
        yield (
            f"Passed over: {counted(len(failing), 'setting')} of {names}, where {attribute} leaks no less than from "
            f"the unperturbed ratings. The AUC's distance from chance is {span}, "
            f"against {wording.reading(leak, clean[leak.column].max())}."
        )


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
        for _, row in best_for_all(results, criterion, max_loss).iterrows()
    ]
    if sentences:
        return sentences
    perturbed = summary[summary["cell"] != results.info["baseline"]]
    if len(perturbed) and perturbed.groupby("cell")["algorithm"].nunique().max() < algorithms:
        return [f"No single setting qualifies{scope}: none was run with them all."]
    if criterion.barred and criterion.barred.issuperset(perturbed["cell"]):
        return ["No setting qualifies."]
    if best_for_each(results, criterion, max_loss).empty:
        return [f"No setting {wording.helps(criterion.gauge)} within a {limit}."]
    return [f"No single setting {wording.helps(criterion.gauge)} within a {limit}{scope}."]
