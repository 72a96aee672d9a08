"""What a claim is, the tests that several claims share, and the scorecard."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from preabridge.thesis.curves import Curve, Evidence, error_column
from preabridge.thesis.experiments import FORGERY_SELECTORS, selectors_of

RANKED = FORGERY_SELECTORS[1:]
UNEXPLAINED = "No cause is known. Running again with another seed shows whether chance can explain it."
COLUMNS = ["claim", "thesis", "measured", "holds", "holds_if", "figures", "explanation", "caveat"]

Verdict = tuple[str, bool]  # what was measured, and whether the claim holds


@dataclass(frozen=True)
class Claim:
    number: int
    thesis: str  # what it says; loss is in MAE unless named
    holds_if: str
    figures: Sequence[int]  # the thesis's numbers
    judge: Callable[[Evidence], Verdict]
    explanation: str = UNEXPLAINED  # shown if it differs
    caveat: str = ""  # shown if it holds: where the band asks less than the thesis says


def scorecard(claims: Iterable[Claim], evidence: Evidence, judged: bool) -> pd.DataFrame:
    """A row for each claim. Bands and explanations are for the thesis's own data, so on other data none is used."""
    rows = []
    for claim in claims:
        measured, holds = claim.judge(evidence)
        remarks = ("", "") if not judged else ("", claim.caveat) if holds else (claim.explanation, "")
        verdict, figures = bool(holds) if judged else None, " ".join(map(str, claim.figures))
        rows.append((claim.number, claim.thesis, measured, verdict, claim.holds_if, figures, *remarks))
    return pd.DataFrame(rows, columns=COLUMNS).astype({"holds": "boolean"})


def shown(figures: Mapping[str, float]) -> str:
    return ", ".join(
        f"{name} {'undefined' if np.isnan(value) else f'{value:z.1f}%'}" for name, value in figures.items()
    )


def within(figures: Mapping[str, float], least: float = -np.inf, most: float = np.inf) -> Verdict:
    return shown(figures), all(least <= value <= most for value in figures.values())


def labelled(label: str, verdict: Verdict) -> Verdict:
    return f"{label}: {verdict[0]}", verdict[1]


def all_of(*verdicts: Verdict) -> Verdict:
    return "; ".join(measured for measured, _ in verdicts), all(holds for _, holds in verdicts)


def final(curve: Curve) -> float:
    return curve.at(1)


def final_rmse(curve: Curve) -> float:
    return curve.at(1, "rmse_loss")


def peak_within(figures: Mapping[str, float], least: float = -np.inf, most: float = np.inf) -> Verdict:
    """For figures from `Curve.worst`, which other claims' figures at rate 1 would seem to contradict."""
    return labelled("the maximum over rates", within(figures, least, most))


def random_is_lowest(figures: Mapping[str, float]) -> Verdict:
    return shown(figures), all(figures["random"] < value for name, value in figures.items() if name != "random")


def rmse_suffers_less(evidence: Evidence, algorithm: str, mechanism: str) -> Verdict:
    mae, rmse = (evidence.each(algorithm, mechanism, read) for read in (final, final_rmse))
    return f"RMSE: {shown(rmse)}; MAE: {shown(mae)}", all(rmse[selector] < mae[selector] for selector in mae)


def errors_grow(evidence: Evidence, algorithm: str, mechanism: str, up_to: float) -> Verdict:
    """Whether each mean error rises at every step. Rounding does not depend on the selector."""
    errors = {"rounding": ("rounding", "random")}
    errors |= {f"shortfall, {selector}": ("shortfall", selector) for selector in selectors_of(mechanism)}
    verdicts = []
    for name, (error, selector) in errors.items():
        means = evidence.curve(algorithm, mechanism, selector).rows[error_column(error, mechanism)].loc[:up_to]
        verdicts.append(labelled(name, _rises(means)))
    return all_of(*verdicts)


def _rises(by_rate: "pd.Series[float]") -> Verdict:
    if by_rate.isna().any():
        return "undefined", False
    stalls = by_rate.index[1:][np.diff(by_rate) <= 0]
    end = f"{by_rate.iloc[-1]:.3f} at {by_rate.index[-1]:g}"
    if stalls.empty:
        return f"rises to {end}", True
    if by_rate.max() > by_rate.iloc[-1]:
        return f"peaks at {by_rate.idxmax():g} with {by_rate.max():.3f}, and is {end}", False
    return f"fails to rise at {stalls[0]:g}, and is {end}", False
