"""The flat arrays that the compiled loops read."""

from typing import NamedTuple

import numpy as np

from preabridge.arrays import Counts, Floats, Indices
from preabridge.cache import kept_with_first_argument
from preabridge.data.dataset import Split


class Layout(NamedTuple):
    """Which pairs are rated, and the items' categories. It holds no rating's value."""

    train_starts: Counts
    train_items: Indices
    test_starts: Counts
    test_items: Indices
    row_of_item: Indices  # items with the same categories share a row
    row_starts: Counts  # row k's categories are those from row_starts[k] up to row_starts[k + 1]
    row_categories: Indices


class Search(NamedTuple):
    """Where each user's greedy search starts, and how far it may go."""

    counts: Floats  # users x categories
    log_target: Floats
    forgery_budgets: Counts
    suppression_budgets: Counts
    suppression_order: Counts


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
    )
