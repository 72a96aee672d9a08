"""Counting how often each rating was given."""

import numpy as np
import pandas as pd

from preabridge.support.arrays import Counts, Floats

SAMPLE, FEW = 1000, 100


def tally(values: Floats) -> tuple[Floats, Counts]:
    """The distinct values in order, and their counts. Hashing is the quicker for few values, and sorting for many."""
    if len(values) <= SAMPLE or len(np.unique(values[:: len(values) // SAMPLE])) > FEW:
        return np.unique(values, return_counts=True)
    counts = pd.Series(values, copy=False).value_counts(dropna=False).sort_index()
    return counts.index.to_numpy(), np.asarray(counts, np.int64)
