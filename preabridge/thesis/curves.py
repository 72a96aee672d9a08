"""Reading a summary the way the thesis reads its plots. Losses and reductions are percentages here."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd

from preabridge.support.arrays import Floats
from preabridge.thesis.experiments import OFSTA, selectors_of, suppresses


class Curve:
    """One algorithm under one single-rate mechanism and selector, by rising rate."""

    def __init__(self, summary: pd.DataFrame, algorithm: str, mechanism: str, selector: str) -> None:
        chosen = summary[(summary["algorithm"] == algorithm) & (summary["mechanism"] == mechanism)]
        chosen = chosen[(chosen["suppress_by"] == selector) | (chosen["forge_by"] == selector)]
        self.rows = chosen.set_index(chosen["rho"] + chosen["sigma"]).sort_index()
        self.rates: list[float] = self.rows.index.tolist()

    def percent(self, column: str = "mae_loss") -> Floats:
        return 100 * self.rows[column].to_numpy(dtype=np.float64)

    def at(self, rate: float, column: str = "mae_loss") -> float:
        return float(self.percent(column)[self.rows.index.get_loc(rate)])

    def worst(self, column: str = "mae_loss") -> float:
        return float(self.percent(column).max())

    def buys(self, loss: float) -> float:
        """The promised risk reduction where the loss first reaches `loss`, or at the end if it never does."""
        losses, reductions = self.percent(), self.percent("risk_reduction")
        for step in range(1, len(losses)):
            if np.isnan(losses[step]):
                return np.nan
            if losses[step] >= loss:
                return float(np.interp(loss, losses[step - 1 : step + 1], reductions[step - 1 : step + 1]))
        return float(reductions[-1])


class Evidence:
    """A finished reproduction's results, from which claims are judged and figures drawn."""

    def __init__(self, summary: pd.DataFrame, users: Callable[[str, str], Floats]) -> None:
        """`users` takes a cell and a column, and gives that figure of each user over all repeats."""
        self.summary = summary
        self._users, self._curve = cache(users), cache(partial(Curve, summary))

    def curve(self, algorithm: str, mechanism: str, selector: str = "random") -> Curve:
        return self._curve(algorithm, mechanism, selector)

    def curves(self, algorithm: str, mechanism: str) -> dict[str, Curve]:
        return {selector: self.curve(algorithm, mechanism, selector) for selector in selectors_of(mechanism)}

    def each(self, algorithm: str, mechanism: str, read: Callable[[Curve], float], *only: str) -> dict[str, float]:
        """A figure for each selector, or for those named."""
        return {name: read(self.curve(algorithm, mechanism, name)) for name in only or selectors_of(mechanism)}

    def along(self, curve: Curve, column: str) -> dict[float, Floats]:
        """One figure of each user, at each rate above 0."""
        return {rate: self._users(curve.rows["cell"][rate], column) for rate in curve.rates[1:]}

    def plane(self, column: str = "mae_loss") -> pd.DataFrame:
        """userbased under both rates, with both selectors random: a row for each rho, and a column for each sigma."""
        rows = self.summary[(self.summary["algorithm"] == "userbased") & (self.summary["mechanism"] == OFSTA)]
        rows = rows[(rows["suppress_by"] == "random") & (rows["forge_by"] == "random")]
        return 100 * rows.pivot_table(column, "rho", "sigma", aggfunc="first", dropna=False)


def error_column(error: str, mechanism: str) -> str:
    """`error` is rounding or shortfall."""
    return f"{error}_error_{'suppression' if suppresses(mechanism) else 'forgery'}"
