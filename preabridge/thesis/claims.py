"""The thesis's claims, each with the band within which it holds, judged on means over the repeats."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from preabridge.thesis.curves import Curve
from preabridge.thesis.experiments import FORGERY_SELECTORS, SUPPRESSION_SELECTORS

OSTA, RSTA, OFTA, RFTA = "optimal-suppression", "random-suppression", "optimal-forgery", "random-forgery"
RANKED = FORGERY_SELECTORS[1:]

Verdict = tuple[str, bool]  # what was measured, and whether the claim holds


@dataclass(frozen=True)
class Evidence:
    summary: pd.DataFrame
    users: Callable[[str], pd.DataFrame]

    def curves(self, algorithm: str, mechanism: str) -> dict[str, Curve]:
        selectors = SUPPRESSION_SELECTORS if mechanism in (OSTA, RSTA) else FORGERY_SELECTORS
        return {selector: Curve(self.summary, algorithm, mechanism, selector) for selector in selectors}

    def each(self, algorithm: str, mechanism: str, read: Callable[[Curve], float], *only: str) -> dict[str, float]:
        """A figure for each selector, or for those named."""
        curves = self.curves(algorithm, mechanism)
        return {selector: read(curves[selector]) for selector in only or curves}

    def users_along(self, algorithm: str, mechanism: str) -> list[pd.DataFrame]:
        """The users' figures at each rate above 0. Tuples and quotas do not depend on the selector."""
        rows = self.curves(algorithm, mechanism)["random"].rows.iloc[1:]
        return [self.users(cell) for cell in rows["cell"]]


