"""Choosing among a study's settings: the frontier, and the best within a loss."""

import pandas as pd

from preabridge.report import wording
from preabridge.study.results import LOSS, RISK, Results, with_rmse


def frontier(rows: pd.DataFrame) -> pd.DataFrame:
    """Of one algorithm's rows, those that lower the risk more than any other does at the same RMSE loss or less."""
    useful = rows[(rows[RISK] > 0) & rows[LOSS].notna()]
    ranked = useful.sort_values([LOSS, RISK, "changed_share"], ascending=[True, False, True], kind="stable")
    return ranked[ranked[RISK] > ranked[RISK].cummax().shift(fill_value=0)]


def settings_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of the summary as text, with the algorithm and the setting first."""
    return pd.DataFrame(
        {
            "Algorithm": rows["algorithm"],
            "Setting": [wording.setting(row) for _, row in rows.iterrows()],
            "Realised risk reduction": rows[RISK].map(wording.percent),
            "RMSE loss": rows[LOSS].map(wording.loss),
            "Ratings changed": rows["changed_share"].map(wording.percent),
            "Users worse off": rows["users_worse_off"].map(wording.percent),
        }
    )


def verdict_for_all(results: Results, max_loss: float) -> list[str]:
    """`Results.best_for_all` in words."""
    summary = with_rmse(results)
    limit = f"{max_loss * 100:g}% loss of RMSE"
    algorithms = summary["algorithm"].nunique()
    several = algorithms > 1
    scope = f" for all {algorithms} algorithms" if several else ""
    sentences = [
        f"The best setting within a {limit}{scope} is {wording.setting(row)}: {wording.change_in_risk(row[RISK])} "
        f"realised risk, with {wording.percent(row['changed_share'])} of ratings changed and an RMSE loss of "
        f"{'at most ' if several else ''}{wording.loss(row[LOSS])} ({row['algorithm']})."
        for _, row in results.best_for_all(max_loss).iterrows()
    ]
    if sentences:
        return sentences
    perturbed = summary[summary["cell"] != results.info["baseline"]]
    if len(perturbed) and perturbed.groupby("cell")["algorithm"].nunique().max() < algorithms:
        return [f"No single setting qualifies{scope}: none was run with them all."]
    if results.best(max_loss).empty:
        return [f"No setting lowers the realised risk within a {limit}."]
    return [f"No single setting lowers the realised risk within a {limit}{scope}."]
