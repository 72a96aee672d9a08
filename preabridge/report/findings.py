"""The few sentences that open the report, and that `run` prints."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from preabridge.evaluation.metrics import metrics_named
from preabridge.report import wording
from preabridge.report.best import passed_over, verdict_for_all
from preabridge.report.wording import change_in_risk, decimal, percent, privacy, setting
from preabridge.study.criterion import FACE_VALUE, GUARANTEE, RISK, Criterion, with_readings
from preabridge.study.results import (
    NO_PRIVACY,
    Results,
    best_for_all,
    best_for_each,
    criterion_of,
    gauges_of,
    judged_metrics,
    list_metrics,
    revised_since,
    verdicts_of,
)
from preabridge.study.verify import verdict
from preabridge.support.wording import counted, joined_by_and
from preabridge.thesis.parts import part_of

SMALL_LOSS = 0.01
LEAST_GAP = 0.0005  # between promised and realised reductions: any less is rounded away in print
LEAST_GUARANTEE = 0.1  # a few users who happen to publish alike are no finding
NO_ATTACK = (
    "No attack was run, so every figure of risk takes the published ratings at face value. An attacker who knows the "
    "mechanism may undo most of it: measure that with --attack recover."
)


def findings(results: Results) -> list[str]:
    """What the study found, in plain sentences with their figures, which are means over the repeats."""
    summary = results.summary
    # Risk is a mean over those who perturb, so settings are compared at one percentage of users.
    perturbed = summary[(summary["cell"] != results.info["baseline"]) & (summary["changed_share"] > 0)]
    perturbed = perturbed[perturbed["percentage"] == perturbed["percentage"].max()]
    criterion = criterion_of(results)
    perturbed = perturbed if criterion is None else with_readings(perturbed, criterion.gauge)
    return [
        *_unfinished(results),
        *_revised(results),
        *_claims(results),
        *_unperturbed(results),
        *([NO_PRIVACY] if criterion is None else _trade(results, perturbed, criterion)),
        *(() if criterion is None else passed_over(results, criterion)),
        *_face_value(results, perturbed, criterion),
        *_guarantee(perturbed),
        *_promise(perturbed),
        *_worse_off(perturbed),
        *_attacks(results, perturbed, criterion),
        *_verification(results),
        *_problems(results),
    ]


def _unfinished(results: Results) -> Iterator[str]:
    if results.missing_cells:
        yield (
            f"This run is unfinished: {results.missing_cells:,} of its {results.info['cells']:,} cells are missing, "
            "so means may rest on fewer repeats. Run the same command again to finish it."
        )


def _revised(results: Results) -> Iterator[str]:
    if names := revised_since(results):
        yield (
            f"The results of {joined_by_and(names)} are of another revision than this release has, which gives "
            "other numbers. To measure those, run the study in a new folder."
        )


def _claims(results: Results) -> Iterator[str]:
    part, claims = part_of(results.info), results.claims
    if part is None or claims is None:
        return
    judged = claims[claims["holds"].notna()]
    if judged.empty:
        name = results.info["data"]["name"]
        yield f"The thesis's claims are measured on {name} but not judged, because the data is not {part.data}."
        return
    numbers = judged.loc[~judged["holds"].astype(bool), "claim"]
    failed = joined_by_and(numbers)
    exceptions = {0: "", 1: f"; claim {failed} does not"}.get(len(numbers), f"; claims {failed} do not")
    yield f"{len(judged) - len(numbers)} of the thesis's {len(claims)} claims hold{exceptions}."


def _unperturbed(results: Results) -> Iterator[str]:
    clean = results.summary[results.summary["cell"] == results.info["baseline"]].drop_duplicates("algorithm")
    for name, metric in metrics_named(judged_metrics(results)).items():
        if len(rows := clean.dropna(subset=name)):
            figures = joined_by_and(f"{decimal(row[name])} for {row['algorithm']}" for _, row in rows.iterrows())
            yield f"Unperturbed, {metric.heading} is {figures} (engine: {wording.engines(rows)})."


def _trade(results: Results, perturbed: pd.DataFrame, criterion: Criterion) -> Iterator[str]:
    gauge = criterion.gauge
    scored = criterion.most_private_first(perturbed.dropna(subset=[gauge.column, criterion.loss]))
    if scored.empty:
        yield "No setting that changes any rating has both a figure of privacy and a loss of accuracy to compare."
        return
    if criterion.gain(scored).max() <= 0:
        most = scored.iloc[0]
        yield f"No setting {wording.helps(gauge)}. At best, {setting(most)} leaves {privacy(gauge, most)}."
        return
    if (helpful := criterion.helpful(scored)).empty:
        return
    most = helpful.iloc[0]
    for_all, by_algorithm = (choose(results, criterion, SMALL_LOSS) for choose in (best_for_all, best_for_each))
    if len(for_all) or by_algorithm.empty:
        of_lists = [name for name in list_metrics(results) if name != criterion.metric]
        costs = _costs(results, for_all["cell"].iloc[-1], of_lists) if len(for_all) else ""
        yield verdict_for_all(results, criterion, SMALL_LOSS)[-1] + costs
    else:
        row = (
            criterion.most_private_first(by_algorithm).sort_values("percentage", ascending=False, kind="stable").iloc[0]
        )
        yield (
            f"Within a {SMALL_LOSS:.0%} loss of {criterion.metric_name}, the best result for any one algorithm is "
            f"{privacy(gauge, row)}: {row['algorithm']} with {setting(row)}."
        )
    if most["cell"] not in set(for_all["cell"]):
        costs = _costs(results, most["cell"], judged_metrics(results))
        yield (
            f"The most private setting is {setting(most)}: {privacy(gauge, most)}, with "
            f"{percent(most['changed_share'])} of ratings changed.{costs}"
        )


def _costs(results: Results, cell: str, metrics: list[str]) -> str:
    """A sentence for each metric, to follow one about this cell's setting."""
    its_rows, text = results.summary[results.summary["cell"] == cell].drop_duplicates("algorithm"), ""
    for name, metric in metrics_named(metrics).items():
        rows = its_rows.dropna(subset=f"{name}_loss").iterrows()
        if costs := joined_by_and(f"{wording.loss(row[f'{name}_loss'])} for {row['algorithm']}" for _, row in rows):
            text += f" Its loss of {metric.heading} is {costs}."
    return text


