"""The samplers' laws: worked out by following every sequence of whole numbers that they may draw, and by counting."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from preabridge.privacy import exact
from preabridge.privacy.exact import GRAIN, MOST_SPREAD, bounded_laplace, geometric, successes


class NeedsMoreError(Exception):
    pass


class Script:
    """A generator of given whole numbers. It has no floats."""

    def __init__(self, numbers):
        self.numbers = iter(numbers)

    def draw(self, chances):
        if (number := next(self.numbers, None)) is None:
            raise NeedsMoreError(chances)
        return number

    def integers(self, bound, size):
        return np.array([self.draw([1 / bound] * bound) for _ in range(size)], np.int64)


def law_of(draw, least):
    """A lower bound on each outcome's chance, from all the sequences whose own chance is at least `least`."""
    law, waiting = Counter(), [((), 1.0)]
    while waiting:
        numbers, chance = waiting.pop()
        try:
            law[draw(Script(numbers))] += chance
        except NeedsMoreError as asked:
            following = (((*numbers, number), chance * own) for number, own in enumerate(asked.args[0]))
            waiting += [path for path in following if path[1] >= least]
    return law


@pytest.mark.parametrize(("numerator", "denominator"), [(0, 3), (1, 3), (2, 3), (1, 1)])
def test_a_coin_has_the_chance_exp_of_minus_its_fraction(numerator, denominator):
    law = law_of(lambda random: bool(exact._survives(np.array([numerator]), denominator, random)[0]), 1e-9)
    assert law[True] <= math.exp(-numerator / denominator) + 1e-15 <= 1 - law[False] + 2e-15
    assert law.total() > 1 - 1e-5


@pytest.mark.parametrize("spread", [1, 2, 3])
def test_every_path_together_gives_the_geometric_law(monkeypatch, spread):
    def coin(numerators, denominator, random):
        """In one step, by the law that the test above shows."""
        chance = math.exp(-numerators[0] / denominator)
        return np.array([random.draw([1 - chance, chance])], bool)

    monkeypatch.setattr(exact, "GRAIN", 2)
    monkeypatch.setattr(exact, "_survives", coin)
    law = law_of(lambda random: int(geometric(spread, 1, random)[0]), 1e-7)
    unexplored = 1 - law.total()
    assert unexplored < 1e-3
    for number in range(10):
        assert -1e-15 <= stats.planck.pmf(number, 2 / spread) - law[number] <= unexplored


@pytest.mark.parametrize("spread", [GRAIN // 3, 5 * GRAIN + 1, 10**12 + 7, MOST_SPREAD // 64])
def test_geometric_numbers_follow_their_law_down_to_the_last_digit(spread):
    drawn, law = geometric(spread, 100_000, np.random.default_rng(0)), stats.planck(GRAIN / spread)
    edges = np.unique(np.floor(np.log([1, 0.8, 0.6, 0.4, 0.2, 0.04, 0.001]) * -spread / GRAIN))
    counts = np.bincount(np.searchsorted(edges, drawn, side="right") - 1)
    assert stats.chisquare(counts, len(drawn) * -np.diff([*law.sf(edges - 1), 0])).pvalue > 1e-4
    assert stats.binomtest(int((drawn % 2).sum()), len(drawn), 1 / (1 + math.exp(GRAIN / spread))).pvalue > 1e-4


def test_trials_succeed_on_their_own_from_the_first_to_the_last_and_across_batches(monkeypatch):
    monkeypatch.setattr(exact, "GAPS_AT_ONCE", 2)
    random, fails = np.random.default_rng(0), math.exp(-1)
    counts = np.bincount([(2 ** successes(3, GRAIN, random)).sum() for _ in range(1500)])
    expected = [1500 * fails ** (3 - ones) * (1 - fails) ** ones for ones in map(int.bit_count, range(8))]
    assert stats.chisquare(counts, expected).pvalue > 1e-4


@pytest.mark.parametrize("centre", [0, 2, 6])
@pytest.mark.parametrize("spread", [GRAIN, 4 * GRAIN, 10**6 * GRAIN])
def test_bounded_laplace_is_the_discrete_law_given_the_bounds(centre, spread):
    drawn = bounded_laplace(np.full(50_000, centre), 6, spread, np.random.default_rng(0))
    weights = stats.dlaplace.pmf(np.arange(7), GRAIN / spread, centre)
    assert stats.chisquare(np.bincount(drawn), len(drawn) * weights / weights.sum()).pvalue > 1e-4
