"""The flat arrays that the compiled loops read."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from preabridge.data.dataset import Split
from preabridge.support.arrays import Counts, Floats, Indices
from preabridge.support.cache import kept_with_first_argument


class Layout(NamedTuple):
    """Which pairs are rated, and the items' categories. It holds no rating's value."""

    train_starts: Counts
    train_items: Indices
    test_starts: Counts
    test_items: Indices
    row_of_item: Indices  # items with the same categories share a row
    row_starts: Counts  # row k's categories are those from row_starts[k] up to row_starts[k + 1]
    row_categories: Indices
    member_starts: Counts  # likewise, row k's items
    members: Indices
    widest_row: int  # the most categories that an item has


class CategoryTable(NamedTuple):
    """A sparse table of users x categories: counts, or quotas."""

    width: int
    starts: Counts
    categories: Indices
    amounts: Floats

    @classmethod
    def of(cls, table: Any) -> CategoryTable:
        """From one of SciPy's, whose values it shares."""
        return cls(table.shape[1], table.indptr.astype(np.int64), table.indices.astype(np.int32), table.data)


class Odds(NamedTuple):
    """How natural an item is for a user, in log-odds: its popularity, and a correction by how well the two fit."""

    of_users: Floats  # users x factors
    of_items: Floats  # items x factors
    fit_edges: Floats
    activity_bin: Counts  # by user
    popularity_bin: Counts  # by item
    corrections: Floats  # bins of activity x popularity x fit
    log_popularity: Floats
    ceilings: Floats  # bins of activity x items: more than the odds can be, whatever the fit


class Draws(NamedTuple):
    """A weighted draw without replacement for each user of a block.

    An item's key is its log-odds plus Gumbel noise, and the highest keys are drawn first.
    """

    odds: Odds
    uniforms: Floats  # users x items: the uniform numbers behind the noise. Infinity takes an item out of the draw
    trades_gain: bool  # whether a direct search may give up some gain for a higher key


class Search(NamedTuple):
    """Where each user's greedy search starts, and how far it may go."""

    counts: CategoryTable
    log_target: Floats
    forgery_budgets: Counts
    suppression_budgets: Counts
    suppression_order: Counts
    worths: Floats  # the gain that a unit of a drawn key is worth


@kept_with_first_argument
def layout_of(split: Split) -> Layout:
    rows, row_of_item = split.data.require_categories().distinct
    train, test = split.train_matrix, split.test_matrix
    return Layout(
        train.starts,
        train.items,
        test.starts,
        test.items,
        row_of_item,
        np.concatenate([[0], rows.sum(axis=1).cumsum()]).astype(np.int64),
        np.nonzero(rows)[1].astype(np.int32),
        np.concatenate([[0], np.bincount(row_of_item).cumsum()]).astype(np.int64),
        np.argsort(row_of_item, kind="stable").astype(np.int32),
        int(rows.sum(axis=1).max()),
    )
