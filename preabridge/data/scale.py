"""What the values of a data set are: stars on a scale with its steps, counts, or none at all."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from preabridge.errors import InputError
from preabridge.support.arrays import Floats, round_half_away
from preabridge.support.tally import tally

DECIMALS = 6
LARGEST_RATING = 1e9
KINDS = STARS, COUNTS, INTERACTIONS = "ratings", "counts", "interactions"


@dataclass(frozen=True)
class Scale:
    minimum: float
    maximum: float
    step: float = 1.0
    rescaled: bool = field(default=False, repr=False)  # mapped for the engines, though they could take it as it is
    kind: str = field(default=STARS, repr=False)

    @classmethod
    def of_counts(cls, values: Floats) -> Scale:
        return replace(cls.of(values, (0, max(values.max(), 1))), kind=COUNTS)

    @classmethod
    def of_interactions(cls) -> Scale:
        """Every value is 1."""
        return cls(0.0, 1.0, kind=INTERACTIONS)

    @classmethod
    def of(cls, values: Floats, bounds: tuple[float, float] | None = None) -> Scale:
        """The scale of these ratings: from the least to the greatest, unless `bounds` are given."""
        low, high = map(float, bounds or (values.min(), values.max()))
        if bounds is None and low == high:
            raise InputError(
                f"Every rating is {low:g}, so the scale is unknown. Give it with --scale MIN MAX, "
                "or read bare interactions with --columns USER,ITEM."
            )
        if not -LARGEST_RATING <= low < high <= LARGEST_RATING:
            raise InputError(
                f"A scale goes from a smaller number to a greater, within ±{LARGEST_RATING:g}; "
                f"{low:g} to {high:g} does not."
            )
        unit = 10**DECIMALS
        for some in values[:1000], values:  # where all values differ, the first few show the finest step there is
            spacing = int(np.gcd.reduce(round_half_away((np.append(tally(some)[0], high) - low) * unit)))
            if spacing == 1:
                break
        spacing = max(spacing, 1)
        if high - low <= 10:
            # A few ratings of 1, 3 and 5 do not make a scale in steps of two.
            spacing = math.gcd(spacing, unit)
        return cls(low, high, spacing / unit)

    def __str__(self) -> str:
        return f"{self.minimum:g} to {self.maximum:g}" if self.has_stars else self.kind

    @property
    def has_stars(self) -> bool:
        """Data that has none is ranked and not predicted, and every test item is relevant."""
        return self.kind == STARS

    def weights(self, values: Floats) -> Floats:
        """How much each value speaks for its item. A count of 1 weighs 1, as an interaction and the best rating do."""
        if self.kind == COUNTS:
            return np.log2(1 + values)
        return (values - self.minimum) / (self.maximum - self.minimum)

    @property
    def step_count(self) -> int:
        """How many values the scale has, both ends included."""
        return round((self.maximum - self.minimum) / self.step) + 1

    @property
    def is_positive_whole(self) -> bool:
        """Whether PREA can take these ratings as they are."""
        return self.minimum >= 1 and self.minimum % 1 == 0 and self.step % 1 == 0

    @property
    def is_mapped(self) -> bool:
        """Whether the engines get these ratings mapped onto 1 to 5."""
        return self.rescaled or not self.is_positive_whole

    @property
    def wants_rescaling(self) -> bool:
        """Whether the engines get ratings that are too large for their defaults."""
        return not self.is_mapped and self.maximum > 10

    def to_be_mapped(self) -> Scale:
        """Where that changes nothing, the scale stays equal, so that a study still knows its data."""
        return self if self.is_mapped or (self.minimum, self.maximum) == (1, 5) else replace(self, rescaled=True)

    def nearest_step(self, values: Floats) -> Floats:
        """Each value moved to the nearest one on the scale."""
        steps = np.clip(round_half_away((values - self.minimum) / self.step), 0, self.step_count - 1)
        return np.clip(np.round(self.minimum + steps * self.step, DECIMALS), self.minimum, self.maximum)
