"""How risk and errors are spread over the users who perturb, pooled over the repeats."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from preabridge.study.store import Store
from preabridge.support.arrays import Floats

PERCENTILES = (5, 25, 50, 75, 95)
ROUNDING_EDGES = np.linspace(0, 0.25, 26)  # rounding moves a quota by a half at most
LEAST_SHORTFALL = 0.01
BINS_PER_DECADE = 3


@dataclass(frozen=True)
class PerturbingUsers:
    folder: Path

    def figures(self, cell: str, name: str) -> Floats:
        with Store.open(self.folder) as store:
            repeats = store.users(cell, name, "perturbed")
        return np.concatenate([users[name][users["perturbed"]] for users in repeats.values()])

    def risk_reductions(self, cells: Iterable[str]) -> pd.DataFrame:
        """A row for each cell, and a column for each percentile."""
        found = {}
        for cell in cells:
            before, after = self.figures(cell, "risk_before"), self.figures(cell, "realised_risk")
            known = (before > 0) & ~np.isnan(after)
            reductions = 1 - after[known] / before[known]
            found[cell] = np.percentile(reductions, PERCENTILES) if known.any() else np.full(len(PERCENTILES), np.nan)
        return pd.DataFrame(list(found.values()), list(found), PERCENTILES)

    def rounding_counts(self, cells: Iterable[str], name: str) -> Floats:
        """Users by cell, in the bins of ROUNDING_EDGES."""
        capped = [np.minimum(errors, ROUNDING_EDGES[-1]) for errors in self._defined(cells, name)]
        return np.array([np.histogram(errors, ROUNDING_EDGES)[0] for errors in capped], dtype=float)

    def shortfall_counts(self, cells: Iterable[str], name: str) -> tuple[Floats, Floats]:
        """Users by cell: those with no shortfall, an empty bin, and then logarithmic bins, whose edges come second."""
        by_cell = self._defined(cells, name)
        largest = max(errors.max(initial=1) for errors in by_cell)
        decades = math.floor(math.log10(largest / LEAST_SHORTFALL)) + 1
        edges = LEAST_SHORTFALL * np.logspace(0, decades, decades * BINS_PER_DECADE + 1)
        counts = []
        for errors in by_cell:
            binned, _ = np.histogram(np.maximum(errors[errors > 0], LEAST_SHORTFALL), edges)
            counts.append([np.sum(errors == 0), 0, *binned])
        return np.array(counts, dtype=float), edges

    def _defined(self, cells: Iterable[str], name: str) -> list[Floats]:
        stored = (self.figures(cell, name) for cell in cells)
        return [values[~np.isnan(values)] for values in stored]
