"""The measures of top-N lists. All but coverage are trec_eval's, with gains of 0 or 1."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.engines.interface import NO_ITEM
from preabridge.support.arrays import Counts, Floats, Indices, Mask


@dataclass(frozen=True)
class Hits:
    """Every user's list beside their relevant test items: what a top-N metric judges."""

    items: Indices  # users x places
    found: Mask  # whether the item at each place is relevant
    relevant: Counts  # how many relevant items each user has
    catalogue: int
    cut_off: int  # a catalogue that is smaller has fewer places

    @classmethod
    def of(cls, items: Indices, relevant: Matrix) -> Hits:
        users, catalogue = relevant.shape
        found = np.isin(np.arange(users)[:, None] * catalogue + items, relevant.pairs(), kind="sort")
        return cls(items, found & (items != NO_ITEM), relevant.user_counts, catalogue, items.shape[1])

    def first(self, cut_off: int) -> Hits:
        return replace(self, items=self.items[:, :cut_off], found=self.found[:, :cut_off], cut_off=cut_off)

    @property
    def ranks(self) -> Counts:
        return np.arange(1, self.items.shape[1] + 1)

    def averaged(self, values: Floats) -> tuple[Floats, float]:
        """Users who have no relevant item are left out."""
        judged = self.relevant > 0
        return np.where(judged, values, np.nan), float(values[judged].mean()) if judged.any() else math.nan


def ndcg(hits: Hits) -> tuple[Floats, float]:
    discounts = 1 / np.log2(hits.ranks + 1)
    ideal = discounts.cumsum()[np.clip(hits.relevant, 1, len(discounts)) - 1]
    return hits.averaged((hits.found * discounts).sum(axis=1) / ideal)


def precision(hits: Hits) -> tuple[Floats, float]:
    return hits.averaged(hits.found.sum(axis=1) / hits.cut_off)


def recall(hits: Hits) -> tuple[Floats, float]:
    return hits.averaged(hits.found.sum(axis=1) / hits.relevant)


def average_precision(hits: Hits) -> tuple[Floats, float]:
    return hits.averaged((hits.found * hits.found.cumsum(axis=1) / hits.ranks).sum(axis=1) / hits.relevant)


def reciprocal_rank(hits: Hits) -> tuple[Floats, float]:
    return hits.averaged((hits.found / hits.ranks).max(axis=1))


def hit(hits: Hits) -> tuple[Floats, float]:
    return hits.averaged(np.where(hits.found.any(axis=1), 1.0, 0.0))


def coverage(hits: Hits) -> tuple[Floats, float]:
    """It belongs to all the lists together, so no user has a value."""
    return np.full(len(hits.items), np.nan), len(np.unique(hits.items[hits.items != NO_ITEM])) / hits.catalogue
