"""Users' profiles over item categories, and the risk of a profile: its divergence from a target, in bits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preabridge.arrays import Floats
from preabridge.cache import kept_with_first_argument
from preabridge.data.categories import Categories
from preabridge.data.dataset import Split
from preabridge.data.matrix import Matrix

UNRATED_SHARE = 1e-9  # the population's share of a category that nobody rated
NO_RISK = 1e-12  # below this, a risk or a change of risk is rounding noise


def population(counts: Floats) -> Floats:
    totals = counts.sum(axis=0)
    return np.where(totals > 0, totals / max(totals.sum(), 1), UNRATED_SHARE)


def uniform(counts: Floats) -> Floats:
    """Against this target, risk is log2(categories) less the profile's entropy."""
    return np.full(counts.shape[1], 1 / counts.shape[1])


TARGETS: dict[str, Callable[[Floats], Floats]] = {"population": population, "uniform": uniform}


def category_counts(ratings: Matrix, categories: Categories) -> Floats:
    """Users x categories: how many of each user's items have each category."""
    from scipy.sparse import csr_array

    rows, row_of_item = categories.distinct
    by_row = csr_array(
        (np.ones(len(ratings)), row_of_item[ratings.items], ratings.starts), (ratings.shape[0], len(rows))
    )
    return np.asarray(by_row @ rows.astype(np.float64))


def normalise(weights: Floats) -> Floats:
    """Each row over its sum. A row of zeros stays so."""
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(totals > 0, totals, 1))


def risk(weights: Floats, target: Floats) -> Floats:
    """KL(row || target) in bits for each row, once normalised; NaN for a row of zeros."""
    shares = normalise(weights)
    bits = (shares * np.log2(np.where(shares > 0, shares / target, 1))).sum(axis=1)
    return np.where(shares.any(axis=1), np.where(bits < NO_RISK, 0, bits), np.nan)


@dataclass(frozen=True, eq=False)
class Profiles:
    counts: Floats  # users x categories
    target: Floats  # p

    @cached_property
    def totals(self) -> Floats:
        """n, as a column."""
        return np.asarray(self.counts.sum(axis=1, keepdims=True))

    @cached_property
    def shares(self) -> Floats:
        """q."""
        return normalise(self.counts)

    @cached_property
    def risk(self) -> Floats:
        return risk(self.counts, self.target)


@kept_with_first_argument
def profiles_of(split: Split, target: str) -> Profiles:
    counts = category_counts(split.train_matrix, split.data.require_categories())
    return Profiles(counts, TARGETS[target](counts))
