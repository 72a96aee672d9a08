"""The best of a study's settings within a loss, as a table and in words."""

from collections.abc import Iterator

import pandas as pd

from preabridge.results import wording
from preabridge.results.columns import IS_PERTURBED, MECHANISM, SETTING_NAME
from preabridge.results.results import Results
from preabridge.results.trade_off import TradeOff
from preabridge.study.columns import CHANGED, FACE_VALUE, WORSE_OFF
from preabridge.support.wording import counted, joined_by_and


def settings_table(results: Results, rows: pd.DataFrame, trade: TradeOff) -> pd.DataFrame:
    """Rows of the summary as text."""
    columns = [trade.privacy]
    if results.rows[FACE_VALUE.name].notna().any():
        columns.append(FACE_VALUE)
    columns += [trade.loss, *(metric.loss for metric in results.columns.list_metrics), CHANGED]
    if trade.privacy == FACE_VALUE:
        columns.append(WORSE_OFF)
    return wording.as_text(rows, columns)


def best_table(results: Results, best: pd.DataFrame, trade: TradeOff) -> pd.DataFrame:
    """`settings_table`, in which every algorithm has a row."""
    judged = set(trade.rows["algorithm"])
    lacking = [
        {"Algorithm": name, "Setting": "none qualifies" if name in judged else "it only ranks"}
        for name in results.rows["algorithm"].unique()
        if name not in set(best["algorithm"])
    ]
    return pd.concat([settings_table(results, best, trade), pd.DataFrame(lacking)]).fillna("")


def not_run(trade: TradeOff) -> list[str]:
    """Sentences on the pairings of algorithm and mechanism that the study lacks."""
    rows = trade.rows[trade.rows[IS_PERTURBED]]
    algorithms: dict[str, list[object]] = {}
    for algorithm, own in rows.groupby("algorithm", sort=False):
        if lacking := [name for name in rows[MECHANISM].unique() if name not in set(own[MECHANISM])]:
            algorithms.setdefault(joined_by_and(lacking), []).append(algorithm)
    return [f"Not run: {joined_by_and(names)} with {mechanisms}." for mechanisms, names in algorithms.items()]


def passed_over(trade: TradeOff) -> Iterator[str]:
    """Why some settings that are meant to hide an attribute cannot be the best."""
    for attribute in trade.hidden:
        name, leak, failing = attribute.name, attribute.leak, attribute.failing.drop_duplicates("cell")
        if failing.empty:
            continue
        mechanisms = joined_by_and(failing[MECHANISM].unique())
        if leak is None:
            yield (
                f"No setting of {mechanisms} can be called best: it is meant to hide {name}, and no attack measured "
                f"that. Add --attack infer:{name} --extend."
            )
            continue
        least, most = leak.text(failing[leak.name].min()), leak.text(failing[leak.name].max())
        span = least if least == most else f"{least} to {most}"
        unperturbed = leak.text(trade.rows.loc[~trade.rows[IS_PERTURBED], leak.name].max())
        yield (
            f"Passed over: {counted(len(failing), 'setting')} of {mechanisms}, where {name} leaks no less than from "
            f"the unperturbed ratings. The AUC's distance from chance is {span}, against {unperturbed}."
        )


def verdict_for_all(trade: TradeOff, max_loss: float) -> list[str]:
    """`Results.best_for_all` in words."""
    name, algorithms = trade.metric.heading, trade.rows["algorithm"].nunique()
    limit = f"{max_loss * 100:g}% loss of {name}"
    scope, at_most = (f" for all {algorithms} algorithms", "at most ") if algorithms > 1 else ("", "")
    sentences = [
        f"The best setting within a {limit}{scope} is {row[SETTING_NAME]}: {wording.phrase(trade.privacy, row)}, "
        f"with {CHANGED.text(row[CHANGED.name])} of ratings changed and a loss of {name} of "
        f"{at_most}{trade.loss.text(row[trade.loss.name])} ({row['algorithm']})."
        for _, row in trade.best_for_all(max_loss).iterrows()
    ]
    if sentences:
        return sentences
    perturbed = trade.rows[trade.rows[IS_PERTURBED]]
    if len(perturbed) and perturbed.groupby("cell")["algorithm"].nunique().max() < algorithms:
        return [f"No single setting qualifies{scope}: none was run with them all."]
    if trade.barred and trade.barred.issuperset(perturbed["cell"]):
        return ["No setting qualifies."]
    if trade.best_for_each(max_loss).empty:
        return [f"No setting {wording.helps(trade.privacy)} within a {limit}."]
    return [f"No single setting {wording.helps(trade.privacy)} within a {limit}{scope}."]
