"""Users' profiles over item categories, and the risk of a profile: its divergence from a target, in bits."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from preabridge.data.categories import Categories
from preabridge.data.dataset import Dataset, Split
from preabridge.data.matrix import Matrix
from preabridge.errors import InputError
from preabridge.privacy.blocks import user_blocks
from preabridge.support.arrays import Floats
from preabridge.support.cache import kept_with_first_argument

UNRATED_SHARE = 1e-9  # the population's share of a category that nobody rated
NO_RISK = 1e-12  # below this, a risk or a change of risk is rounding noise
MOST_SHARES = 1_000_000_000  # users x categories


def population(counts: Floats) -> Floats:
    totals = counts.sum(axis=0)
    return np.where(totals > 0, totals / max(totals.sum(), 1), UNRATED_SHARE)


def uniform(counts: Floats) -> Floats:
    """Against this target, risk is log2(categories) less the profile's entropy."""
    return np.full(counts.shape[1], 1 / counts.shape[1])


TARGETS: dict[str, Callable[[Floats], Floats]] = {"population": population, "uniform": uniform}


def category_counts(ratings: Matrix, categories: Categories) -> Any:
    """A sparse table of users x categories: how many of each user's items have each category."""
    return ratings.sparse() @ _sparse_flags(categories)


@kept_with_first_argument
def _sparse_flags(categories: Categories) -> Any:
    from scipy.sparse import csr_array

    return csr_array(categories.flags)


def check_size(data: Dataset) -> None:
    users, categories = len(data.user_ids), len(data.categories or ())
    if users * categories > MOST_SHARES:
        raise InputError(
            f"{data.name} has {users:,} users and {categories:,} categories, and the limit for profiles is "
            f"{MOST_SHARES:,} users x categories. Use broader categories, or --first-users."
        )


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
    """Of a block of users."""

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


@dataclass(frozen=True, eq=False)
class AllProfiles:
    """Every user's profile. The counts are sparse, and only a block of them is ever dense."""

    counts: Any
    target: Floats

    def blocks(self) -> Iterator[Profiles]:
        """The first is kept, so that on small data all cells share what is worked out from it."""
        yield self._first_block
        yield from map(self._block, list(user_blocks(*self.counts.shape))[1:])

    @cached_property
    def risk(self) -> Floats:
        return np.concatenate([block.risk for block in self.blocks()])

    @cached_property
    def _first_block(self) -> Profiles:
        return self._block(next(user_blocks(*self.counts.shape)))

    def _block(self, bounds: tuple[int, int]) -> Profiles:
        return Profiles(self.counts[slice(*bounds)].toarray(), self.target)


@kept_with_first_argument
def profiles_of(split: Split, target: str) -> AllProfiles:
    counts = category_counts(split.train_matrix, split.data.require_categories())
    return AllProfiles(counts, TARGETS[target](counts.sum(axis=0)[None]))


def risk_of(ratings: Matrix, categories: Categories, target: Floats) -> Floats:
    """Each user's."""
    return AllProfiles(category_counts(ratings, categories), target).risk
