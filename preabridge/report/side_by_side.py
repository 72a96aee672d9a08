"""A study's settings or algorithms side by side, as a table for `format_comparison`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from preabridge.errors import InputError, unknown_name
from preabridge.evaluation import statistics
from preabridge.evaluation.measures import Measure
from preabridge.evaluation.scoring import RANKS_ONLY
from preabridge.report import wording
from preabridge.report.selection import chosen_rows, measure_of, rows_of
from preabridge.study.criterion import FACE_VALUE, GUARANTEE
from preabridge.study.results import Results, by_repeat, gauges_of, judged_metrics, verdicts_of
from preabridge.study.sweep import as_list
from preabridge.support.arrays import Floats
from preabridge.support.wording import counted, joined_by_and

# For each kind of comparison: the column that differs between a row and its baseline, and the one that they share.
PAIRINGS = {"mechanism": ("cell", "algorithm"), "algorithm": ("algorithm", "cell")}


def side_by_side(
    results: Results, by: str, columns: object, baseline: str | None, mechanisms: object, algorithms: object
) -> pd.DataFrame:
    if by not in PAIRINGS:
        raise unknown_name("thing to compare", by, PAIRINGS)
    varying, shared = PAIRINGS[by]
    names = _usual_columns(results, by) if columns is None else dict.fromkeys(as_list(columns))
    measures = [measure_of(results, name) for name in names]
    if not measures:
        raise InputError("A comparison needs at least one column with a result.")
    for name in set(names) & set(wording.setting_columns(results.summary.columns)):
        raise InputError(f"{name} is part of a setting, not a result. Choose its values as in mechanism:{name}=0.3.")

    rows = chosen_rows(results, mechanisms, algorithms)
    base = _baseline_rows(results, by, baseline, rows).drop_duplicates(shared)
    rows = pd.concat([base[base[shared].isin(rows[shared])], rows]).drop_duplicates(["cell", "algorithm"])
    rows = rows.iloc[np.argsort(pd.factorize(rows[shared])[0], kind="stable")].reset_index(drop=True)
    partners = rows.assign(**{varying: base[varying].iloc[0]})
    label = wording.setting(base.iloc[0]) if by == "mechanism" else base["algorithm"].iloc[0]

    table = rows[["algorithm", "engine", "mended"]].assign(mechanism=wording.settings(rows))
    figures: dict[str, Floats] = {}
    tests = {}
    for measure in measures:
        name, values = measure.name, by_repeat(results, rows, measure.name)
        low, high = np.transpose([statistics.interval(own) for own in values])
        figures |= {name: values.mean(axis=1), f"{name}_low": low, f"{name}_high": high}
        # Between settings, a loss is its metric less a constant, and would be the same test again.
        if not (by == "mechanism" and name.endswith("_loss") and name.removesuffix("_loss") in names):
            gaps = statistics.differences(values, by_repeat(results, partners, name))
            tests[name] = np.where((rows[varying] == partners[varying]).to_numpy()[:, None], np.nan, gaps)
    tested, count = _tested(tests)
    notes = list(_notes(results, measures, label, count))
    return table[["mechanism", "algorithm", "engine", "mended"]].assign(
        **figures, **tested, baseline=label, **_facts(results, rows, notes, measures)
    )


def _usual_columns(results: Results, by: str) -> list[str]:
    summary, privacy = results.summary, []
    if by == "mechanism":
        privacy = [FACE_VALUE.column, *[GUARANTEE.column] * bool((summary[GUARANTEE.column] > 0).any())]
        privacy += [name for gauge in verdicts_of(results) for name in gauge.worst_of or [gauge.column]]
    accuracy = [name for metric in judged_metrics(results) for name in (metric, f"{metric}_loss")]
    return [name for name in dict.fromkeys([*accuracy, *privacy]) if name in summary and summary[name].notna().any()]


def _baseline_rows(results: Results, by: str, baseline: str | None, chosen: pd.DataFrame) -> pd.DataFrame:
    if by == "algorithm":
        return chosen_rows(results, None, chosen["algorithm"].iloc[0] if baseline is None else [baseline])
    rows = rows_of(results, baseline or wording.UNPERTURBED)
    perturbed = rows[rows["cell"] != results.info["baseline"]]
    rows = perturbed if len(perturbed) else rows
    if rows["cell"].nunique() != 1:
        found = [wording.setting(row) for _, row in rows.drop_duplicates("cell").head(3).iterrows()]
        raise InputError(
            f"The baseline must be one setting, and {baseline or wording.UNPERTURBED} is {rows['cell'].nunique()}: "
            f"{'; '.join(found)}. Add its values, as in direct-forgery:rho=0.3."
        )
    return rows


def _tested(gaps: dict[str, Floats]) -> tuple[dict[str, Floats], int]:
    """The columns of the tests, from each measure's differences by row and repeat; and how many tests there are."""
    raw = np.array([[_p_value(row) for row in own] for own in gaps.values()])
    columns: dict[str, Floats] = {}
    for (name, own), p_values, adjusted in zip(gaps.items(), raw, statistics.holm(raw), strict=True):
        columns |= {f"{name}_difference": own.mean(axis=1), f"{name}_p": p_values, f"{name}_p_holm": adjusted}
    return columns, int(np.count_nonzero(~np.isnan(raw)))


