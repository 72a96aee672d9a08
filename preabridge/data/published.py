"""A split whose training ratings are those that users published, and not their real ones."""

from dataclasses import dataclass
from functools import cached_property

from preabridge.data.dataset import Split
from preabridge.data.matrix import Matrix


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PublishedSplit(Split):
    real: Split  # the one that was perturbed
    blind: bool  # whether it was made with no sight of the test set
    shuns_test: bool  # whether ratings were forged anywhere but on the test set, which marks that set out

    @property
    def may_overlap(self) -> bool:
        """Whether a published pair may be tested too."""
        return self.blind or (isinstance(self.real, PublishedSplit) and self.real.may_overlap)

    @cached_property
    def unpublished_test(self) -> Matrix:
        return self.test_matrix.without(self.train_matrix) if self.may_overlap else self.test_matrix


def held_out(split: Split) -> Matrix:
    """The test ratings whose pairs are not trained on."""
    return split.unpublished_test if isinstance(split, PublishedSplit) else split.test_matrix


def never_offered(split: Split) -> Matrix:
    """What a list leaves out: the items that the user really rated, and those that the server believes they did."""
    if not isinstance(split, PublishedSplit):
        return split.train_matrix
    return split.train_matrix.union(never_offered(split.real).without(split.train_matrix))


def shuns_test(split: Split) -> bool:
    return isinstance(split, PublishedSplit) and (split.shuns_test or shuns_test(split.real))
