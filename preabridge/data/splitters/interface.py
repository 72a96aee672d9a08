"""What a way of splitting ratings declares and does."""

from collections.abc import Sequence
from typing import Protocol

from preabridge.arrays import Mask
from preabridge.data.matrix import Matrix
from preabridge.parameters import Parameter, Values


class Splitter(Protocol):
    @property
    def parameters(self) -> Sequence[Parameter]: ...

    def tested(self, ratings: Matrix, train_ratio: float, values: Values, seed: int) -> Mask:
        """Which ratings make the test set. The others are for training."""

    def describe(self, train_ratio: float, values: Values) -> str:
        """The split in words, for the title of a table."""
