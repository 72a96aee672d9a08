"""Reading a summary the way the thesis reads its plots. Losses and reductions are percentages here."""

import numpy as np
import pandas as pd

from preabridge.arrays import Floats


class Curve:
    """One algorithm under one single-rate mechanism and selector, by rising rate."""

    def __init__(self, summary: pd.DataFrame, algorithm: str, mechanism: str, selector: str) -> None:
        chosen = summary[(summary["algorithm"] == algorithm) & (summary["mechanism"] == mechanism)]
        chosen = chosen[(chosen["suppress_by"] == selector) | (chosen["forge_by"] == selector)]
        self.rows = chosen.set_index(chosen["rho"] + chosen["sigma"]).sort_index()

    def percent(self, column: str = "mae_loss") -> Floats:
        return 100 * self.rows[column].to_numpy(dtype=np.float64)

    def at(self, rate: float, column: str = "mae_loss") -> float:
        return float(self.percent(column)[self.rows.index.get_loc(rate)])

    def worst(self) -> float:
        return float(self.percent().max())

    def buys(self, loss: float) -> float:
        """The promised risk reduction where the loss first reaches `loss`, or at the end if it never does."""
        losses, reductions = self.percent(), self.percent("risk_reduction")
        for step in range(1, len(losses)):
            if np.isnan(losses[step]):
                return np.nan
            if losses[step] >= loss:
                return float(np.interp(loss, losses[step - 1 : step + 1], reductions[step - 1 : step + 1]))
        return float(reductions[-1])