def _p_value(gaps: Floats) -> float:
    """Repeats that all give one difference, as on a fixed split, are one observation, and prove nothing."""
    if np.isnan(gaps).any() or (gaps.any() and np.ptp(gaps) <= statistics.ROUNDING_NOISE):
        return np.nan
    return statistics.paired_p_value(gaps)


def _facts(results: Results, rows: pd.DataFrame, notes: list[str], measures: list[Measure]) -> dict[str, Any]:
    """What `format_comparison` prints around the numbers."""
    info, runs = results.info, dict(iter(results.table.groupby(["cell", "algorithm"])))
    repeats, engine = info["definition"]["repeats"], dict(info["engine"])
    details = {engine.pop("name"): ", ".join(f"{key} {value}" for key, value in engine.items())}
    reasons, own_notes = [], []
    for cell, algorithm in zip(rows["cell"], rows["algorithm"], strict=True):
        own = runs[cell, algorithm].drop_duplicates("repeat")
        lacking = own.loc[own["status"] != "ok", "reason"]
        reason = f"No result in {len(lacking)} of {repeats} repeats: {lacking.iloc[0]}" if len(lacking) else ""
        reasons.append("The run is unfinished. Run it again to finish it." if len(own) < repeats else reason)
        ranks_only = [RANKS_ONLY] * (algorithm in info.get("ranks_only", []))
        said = (note.replace(RANKS_ONLY, "").strip() for note in own["notes"].dropna())
        own_notes.append(tuple(dict.fromkeys([*notes, *ranks_only, *filter(None, said)])))
    return {
        "splits": repeats,
        "status": ["undefined" if reason else "ok" for reason in reasons],
        "reason": reasons,
        "engine_details": rows["engine"].map(details).fillna(""),
        "design": f"{info['data']['name']}; {wording.design(results)}",
        "notes": own_notes,
        "measures": [tuple(measures)] * len(rows),
    }


def _notes(results: Results, measures: list[Measure], baseline: str, tests: int) -> Iterator[str]:
    for word, higher in (("Higher", True), ("Lower", False)):
        if headings := [one.heading for one in measures if one.higher_is_better is higher]:
            yield f"{word} is better for {joined_by_and(headings)}."
    if any(one.name.endswith("_loss") for one in measures):
        yield "A loss is relative to the same algorithm on the unperturbed ratings."
    if any(one.of_lists for one in measures):
        yield wording.serving(results)
    gauges = {one.column: one for one in (FACE_VALUE, GUARANTEE, *gauges_of(results)) if one.meaning}
    yield from (f"{one.heading} is {gauges[one.name].meaning}." for one in measures if one.name in gauges)
    repeats = results.info["definition"]["repeats"]
    if repeats == 1:
        yield "The study has one repeat, so there are no intervals and no tests."
        return
    covered = "The split is fixed, so they cover only the seeds."
    if results.info["definition"]["train_ratio"] is not None:
        covered = "The repeats share ratings, so the intervals and tests are optimistic about other data."
    yield f"Means of {repeats} repeats, with {statistics.CONFIDENCE:.0%} confidence intervals (Student's t). {covered}"
    yield (
        f"Paired t-tests against {baseline}, with one value for each repeat; Holm's correction is over "
        f"{counted(tests, 'test')}. A test needs both results in every repeat, and a difference that varies."
    )
