"""A data set, and its splits into training and test ratings."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from preabridge.arrays import Floats, Mask
from preabridge.data.categories import Categories
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.data.splitters import USUAL_SPLITTER, splitter_in
from preabridge.data.splitters.shuffled import shuffled_positions
from preabridge.errors import InputError, fraction, whole_number

THESIS_TRAIN_RATIO = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Ratings with their scale and, where known, item categories and user attributes. `load` makes one.

    Attributes:
        name: What tables and reports call the data.
        matrix: The ratings by index. `ratings` has them in your own ids.
        user_ids: The users' ids, sorted: integers where all are, and otherwise text.
        item_ids: The items' ids, likewise.
        scale: The rating scale, with its `minimum`, `maximum` and `step`.
        categories: Each item's categories, or None.
        user_attributes: A DataFrame with a row for each user, in the order of `user_ids`, or None.
        given_test: Which ratings a test file or a split file holds out, or None.
        item_titles: Each item's title, in the order of `item_ids` and "" where it has none, or None.
        times: Each rating's time, in the order of `ratings`, or None. Dates are seconds since 1970 in UTC.

    Example:
        >>> import preabridge as pb
        >>> data = pb.load("demo")
        >>> data
        <Dataset synthetic demo data: 15,000 ratings, 300 users, 400 items>
        >>> list(data.ratings.columns), data.scale.maximum
        (['user', 'item', 'rating'], 5.0)
    """

    name: str
    matrix: Matrix
    user_ids: NDArray[Any]
    item_ids: NDArray[Any]
    scale: Scale
    categories: Categories | None = None
    user_attributes: pd.DataFrame | None = None
    given_test: Mask | None = None
    item_titles: NDArray[Any] | None = None
    times: Floats | None = None

    def __repr__(self) -> str:
        users, items = self.matrix.shape
        return f"<Dataset {self.name}: {len(self.matrix):,} ratings, {users:,} users, {items:,} items>"

    @property
    def ratings(self) -> pd.DataFrame:
        """Every rating, as user, item and rating."""
        return self.frame(self.matrix)

    def frame(self, matrix: Matrix) -> pd.DataFrame:
        """The ratings of `matrix`, which holds indices, as user, item and rating in this data set's ids."""
        users, items = self.user_ids[matrix.users], self.item_ids[matrix.items]
        return pd.DataFrame({"user": users, "item": items, "rating": matrix.values})

    def require_categories(self) -> Categories:
        """The categories, or an InputError that says how to give some."""
        if self.categories is None:
            raise InputError(f"Privacy work needs item categories, and {self.name} has none. Add --categories FILE.")
        return self.categories

    @cached_property
    def content_hash(self) -> str:
        """SHA-256 of the ratings and category flags by index: the same for every layout of a data set."""
        digest = hashlib.sha256(repr(self.matrix.shape).encode())
        digest.update(self.matrix.pairs().astype("<i8").data)
        digest.update((self.matrix.values + 0.0).astype("<f8").data)
        if self.categories is not None:
            digest.update(np.packbits(self.categories.flags).data)
        return digest.hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of the content, the ids, the scale and the given split."""
        scale = [self.scale.minimum, self.scale.maximum, self.scale.step]
        described = [
            self.content_hash,
            self.user_ids.tolist(),
            self.item_ids.tolist(),
            list(map(float, scale)),
        ]
        digest = hashlib.sha256(json.dumps(described).encode())
        if self.given_test is not None:
            digest.update(np.packbits(self.given_test).data)
        return digest.hexdigest()

    def split(self, train_ratio: float | None = None, seed: int = 0, *, by: str = USUAL_SPLITTER) -> Split:
        """Cut the ratings into a training set and a test set.

        Args:
            train_ratio: The share of the ratings to train on. With none, this gives the split that came with the
                data or, where none did, the thesis's half and half.
            seed: The same seed gives the same split.
            by: How to choose them. "random" draws `round(train_ratio x count)` of each user's ratings.

        Returns:
            The split.

        Raises:
            InputError: If the ratio is not between 0 and 1, or leaves nothing to test.

        Example:
            >>> import preabridge as pb
            >>> pb.load("demo").split(0.8, seed=1)
            <Split of synthetic demo data: 12,000 training, 3,000 test>
        """
        splitter, values = splitter_in(by)
        if train_ratio is None and self.given_test is not None and by == USUAL_SPLITTER:
            return self.hold_out(self.given_test)
        ratio = THESIS_TRAIN_RATIO if train_ratio is None else fraction("train_ratio", train_ratio)
        if ratio in (0, 1):
            raise InputError(f"train_ratio must be between 0 and 1, such as 0.8, not {ratio:g}.")
        return self.hold_out(splitter.tested(self.matrix, ratio, values, seed))

    def folds(self, count: int, seed: int = 0) -> list[Split]:
        """Make the splits of a cross-validation. Each user's ratings are dealt evenly over the folds.

        Args:
            count: The number of folds, 2 or more.
            seed: The same seed gives the same folds.

        Returns:
            A split for each fold. Every rating is tested in exactly one.

        Example:
            >>> import preabridge as pb
            >>> [len(fold.test) for fold in pb.load("demo").folds(3)]
            [5000, 5000, 5000]
        """
        if whole_number("folds", count, 2) > len(self.matrix):
            raise InputError(f"{count} folds need at least as many ratings; {self.name} has {len(self.matrix)}.")
        fold = shuffled_positions(self.matrix, seed) % count
        return [self.hold_out(fold == number) for number in range(count)]

    def hold_out(self, test: Mask) -> Split:
        """The split that tests the ratings marked in `test`, which has a flag for each row of `ratings`."""
        if not test.any():
            raise InputError(f"This split of {self.name} leaves no test ratings, so nothing can be scored.")
        return Split(self, self.matrix.where(~test), self.matrix.where(test))


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """Training and test ratings over one data set's users and items. They share no pair. `Dataset.split` makes one.

    Attributes:
        data: The data set that was split.
        train_matrix: The training ratings by index. `train` has them in your own ids.
        test_matrix: The test ratings by index. `test` has them in your own ids.

    Example:
        >>> import preabridge as pb
        >>> split = pb.load("demo").split(0.8)
        >>> len(split.train) + len(split.test)
        15000
    """

    data: Dataset
    train_matrix: Matrix
    test_matrix: Matrix

    def __repr__(self) -> str:
        return f"<Split of {self.data.name}: {len(self.train_matrix):,} training, {len(self.test_matrix):,} test>"

    @property
    def train(self) -> pd.DataFrame:
        """The training ratings, as user, item and rating."""
        return self.data.frame(self.train_matrix)

    @property
    def test(self) -> pd.DataFrame:
        """The test ratings, as user, item and rating."""
        return self.data.frame(self.test_matrix)
