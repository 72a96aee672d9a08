"""The rows and columns of a study that a user names."""

import math
from dataclasses import replace

import pandas as pd

from preabridge.errors import InputError, unknown_name
from preabridge.evaluation.measures import Measure
from preabridge.privacy.mechanisms.quotas import ABBREVIATIONS, NONE
from preabridge.privacy.options import typed
from preabridge.report import wording
from preabridge.study.criterion import FACE_VALUE, GUARANTEE
from preabridge.study.results import Results, gauges_of
from preabridge.study.sweep import as_list
from preabridge.support.parameters import split_text

OTHER_MEASURES = (
    Measure("rho", "Forgery rate (rho)"),
    Measure("sigma", "Suppression rate (sigma)"),
    Measure("percentage", "Users who perturb", is_share=True),
    Measure("changed_share", "Ratings changed", is_share=True),
    Measure("risk_reduction", "Promised risk reduction at face value", True, is_share=True),
    Measure("users_worse_off", "Users worse off at face value", False, is_share=True),
)


def chosen_rows(results: Results, mechanisms: object, algorithms: object) -> pd.DataFrame:
    """Of the summary. None chooses all."""
    rows = results.summary
    if rows.empty:
        raise InputError(f"{results.folder} has no result yet. Run the study again to finish it.")
    if mechanisms is not None:
        rows = rows[rows.index.isin([row for one in as_list(mechanisms) for row in rows_of(results, one).index])]
    if algorithms is not None:
        known = list(results.summary["algorithm"].unique())
        for name in (one for one in as_list(algorithms) if one not in known):
            raise unknown_name("algorithm of this study", name, known)
        rows = rows[rows["algorithm"].isin(as_list(algorithms))]
    if rows.empty:
        raise InputError("None of those mechanisms was run with any of those algorithms.")
    return rows


def rows_of(results: Results, given: object) -> pd.DataFrame:
    """From a mechanism's name with any of its values, as in `pool:size=3`, or a setting as tables write it."""
    rows = results.summary
    if given in (NONE.name, wording.UNPERTURBED):
        return rows[rows["cell"] == str(results.info["baseline"])]
    if " (" in str(given) and given in (written := wording.settings(rows)):
        return rows[pd.Series(written, rows.index) == str(given)]
    name, values = split_text(str(given))
    name = ABBREVIATIONS[name.upper()].name if name.upper() in ABBREVIATIONS else name
    if name not in set(rows["mechanism"].str.lower()):
        raise unknown_name("mechanism of this study", name, list(rows["mechanism"].unique()))
    rows = rows[rows["mechanism"].str.lower() == name]
    parameters = [one for one in wording.setting_columns(rows.columns)[1:] if rows[one].notna().any()]
    for key, text in values.items():
        if key not in parameters:
            raise unknown_name(f"parameter of {name}", key, parameters)
        run, rows = rows[key].unique(), rows[rows[key] == typed(text)]
        if rows.empty:
            raise InputError(f"{given} was not run. {key} was: {', '.join(map(str, run))}.")
    return rows


def measure_of(results: Results, column: object) -> Measure:
    """Refuses what is not a column of numbers with some result."""
    numbers = results.summary[[name for name in results.summary if name in results.table]].infer_objects()
    numbers = numbers.select_dtypes("number").replace(math.inf, math.nan)
    known, name = list(numbers.dropna(axis=1, how="all")), str(column)
    if name in numbers and name not in known:
        raise InputError(f"This study has no result in the column {name}.")
    if name not in known:
        raise unknown_name("column of numbers in this study", column, list(map(str, known)))
    if metric := Measure.of_metric(name.removesuffix("_loss")):
        loss = replace(metric, name=name, heading=f"{metric.heading} loss", higher_is_better=False, is_share=True)
        return metric if metric.name == name else loss
    for gauge in (FACE_VALUE, GUARANTEE, *gauges_of(results)):
        if gauge.column == name:
            return Measure(name, gauge.heading, gauge.higher_is_safer, gauge.is_share)
    return next((one for one in OTHER_MEASURES if one.name == name), Measure(name, name))