def _face_value(results: Results, perturbed: pd.DataFrame, criterion: Criterion | None) -> Iterator[str]:
    """What the face value is worth."""
    if criterion is None or perturbed[RISK].isna().all():
        return
    if not verdicts_of(results):
        yield NO_ATTACK
    elif len(known := perturbed[perturbed[RISK] > 0].dropna(subset=criterion.gauge.column)):
        row = known.iloc[known[RISK].argmax()]
        yield (
            f"The setting that looks best, with {privacy(FACE_VALUE, row)}, is {setting(row)}. "
            f"It leaves {privacy(criterion.gauge, row)}."
        )


def _guarantee(perturbed: pd.DataFrame) -> Iterator[str]:
    # Users who publish nothing are alike too, but a setting that empties most rows has no realised risk.
    guaranteed = perturbed[perturbed[GUARANTEE.column] >= LEAST_GUARANTEE]
    if len(sure := guaranteed.dropna(subset=RISK)):
        row = sure.iloc[sure[GUARANTEE.column].argmax()]
        opening = "The" if len(sure) == len(guaranteed) else "Short of leaving users no ratings, the"
        yield (
            f"{opening} strongest guarantee is that of {setting(row)}: {privacy(GUARANTEE, row)} who sees only the "
            "published ratings."
        )


def _promise(perturbed: pd.DataFrame) -> Iterator[str]:
    promising = perturbed[perturbed["risk_reduction"] > LEAST_GAP]
    gaps = promising["risk_reduction"] - promising[RISK]
    if (gaps > LEAST_GAP).any():
        row = promising.iloc[gaps.argmax()]
        yield (
            f"Of the settings that promise less risk, {setting(row)} falls furthest short: it promises "
            f"{change_in_risk(row['risk_reduction'])}, and at face value the ratings left reveal "
            f"{change_in_risk(row[RISK])}."
        )


def _worse_off(perturbed: pd.DataFrame) -> Iterator[str]:
    helpful = perturbed[(perturbed[RISK] > 0) & (perturbed["users_worse_off"] > 0)]
    if len(helpful):
        row = helpful.iloc[helpful["users_worse_off"].argmax()]
        yield (
            f"Of the settings that lower the mean risk at face value, {setting(row)} leaves the most users worse off: "
            f"{percent(row['users_worse_off'])} of those who perturb."
        )


def _attacks(results: Results, perturbed: pd.DataFrame, criterion: Criterion | None) -> Iterator[str]:
    unperturbed = results.summary[results.summary["cell"] == results.info["baseline"]]
    best = perturbed[:0] if criterion is None else best_for_all(results, criterion, SMALL_LOSS).tail(1)
    # A setting that leaves most users no ratings defeats any attack, and has no realised risk.
    published = perturbed.dropna(subset=RISK) if results.info["data"]["categories"] else perturbed
    for gauge in gauges_of(results):
        attacked = published.dropna(subset=gauge.column)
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
