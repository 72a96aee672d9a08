"""The few sentences that open the report, and that `run` prints."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from preabridge.report import wording
from preabridge.report.best import verdict_for_all
from preabridge.report.wording import change_in_risk, decimal, percent, setting
from preabridge.study.results import LOSS, RISK, Results, gauges_of, list_metrics, with_rmse
from preabridge.study.verify import verdict
from preabridge.wording import counted, joined_by_and

SMALL_LOSS = 0.01
LEAST_GAP = 0.0005  # between promised and realised reductions: any less is rounded away in print


def findings(results: Results) -> list[str]:
    """What the study found, in plain sentences with their figures, which are means over the repeats."""
    summary = results.summary
    # Risk is a mean over those who perturb, so settings are compared at one percentage of users.
    perturbed = summary[(summary["cell"] != results.info["baseline"]) & (summary["changed_share"] > 0)]
    perturbed = perturbed[perturbed["percentage"] == perturbed["percentage"].max()]
    return [
        *_unfinished(results),
        *_claims(results),
        *_unperturbed(results),
        *_trade(results, perturbed),
        *_lists(results, perturbed),
        *_promise(perturbed),
        *_worse_off(perturbed),
        *_attacks(results, perturbed),
        *_verification(results),
        *_problems(results),
    ]


def _unfinished(results: Results) -> Iterator[str]:
    if results.missing_cells:
        yield (
            f"This run is unfinished: {results.missing_cells:,} of its {results.info['cells']:,} cells are missing, "
            "so means may rest on fewer repeats. Run the same command again to finish it."
        )


def _claims(results: Results) -> Iterator[str]:
    claims = results.claims
    if claims is None:
        return
    judged = claims[claims["holds"].notna()]
    if judged.empty:
        yield "The thesis's claims are measured but not judged, because the data is not MovieLens 100K."
        return
    numbers = judged.loc[~judged["holds"].astype(bool), "claim"]
    failed = joined_by_and(numbers)
    exceptions = {0: "", 1: f"; claim {failed} does not"}.get(len(numbers), f"; claims {failed} do not")
    yield f"{len(judged) - len(numbers)} of the thesis's {len(claims)} claims hold{exceptions}."


def _unperturbed(results: Results) -> Iterator[str]:
    summary = results.summary
    rows = summary[summary["cell"] == results.info["baseline"]].drop_duplicates("algorithm").dropna(subset="rmse")
    if len(rows):
        errors = joined_by_and(f"{decimal(row['rmse'])} for {row['algorithm']}" for _, row in rows.iterrows())
        yield f"Unperturbed, RMSE is {errors} (engine: {wording.engines(rows)})."


def _trade(results: Results, perturbed: pd.DataFrame) -> Iterator[str]:
    scored = perturbed.dropna(subset=[RISK, LOSS])
    if len(results.summary) and with_rmse(results).empty:
        return
    if scored.empty:
        yield "No setting that changes any rating has both a realised risk and a loss of accuracy to compare."
        return
    if scored[RISK].max() <= 0:
        row = scored.iloc[scored[RISK].argmax()]
        yield f"No setting lowers the realised risk. At best, {setting(row)} leaves {change_in_risk(row[RISK])}."
        return
    for_all, by_algorithm = results.best_for_all(SMALL_LOSS), results.best(SMALL_LOSS)
    if len(for_all) or by_algorithm.empty:
        yield verdict_for_all(results, SMALL_LOSS)[-1]
    else:
        row = by_algorithm.sort_values(["percentage", RISK]).iloc[-1]
        yield (
            f"Within a {SMALL_LOSS:.0%} loss of RMSE, the best result for any one algorithm is "
            f"{change_in_risk(row[RISK])} realised risk: {row['algorithm']} with {setting(row)}."
        )
    row = scored.sort_values([RISK, LOSS], ascending=[False, True], kind="stable").iloc[0]
    if row["cell"] not in set(for_all["cell"]):
        losses = scored[scored["cell"] == row["cell"]].drop_duplicates("algorithm")
        costs = joined_by_and(f"{wording.loss(each[LOSS])} for {each['algorithm']}" for _, each in losses.iterrows())
        yield (
            f"The most private setting is {setting(row)}: {change_in_risk(row[RISK])} realised risk, with "
            f"{percent(row['changed_share'])} of ratings changed and an RMSE loss of {costs}."
        )


def _lists(results: Results, perturbed: pd.DataFrame) -> Iterator[str]:
    summary = results.summary.drop_duplicates(["cell", "algorithm"])
    for name, metric in list_metrics(results).items():
        scored = perturbed.dropna(subset=[RISK, f"{name}_loss"]).drop_duplicates(["cell", "algorithm"])
        if len(clean := summary[summary["cell"] == results.info["baseline"]].dropna(subset=name)):
            figures = joined_by_and(f"{decimal(row[name])} for {row['algorithm']}" for _, row in clean.iterrows())
            yield f"Unperturbed, {metric.heading} is {figures} (engine: {wording.engines(clean)})."
        if len(scored):
            best = scored.iloc[scored[RISK].argmax()]
            rows = scored[scored["cell"] == best["cell"]].iterrows()
            costs = joined_by_and(f"{wording.loss(row[f'{name}_loss'])} for {row['algorithm']}" for _, row in rows)
            yield (
                f"The most private setting, {setting(best)}, leaves {change_in_risk(best[RISK])} realised risk, "
                f"at a loss of {metric.heading} of {costs}."
            )


def _promise(perturbed: pd.DataFrame) -> Iterator[str]:
    promising = perturbed[perturbed["risk_reduction"] > LEAST_GAP]
    gaps = promising["risk_reduction"] - promising[RISK]
    if (gaps > LEAST_GAP).any():
        row = promising.iloc[gaps.argmax()]
        yield (
            f"Of the settings that promise less risk, {setting(row)} falls furthest short: it promises "
            f"{change_in_risk(row['risk_reduction'])}, and the ratings left reveal {change_in_risk(row[RISK])}."
        )


def _worse_off(perturbed: pd.DataFrame) -> Iterator[str]:
    helpful = perturbed[(perturbed[RISK] > 0) & (perturbed["users_worse_off"] > 0)]
    if len(helpful):
        row = helpful.iloc[helpful["users_worse_off"].argmax()]
        yield (
            f"Of the settings that lower the mean risk, {setting(row)} leaves the most users worse off: "
            f"{percent(row['users_worse_off'])} of those who perturb."
        )


def _attacks(results: Results, perturbed: pd.DataFrame) -> Iterator[str]:
    unperturbed = results.summary[results.summary["cell"] == results.info["baseline"]]
    best = results.best_for_all(SMALL_LOSS).tail(1)
    for gauge in gauges_of(results):
        attacked = perturbed.dropna(subset=[gauge.column, RISK])
        if gauge.finding and len(attacked):
            values, shown = attacked[gauge.column], partial(wording.reading, gauge)
            end, place = ("most", values.argmax()) if gauge.higher_is_safer else ("least", values.argmin())
            least, most = shown(values.min()), shown(values.max())
            span = least if least == most else f"{least} to {most}, and {end} under {setting(attacked.iloc[place])}"
            references = {"unperturbed": unperturbed, "under the best setting": best}
            found = {name: rows[gauge.column].max() for name, rows in references.items()}
            known = joined_by_and(f"{shown(value)} {name}" for name, value in found.items() if pd.notna(value))
            yield f"{gauge.finding} is {span}{f'; it is {known}' if known else ''}."


def _verification(results: Results) -> Iterator[str]:
    if results.verification is not None and len(results.verification):
        yield verdict(results.verification)


def _problems(results: Results) -> Iterator[str]:
    counts = results.table["status"].value_counts()
    problems = [f"{counts[status]:,} {status}" for status in ("undefined", "failed") if status in counts]
    if problems:
        total = counted(len(results.table), "result")
        yield f"Of {total}: {joined_by_and(problems)}. results.csv gives each one's reason."
