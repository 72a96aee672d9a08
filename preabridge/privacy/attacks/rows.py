"""The distinct rows that users published, each with the truth about those who published it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from preabridge.data.categories import Categories
from preabridge.data.dataset import Split
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.privacy.identical import identical_rows
from preabridge.privacy.profiles import category_counts, population
from preabridge.support.arrays import Counts, Floats, Mask

MOST_ROWS = 10_000
MOST_SHARES = 1_000_000  # rows x categories
PRIOR_TAGS = 0.3  # added to a row's count of tags, so that no share is 0


@dataclass(frozen=True, eq=False)
class Rows:
    published: Matrix
    scale: Scale
    categories: Categories
    population: Floats  # p
    sizes: Counts  # how many users published each row
    profiles: Floats  # their mean q
    realness: Floats  # for each published rating, the share of them who really rated its item

    @classmethod
    def of(cls, real: Split, published: Matrix, judged: Mask, random: np.random.Generator) -> Rows:
        """Of the judged users who have a profile. Past the limits, the rows are a sample."""
        train, categories = real.train_matrix, real.data.require_categories()
        counts = category_counts(train, categories)
        totals: Floats = counts.sum(axis=1)
        users, row_of = np.flatnonzero(judged & (totals > 0)), identical_rows(published)
        chosen = random.permutation(np.unique(row_of[users]))[: min(MOST_ROWS, MOST_SHARES // len(categories))]
        users = users[np.isin(row_of[users], chosen)]
        _, first, row, sizes = np.unique(row_of[users], return_index=True, return_inverse=True, return_counts=True)
        distinct = published.rows(users[first].astype(np.int32))

        def mean_by_row(by_user: csr_array[np.float64], weights: Floats) -> csr_array[np.float64]:
            return csr_array((weights / sizes[row], (row, users)), (len(sizes), train.shape[0])) @ by_user

        profiles = mean_by_row(counts, 1 / totals[users]).toarray()
        rated = mean_by_row(train.sparse(), np.ones(len(users)))
        realness = np.round(rated[distinct.users, distinct.items], 9) if len(distinct) else np.empty(0)
        overall = population(counts.sum(axis=0)[None])
        return cls(distinct, real.data.scale, categories, overall, sizes, profiles, realness)

    @cached_property
    def tags(self) -> csr_array[np.bool_]:
        """Items x categories."""
        return csr_array(self.categories.flags)

    def divergence_from(self, guesses: Floats) -> float:
        """KL(a row's mean profile || its guess), summed over users."""
        return max(float((rel_entr(self.profiles, guesses).sum(axis=1) * self.sizes).sum()), 0.0)

    def by_category(self, values: Floats | None = None) -> Floats:
        """Rows x categories: the sum of a value for each published rating, or their count."""
        return np.asarray((self.published.sparse(values) @ self.tags).toarray())