def _shown(figures: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {'undefined' if np.isnan(value) else f'{value:.1f}%'}" for name, value in figures.items())


def _within(figures: Mapping[str, float], least: float = -np.inf, most: float = np.inf) -> Verdict:
    return _shown(figures), all(least <= value <= most for value in figures.values())


def _final(curve: Curve) -> float:
    return curve.at(1)


def _final_rmse(curve: Curve) -> float:
    return curve.at(1, "rmse_loss")


def _random_is_lowest(figures: Mapping[str, float]) -> Verdict:
    return _shown(figures), all(figures["random"] < figures[selector] for selector in RANKED)


def _unperturbed(evidence: Evidence) -> Verdict:
    row = evidence.curves("userbased", OSTA)["random"].rows.iloc[0]
    holds = abs(row["mae"] - 0.7560) <= 0.008 and abs(row["rmse"] - 0.9664) <= 0.008
    return f"MAE {row['mae']:.4f}, RMSE {row['rmse']:.4f}", holds


def _random_wins_then_loses(evidence: Evidence) -> Verdict:
    random, *others = evidence.curves("userbased", OSTA).values()
    rivals = {rate: [curve.at(rate) for curve in others] for rate in (0.3, 0.5, 0.6, 0.9)}
    shown = "; ".join(
        f"at {rate}, {random.at(rate):.1f}% against {first:.1f}% and {second:.1f}%"
        for rate, (first, second) in rivals.items()
    )
    lower = all(random.at(rate) < loss for rate in (0.3, 0.5, 0.6) for loss in rivals[rate])
    return shown, lower and all(random.at(0.9) > loss for loss in rivals[0.9])


def _ranked_selectors_coincide(evidence: Evidence) -> Verdict:
    curves = evidence.curves("userbased", OSTA)
    gap = np.abs(curves["least-popular"].percent() - curves["least-voted"].percent()).max()
    return f"at most {gap:.2f} points apart", gap <= 1.5


def _rmse_suffers_less(evidence: Evidence) -> Verdict:
    mae, rmse = (evidence.each("userbased", RFTA, read) for read in (_final, _final_rmse))
    return f"RMSE: {_shown(rmse)}; MAE: {_shown(mae)}", all(rmse[selector] < mae[selector] for selector in mae)


def _risk_doubles(evidence: Evidence) -> Verdict:
    growth = evidence.each("userbased", RFTA, lambda curve: -curve.buys(8), *RANKED)
    return _shown(growth), all(value > 90 for value in growth.values())


def _optimal_forgery_is_cheap(evidence: Evidence) -> Verdict:
    losses = evidence.each("userbased", OFTA, _final)
    shown, lowest = _random_is_lowest(losses)
    return shown, lowest and 4.5 <= losses["random"] <= 7.5


def _loss_grows_with_both(evidence: Evidence) -> Verdict:
    rows = evidence.summary.query(
        "algorithm == 'userbased' and mechanism == 'optimal-both' and suppress_by == forge_by == 'random'"
    )
    plane = dict(zip(zip(rows["rho"], rows["sigma"], strict=True), 100 * rows["mae_loss"], strict=True))
    losses = {str(rates): plane[rates] for rates in [(0.1, 0.1), (0.5, 0.5), (1, 1), (0.3, 0.1)]}
    low, middle, high, more_forged = losses.values()
    return _shown(losses), low < middle < high and low < more_forged


def _regsvd_shoots_up(evidence: Evidence) -> Verdict:
    shown, holds = _within(evidence.each("regsvd", RSTA, _final_rmse), 260, 320)
    before = evidence.each("regsvd", RSTA, lambda curve: curve.at(0.9, "rmse_loss"), "random")
    return f"at 1: {shown}; at 0.9: {_shown(before)}", holds and before["random"] < 100


def _rounding_errors_are_small(evidence: Evidence) -> Verdict:
    errors = [users["rounding_error_suppression"].dropna() for users in evidence.users_along("userbased", OSTA)]
    share, least = 100 * (pd.concat(errors) < 0.1).mean(), 100 * min((part < 0.1).mean() for part in errors)
    return f"{share:.1f}% over all rates; {least:.1f}% at the worst rate", share >= 90


def _risk_is_unchanged(evidence: Evidence) -> Verdict:
    users = pd.concat(evidence.users_along("regsvd", RSTA))
    change = (users["promised_risk"] - users["risk_before"]).abs().max()
    return f"the largest change in a user's risk is {change:.2g} bits", change <= 1e-12


# What the thesis says, when that holds, and how to find out. Loss is in MAE unless named.
CLAIMS: list[tuple[str, str, Callable[[Evidence], Verdict]]] = [
    ("userbased, unperturbed: MAE 0.7560, RMSE 0.9664", "both within 0.008", _unperturbed),
    (
        "userbased, optimal suppression: loss reaches 32% at sigma 1",
        "29 to 35%",
        lambda evidence: _within(evidence.each("userbased", OSTA, _final), 29, 35),
    ),
    (
        "userbased, optimal suppression: random beats the other selectors up to sigma 0.7, and loses after",
        "lower at 0.3, 0.5 and 0.6; higher at 0.9",
        _random_wins_then_loses,
    ),
    (
        "userbased, optimal suppression: least-popular and least-voted nearly coincide",
        "within 1.5 points at every rate",
        _ranked_selectors_coincide,
    ),
    (
        "userbased, optimal suppression: 10% loss buys 60% risk reduction",
        "55 to 70%, each selector",
        lambda evidence: _within(evidence.each("userbased", OSTA, lambda curve: curve.buys(10)), 55, 70),
    ),
    (
        "userbased, random forgery: about 10% loss with most-popular and most-voted",
        "8 to 13% at rho 1",
        lambda evidence: _within(evidence.each("userbased", RFTA, _final, *RANKED), 8, 13),
    ),
    (
        "userbased, random forgery: at most 4% loss with random",
        "5% or less",
        lambda evidence: _within(evidence.each("userbased", RFTA, Curve.worst, "random"), most=5),
    ),
    ("userbased, random forgery: RMSE suffers less than MAE", "at rho 1, each selector", _rmse_suffers_less),
    (
        "userbased, random forgery: 8% loss comes with over 100% more risk",
        "over 90%, most-popular and most-voted",
        _risk_doubles,
    ),
    (
        "userbased, optimal forgery: 6% loss at rho 1, random being the best selector",
        "4.5 to 7.5%, and lowest",
        _optimal_forgery_is_cheap,
    ),
    (
        "userbased, optimal forgery and suppression: loss grows with both rates",
        "rises through (rho, sigma) = (0.1, 0.1), (0.5, 0.5), (1, 1), and from (0.1, 0.1) to (0.3, 0.1)",
        _loss_grows_with_both,
    ),
    (
        "itembased, optimal suppression: loss reaches 30%",
        "25 to 37% at sigma 1",
        lambda evidence: _within(evidence.each("itembased", OSTA, _final), 25, 37),
    ),
    (
        "itembased, optimal suppression: 20% loss buys 65% risk reduction, with least-popular",
        "60 to 70%",
        lambda evidence: _within(
            evidence.each("itembased", OSTA, lambda curve: curve.buys(20), "least-popular"), 60, 70
        ),
    ),
    (
        "regsvd, random suppression: loss shoots up after sigma 0.9, to 300%",
        "RMSE loss 260 to 320% at 1, and under 100% at 0.9 with random",
        _regsvd_shoots_up,
    ),
    (
        "nmf, optimal suppression: loss shoots up to 250%",
        "RMSE loss 225 to 285% at sigma 1",
        lambda evidence: _within(evidence.each("nmf", OSTA, _final_rmse), 225, 285),
    ),
    (
        "nmf, optimal suppression: under 10% loss buys 65% risk reduction",
        "58 to 70% at 10% loss, with random",
        lambda evidence: _within(evidence.each("nmf", OSTA, lambda curve: curve.buys(10), "random"), 58, 70),
    ),
    (
        "pmf, optimal forgery: loss is at most 3%",
        "5% or less, each selector",
        lambda evidence: _within(evidence.each("pmf", OFTA, Curve.worst), most=5),
    ),
    (
        "optimal suppression: nearly all rounding errors are under 0.1",
        "90% of users or more",
        _rounding_errors_are_small,
    ),
    ("random suppression leaves the promised risk unchanged", "within 1e-12", _risk_is_unchanged),
    (
        "pmf, optimal forgery: random is the best selector",
        "lowest at rho 1",
        lambda evidence: _random_is_lowest(evidence.each("pmf", OFTA, _final)),
    ),
    (
        "pmf, optimal forgery: 4% loss buys 100% risk reduction, with most-voted",
        "90% or more",
        lambda evidence: _within(evidence.each("pmf", OFTA, lambda curve: curve.buys(4), "most-voted"), 90),
    ),
]


def scorecard(summary: pd.DataFrame, users: Callable[[str], pd.DataFrame], judged: bool) -> pd.DataFrame:
    """A row for each claim. The bands are for MovieLens 100K, so on other data nothing is judged."""
    evidence = Evidence(summary, users)
    rows = []
    for number, (thesis, holds_if, judge) in enumerate(CLAIMS, 1):
        measured, holds = judge(evidence)
        rows.append((number, thesis, measured, bool(holds) if judged else None, holds_if))
    return pd.DataFrame(rows, columns=["claim", "thesis", "measured", "holds", "holds_if"]).astype({"holds": "boolean"})
