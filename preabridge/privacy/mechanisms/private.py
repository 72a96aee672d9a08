"""Two mechanisms that are differentially private, each for one small fact: a rating's value, or that it exists."""

import math
from dataclasses import replace

import numpy as np

from preabridge.arrays import Counts
from preabridge.data.dataset import Dataset, Split
from preabridge.errors import InputError
from preabridge.parameters import Values
from preabridge.privacy.mechanisms.interface import Changes, Mechanism, unvalued
from preabridge.privacy.options import VALUE_RULE, Strength
from preabridge.seeds import stream

EPSILON = Strength("epsilon", float, math.inf, least=0.001, most=math.inf)
MOST_FLIPS = 20_000_000
FLIPS_AT_ONCE = 1 << 16


class Laplace(Mechanism):
    """Laplace noise of scale (maximum - minimum) / epsilon on each value, given that the result is on the scale.

    Dwork, McSherry, Nissim and Smith, 2006. Holohan, Antonatos, Braghin and Mac Aonghusa, 2018, show that the bounds
    cost no privacy where, as here, a value may move over the whole scale.
    """

    name = "laplace"
    parameters = (replace(EPSILON, grid=(0.5, 1, 2, 4, 8), few=(1, 4, 8)),)

    def changes(self, split: Split, values: Values, users: int, seed: int) -> Changes:
        train, scale = split.train_matrix, split.data.scale
        if self.rests(values):
            return Changes.none(train)
        spread = (scale.maximum - scale.minimum) / values["epsilon"]
        # One draw through the inverse distribution function, as drawing again could go on for long.
        below, above = (-np.expm1(-abs(end - train.values) / spread) for end in (scale.minimum, scale.maximum))
        mass = stream(seed, "noise").uniform(-below, above)
        noisy = train.values - np.sign(mass) * spread * np.log1p(-np.abs(mass))
        return replace(Changes.none(train), values=np.clip(noisy, scale.minimum, scale.maximum))


class Flip(Mechanism):
    """Randomised response on who rated what: each cell flips with chance 1 / (1 + e^epsilon). Warner, 1965."""

    name = "flip"
    parameters = (replace(EPSILON, grid=(3, 4, 5, 6, 8), few=(4, 5, 6)), replace(VALUE_RULE, needs=None))

    def forges(self, values: Values) -> bool:
        return True

    def check(self, data: Dataset, values: Values) -> None:
        cells = math.prod(data.matrix.shape)
        if (flips := cells * flip_chance(values["epsilon"])) > MOST_FLIPS:
            least = math.ceil(10 * math.log(cells / MOST_FLIPS - 1)) / 10
            raise InputError(
                f"flip at epsilon {values['epsilon']:g} would forge about {flips:,.0f} ratings, and the limit is "
                f"{MOST_FLIPS:,}. On this data, epsilon must be at least {least:g}."
            )

    def changes(self, split: Split, values: Values, users: int, seed: int) -> Changes:
        train = split.train_matrix
        flipped = _successes(users * train.shape[1], flip_chance(values["epsilon"]), stream(seed, "flips"))
        rated = np.concatenate([train.pairs(), split.test_matrix.pairs()])
        return Changes(np.isin(train.pairs(), flipped), unvalued(flipped[~np.isin(flipped, rated)], train.shape))


def flip_chance(epsilon: float) -> float:
    return math.exp(-epsilon) / (1 + math.exp(-epsilon))


def _successes(trials: int, chance: float, random: np.random.Generator) -> Counts:
    """Which of the trials succeed. Only the gaps between successes are drawn."""
    found, last = [np.empty(0, np.int64)], -1
    while chance and last < trials:
        found.append(last + np.minimum(random.geometric(chance, FLIPS_AT_ONCE), trials + 1).cumsum())
        last = int(found[-1][-1])
    places = np.concatenate(found)
    return places[places < trials]


LAPLACE, FLIP = Laplace(), Flip()
