"""Seeded synthetic ratings: skewed popularity, several categories an item, and tastes that can be learnt."""

import numpy as np
import pandas as pd

from preabridge.data.categories import Categories
from preabridge.data.dataset import Dataset
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.errors import InputError
from preabridge.support.arrays import Counts, Floats, Mask
from preabridge.support.seeds import stream

TASTE_FACTORS = 3
START_OF_2020, YEAR = 1_577_836_800, 365 * 24 * 60 * 60


def synthetic(
    users: int = 300,
    items: int = 400,
    ratings: int = 15_000,
    categories: int = 10,
    most_categories: int = 3,
    seed: int = 0,
) -> Dataset:
    """Exactly `ratings` ratings from 1 to 5. With the defaults, this is the data called `demo`."""
    if not users <= ratings <= users * (items // 2):
        raise InputError(f"{users} users of {items} items can have {users} to {users * (items // 2)} ratings.")
    random = stream(seed, "synthetic")
    flags = _category_flags(random, items, categories, most_categories)
    shares = flags / flags.sum(axis=1, keepdims=True)
    popularity = random.permutation(1 / (np.arange(items) + items / 50) ** 1.2)
    quality = random.normal(0, 0.35, items) + 0.15 * (np.log(popularity) - np.log(popularity).mean())
    traits = shares @ random.normal(0, 1, (categories, TASTE_FACTORS)) + random.normal(0, 0.4, (items, TASTE_FACTORS))

    # Two groups lean to opposite tastes, which gives an attribute for attacks to infer.
    group = random.integers(0, 2, users)
    tastes = random.normal(0, 0.4, (users, TASTE_FACTORS))
    tastes[:, 0] += 0.4 * (group - 0.5)

    counts = _rating_counts(random, users, items // 2, ratings)
    chosen = [
        _weighted_sample(random, popularity * np.exp(traits @ taste), count)
        for taste, count in zip(tastes, counts, strict=True)
    ]
    rater, rated = np.repeat(np.arange(users), counts), np.concatenate(chosen)
    liking = sum(tastes[rater, factor] * traits[rated, factor] for factor in range(TASTE_FACTORS))
    opinion = 3.1 + random.normal(0, 0.4, users)[rater] + quality[rated] + liking + random.normal(0, 0.6, ratings)
    scale = Scale(1.0, 5.0)
    return Dataset(
        name="synthetic demo data",
        matrix=Matrix.of(rater, rated, scale.nearest_step(opinion), (users, items)),
        user_ids=np.arange(1, users + 1),
        item_ids=np.arange(1, items + 1),
        scale=scale,
        categories=Categories.of([f"category {number + 1}" for number in range(categories)], flags),
        user_attributes=pd.DataFrame({"group": np.array(["a", "b"])[group]}),
        times=_times(stream(seed, "synthetic times"), counts),
    )


def _weighted_sample(random: np.random.Generator, weights: Floats, count: int) -> Counts:
    """The smallest exponential draws, each over its weight, are a sample without replacement."""
    smallest = np.argpartition(random.exponential(size=len(weights)) / weights, count)[:count]
    # The order that argpartition leaves depends on the processor, and would decide which rating gets which noise.
    return np.sort(smallest)


def _times(random: np.random.Generator, counts: Counts) -> Floats:
    """Each user joins in 2020 and rates for a year, in no particular order."""
    joined = np.repeat(random.integers(0, YEAR, len(counts)), counts)
    return (START_OF_2020 + joined + random.integers(0, YEAR, len(joined))).astype(np.float64)


def _category_flags(random: np.random.Generator, items: int, categories: int, most: int) -> Mask:
    weights = 1 / np.arange(2, categories + 2)
    flags = np.zeros((items, categories), np.bool_)
    for draw in range(most):
        tagged = np.flatnonzero(random.random(items) < 0.55**draw)
        flags[tagged, random.choice(categories, len(tagged), p=weights / weights.sum())] = True
    return flags


def _rating_counts(random: np.random.Generator, users: int, most: int, total: int) -> Counts:
    """Log-normal activity above a floor, as in MovieLens, summing to `total`."""
    activity = random.lognormal(0, 1, users)
    counts = np.full(users, max(total // users // 4, 1), np.int64)
    while missing := total - counts.sum():
        weights = activity * (counts < most)
        counts = np.minimum(counts + random.multinomial(missing, weights / weights.sum()), most)
    return counts
