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

from preabridge.arrays import Counts, Mask, round_half_away
from preabridge.data.categories import Categories
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.errors import InputError, fraction, whole_number
from preabridge.seeds import stream

THESIS_TRAIN_RATIO = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Ratings with their scale and, where known, item categories and user attributes. `load` makes one."""

    name: str
    matrix: Matrix
    user_ids: NDArray[Any]  # by index: int64 where all are integers, otherwise str objects
    item_ids: NDArray[Any]
    scale: Scale
    categories: Categories | None = None
    user_attributes: pd.DataFrame | None = None  # a row for each user, in index order
    given_test: Mask | None = None  # the ratings that a test file or split file holds out

    def __repr__(self) -> str:
        users, items = self.matrix.shape
        return f"<Dataset {self.name}: {len(self.matrix):,} ratings, {users:,} users, {items:,} items>"

    @property
    def ratings(self) -> pd.DataFrame:
        """Every rating, as user, item and rating."""
        return self.frame(self.matrix)

    def frame(self, matrix: Matrix) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "user": self.user_ids[matrix.users],
                "item": self.item_ids[matrix.items],
                "rating": matrix.values,
            }
        )

    def require_categories(self) -> Categories:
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

    def split(self, train_ratio: float | None = None, seed: int = 0) -> Split:
        """Draw `round(train_ratio x count)` of each user's ratings for training; the rest are the test set.

        With no ratio, this is the split that came with the data or, where none did, the thesis's half and half.
        """
        if train_ratio is None and self.given_test is not None:
            return self.hold_out(self.given_test)
        ratio = THESIS_TRAIN_RATIO if train_ratio is None else fraction("train_ratio", train_ratio)
        if ratio in (0, 1):
            raise InputError(f"train_ratio must be between 0 and 1, such as 0.8, not {ratio:g}.")
        users = self.matrix.users
        place = self._shuffled_positions(seed) - self.matrix.starts[users]
        return self.hold_out(place >= round_half_away(ratio * self.matrix.user_counts)[users])

    def folds(self, count: int, seed: int = 0) -> list[Split]:
        """Splits that test every rating once. Each user's ratings are dealt evenly over the folds."""
        if whole_number("folds", count, 2) > len(self.matrix):
            raise InputError(f"{count} folds need at least as many ratings; {self.name} has {len(self.matrix)}.")
        fold = self._shuffled_positions(seed) % count
        return [self.hold_out(fold == number) for number in range(count)]

    def hold_out(self, test: Mask) -> Split:
        if not test.any():
            raise InputError(f"This split of {self.name} leaves no test ratings, so nothing can be scored.")
        return Split(self, self.matrix.where(~test), self.matrix.where(test))

    def _shuffled_positions(self, seed: int) -> Counts:
        """A random permutation of the ratings' positions that keeps each within its user's stretch."""
        size = len(self.matrix)
        order = np.argsort(self.matrix.users.astype(np.int64) * size + stream(seed, "split").permutation(size))
        positions = np.empty(size, np.int64)
        positions[order] = np.arange(size)
        return positions


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """Training and test ratings over one data set's users and items. They share no pair."""

    data: Dataset
    train_matrix: Matrix
    test_matrix: Matrix

    def __repr__(self) -> str:
        return f"<Split of {self.data.name}: {len(self.train_matrix):,} training, {len(self.test_matrix):,} test>"

    @property
    def train(self) -> pd.DataFrame:
        return self.data.frame(self.train_matrix)

    @property
    def test(self) -> pd.DataFrame:
        return self.data.frame(self.test_matrix)
