"""How numbers and settings are written, alike in findings, tables and figures."""

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import pandas as pd

from preabridge.data.splitters import USUAL_SPLITTER, splitter_in
from preabridge.engines.rules import AS_PREA, FORMAT_1, MENDED, Rules
from preabridge.evaluation.metrics import METRICS
from preabridge.evaluation.serving import LOCAL
from preabridge.privacy.attacks.interface import Gauge
from preabridge.privacy.mechanisms.quotas import NONE
from preabridge.study.criterion import FACE_VALUE
from preabridge.study.results import LOSSES, SETTING, Results, own_parameters
from preabridge.support.wording import counted

MISSING = "n/a"
NOT_RUN = "not run"
UNPERTURBED = "unperturbed"
AT_FACE_VALUE = "Risk takes the published ratings at face value."
RULES = {
    MENDED: "mended: PREA's bugs are taken out of its algorithms and metrics",
    AS_PREA: "as-prea: PREA's own numbers, with its bugs",
    FORMAT_1: "format-1: the numbers of preabridge 0.1, which keep PREA's bugs",
}
METRIC_NAMES = {name: METRICS[name].heading for name in LOSSES.values()}

Row: TypeAlias = "pd.Series[Any] | dict[Any, Any]"


def percent(share: float, *, signed: bool = False, digits: int = 1) -> str:
    return MISSING if pd.isna(share) else f"{share:{'+' if signed else ''}z,.{digits}%}"


def loss(share: float) -> str:
    """Two decimals, since losses are judged against limits as small as 1%."""
    return percent(share, signed=True, digits=2)


def decimal(value: float, digits: int = 4) -> str:
    return MISSING if math.isnan(value) else f"{value:.{digits}f}"


def reading(gauge: Gauge, value: float) -> str:
    return percent(value) if gauge.is_share else decimal(value, 3)


def engines(rows: pd.DataFrame) -> str:
    return ", ".join(rows["engine"].dropna().unique())


def who(percentage: float) -> str:
    """Nothing where all users perturb, which goes without saying."""
    return "" if percentage == 1 else f"{percentage * 100:g}% of users"


def joined(*parts: str) -> str:
    return ", ".join(part for part in parts if part)


def valued(row: Row, parameter: str) -> str:
    return f"{parameter} {str(row[parameter]).removesuffix('.0')}"


def setting_columns(columns: Iterable[Any]) -> list[str]:
    return [*SETTING, *own_parameters(columns)]


def settings(rows: pd.DataFrame) -> list[str]:
    return [setting(row) for row in rows[[*setting_columns(rows.columns), "algorithm", "cell"]].to_dict("records")]


def setting(row: Row) -> str:
    """A row's setting in full, without the choices that have no effect at its rates."""
    if row["cell"].partition(" ")[0] == NONE.name:
        return UNPERTURBED
    details = [valued(row, name) for name in own_parameters(row.keys()) if pd.notna(row[name])]
    if row["rho"]:
        details.append(f"rho {row['rho']:g}")
        details.append(row["forge_by"] and f"forge by {row['forge_by']}")
        # A user's own mechanism has no selector, and usually gives its values itself.
        if row["forge_by"] or row["forged_values"] != "uniform":
            details.append(row["forged_values"] and f"{row['forged_values']} values")
    if row["sigma"]:
        details.append(f"sigma {row['sigma']:g}")
        details.append(row["suppress_by"] and f"suppress by {row['suppress_by']}")
    said = joined(*details, who(row["percentage"]))
    return f"{row['mechanism']} ({said})" if said else str(row["mechanism"])


def privacy(gauge: Gauge, row: "pd.Series[Any]") -> str:
    """A row's reading of a gauge, as a phrase."""
    value, phrase = row[gauge.column], gauge.phrase or f"{gauge.column} of {{value}}"
    return phrase.replace("{value}", reading(gauge, value)).replace("{change}", change_in_risk(value))


def helps(gauge: Gauge) -> str:
    return "lowers the realised risk" if gauge == FACE_VALUE else f"betters the unperturbed ratings in {gauge.column}"


def serving(results: Results) -> str:
    if results.info["definition"].get("serve") == LOCAL:
        return "Each user's device makes their list from their real ratings, and offers none of those items."
    return "The server makes each list from the published ratings, and offers neither those items nor the real ones."


def split(results: Results) -> str:
    definition = results.info["definition"]
    splitter, values = splitter_in(definition.get("split_by", USUAL_SPLITTER))
    ratio = definition["train_ratio"]
    return "given with the data" if ratio is None else splitter.describe(ratio, values)


def rules(results: Results) -> str:
    """With the algorithms that were told otherwise."""
    own = Rules(results.info["rules"])
    others = [label for label, mended in results.info["mended"].items() if mended is own.as_prea]
    return RULES[own] + (f"; {'' if own.as_prea else 'not '}mended: {', '.join(others)}" if others else "")


def design(results: Results) -> str:
    definition = results.info["definition"]
    blind = "; blind" * bool(definition.get("blind"))
    runs = f"{counted(definition['repeats'], 'repeat')}; seed {definition['seed']}"
    return f"split: {split(results)}{blind}; {runs}; rules: {results.info['rules']}"


def change_in_risk(reduction: float) -> str:
    return f"{percent(abs(reduction))} {'less' if reduction >= 0 else 'more'}"
