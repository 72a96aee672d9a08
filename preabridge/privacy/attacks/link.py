"""Finding a user's published row from a few of their real ratings, after Narayanan and Shmatikov, 2008."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.errors import InputError
from preabridge.privacy.attacks.interface import Attack
from preabridge.privacy.perturb import Perturbation
from preabridge.support.arrays import Floats, Indices
from preabridge.support.columns import SHARE, Column
from preabridge.support.parameters import Parameter, checked_values, split_text

KNOWN = Parameter("known", int, 8, 1)
TOLERANCE = 1.5 / 4  # of the scale's span: 1.5 stars on a scale of 1 to 5
MOST_SOUGHT = 10_000
TIE = 1e-12  # sums that are equal on paper may differ in their last bits


@dataclass(frozen=True)
class Link(Attack):
    """The attacker knows some of a user's real training ratings, and picks the published row that fits them best."""

    usage = f"link:known={KNOWN.default}"

    def __post_init__(self) -> None:
        if self.argument.strip() and "=" not in self.argument:
            raise InputError(f"Say how many ratings the attacker knows by name, as in {self.usage}.")
        vars(self).update(argument=f"known={self.known}")  # so that every spelling draws alike

    @cached_property
    def known(self) -> int:
        return int(checked_values("link", [KNOWN], split_text(f"link:{self.argument}")[1])["known"])

    @property
    def columns(self) -> list[Column]:
        found = f"found from {self.known} of their ratings"
        linked = Column(
            "link_rate",
            "Users linked",
            f"the share whose published row is {found}",
            SHARE,
            higher_is_better=False,
            title=f"Attacker who knows {self.known} of a user's ratings",
            finding=f"The share of users whose row is {found}",
            phrase=f"{{value}} of users {found}",
        )
        return [linked]

    def run(self, perturbation: Perturbation, random: np.random.Generator) -> dict[str, float]:
        real, scale = perturbation.original.train_matrix, perturbation.split.data.scale
        eligible = np.flatnonzero(perturbation.by_user["perturbed"] & (real.user_counts > 0))
        sought = random.permutation(eligible)[:MOST_SOUGHT].astype(np.int32)
        clues = drawn_from_each(real.rows(sought), self.known, random)
        found = chances(perturbation.split.train_matrix, sought, clues, TOLERANCE * (scale.maximum - scale.minimum))
        return {"link_rate": math.fsum(found) / len(found) if len(found) else math.nan}


def drawn_from_each(ratings: Matrix, count: int, random: np.random.Generator) -> Matrix:
    """That many of each user's ratings, or all of those who have fewer."""
    places = np.argsort(np.lexsort((random.random(len(ratings)), ratings.users)))
    return ratings.where(places - ratings.starts[ratings.users] < count)


def chances(published: Matrix, sought: Indices, clues: Matrix, tolerance: float) -> Floats:
    """For each user sought, whose row of `clues` is known, the chance that the best-scoring row is their own."""
    by_item = Matrix.of(published.items, published.users, published.values, (published.shape[1], published.shape[0]))
    found = np.empty(len(sought))
    for number, user in enumerate(sought):
        own = slice(*clues.starts[number : number + 2])
        raters = by_item.rows(clues.items[own])  # a row for each clue
        closeness = np.exp(-np.abs(raters.values - clues.values[own][raters.users]) / tolerance)
        scores = np.bincount(raters.items, closeness / np.log1p(raters.user_counts[raters.users]), published.shape[0])
        best = scores >= scores.max() - TIE
        found[number] = best[user] / np.count_nonzero(best)
    return found
