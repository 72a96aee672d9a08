"""An audit of laplace and flip that sees only what is published, and knows nothing of how it is made."""

import math

import numpy as np
import pytest
from scipy import stats

import preabridge as pb
from preabridge.data.dataset import Dataset, Split
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale

COPIES = 100_000
STARS, HALF_STARS, CONTINUOUS = Scale(1.0, 5.0), Scale(0.5, 5.0, 0.5), Scale(0.0, 1.0, 1e-6)


def published(mechanism, scale, value, seed, tested=False):
    """What each of many users publishes of one cell, where all have this value. NaN is no rating."""
    users = np.arange(0 if math.isnan(value) else COPIES)
    rated, none = Matrix.of(users, 0 * users, np.full(len(users), value), (COPIES, 1)), Matrix.empty((COPIES, 1))
    data = Dataset("copies", rated, np.arange(COPIES), np.arange(1), scale)
    split = Split(data, none, rated) if tested else Split(data, rated, none)
    copy, shown = pb.perturb(split, mechanism, seed=seed).split.train_matrix, np.full(COPIES, np.nan)
    shown[copy.users] = copy.values
    return shown


def events(values, scale):
    """Where a value lies; and below each of some bounds, how many of its last bits are 0."""
    place = np.nan_to_num((values - scale.minimum) / (scale.maximum - scale.minimum), nan=-1)
    bits = np.nan_to_num(values).view(np.int64)
    yield from (np.round(20 * place) == number for number in (-20, *range(21)))
    yield from ((place < below) & (bits % 2**zeros != 0) for below in (0.01, 0.1, 0.5) for zeros in (1, 2, 4, 8, 40))


def least_epsilon(samples, scale):
    """A lower bound from Clopper and Pearson's intervals, each of which fails once in ten million times."""
    counts = np.array([[event.sum() for event in events(values, scale)] for values in samples])
    least = np.nan_to_num(stats.beta.ppf(1e-7, counts, COPIES - counts + 1))
    most = np.nan_to_num(stats.beta.isf(1e-7, counts + 1, COPIES - counts), nan=1)
    return math.log((least.max(axis=0) / most.min(axis=0)).max())


@pytest.mark.parametrize("epsilon", [0.001, 2])
@pytest.mark.parametrize("scale", [STARS, HALF_STARS, CONTINUOUS], ids=str)
@pytest.mark.parametrize(("name", "also_hides", "unseen"), [("laplace", [], 0.5), ("flip", [math.nan], 0.2)])
def test_it_spends_its_epsilon_and_no_more_in_any_digit(name, also_hides, unseen, scale, epsilon):
    values = [*also_hides, scale.minimum, scale.minimum + 3 * scale.step, scale.maximum]
    samples = [published(f"{name}:epsilon={epsilon}", scale, value, seed) for seed, value in enumerate(values)]
    assert epsilon - unseen < least_epsilon(samples, scale) <= epsilon


def test_flip_shows_a_tested_cell_as_it_shows_an_empty_one():
    empty, tested = published("flip:epsilon=2", STARS, math.nan, 0), published("flip:epsilon=2", STARS, 4, 1, True)
    assert least_epsilon([empty, tested], STARS) <= 0
