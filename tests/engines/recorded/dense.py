"""bpmf, nlpmf and npca. Only PREA 2.0 has npca right."""

import numpy as np

from tests.engines.prea.support import grid

COPIES = {"npca": "PREA_2_HOME"}


def _with_counts(counts, items):
    """Each user has this many training ratings, and ten test ratings."""
    random = np.random.default_rng(4)
    ratings = random.integers(1, 6, (len(counts), items))
    places = np.array([random.permutation(items) for _ in counts]) - np.array(counts)[:, None]
    return grid(ratings * (places < 0), ratings * ((places >= 0) & (places < 10)))


PROBLEMS = {
    "one user": _with_counts([12], 30),  # bpmf draws from a gamma distribution with a shape below 1
    "five users": _with_counts([9, 0, 14, 3, 20], 30),
    "long rows": _with_counts([640, 30, 360, 200], 660),  # npca thins those above 300, and above 600 in another way
    "two blocks": _with_counts([1003, 20], 1020),  # nlpmf splits those above 1,000
}
CASES = [
    *((problem, "bpmf", 1) for problem in ("plain", "sparse", "forged", "empty", "one to ten", "fractions")),
    *((problem, "bpmf:factors=4,rounds=8", seed) for problem in ("one user", "five users") for seed in (2, 3, 4)),
    ("plain", "bpmf:factors=1,rounds=3", 2**62 + 5),
    *((problem, "nlpmf", 1) for problem in ("plain", "sparse", "empty", "one to ten")),
    ("fractions", "nlpmf:factors=3,rate=0.002,momentum=0.5,rounds=3,inverse_width=4,noise_variance=1", 2),
    ("five users", "nlpmf:momentum=1,rbf_variance=2,bias_variance=0", 2**62 + 5),
    ("two blocks", "nlpmf:factors=2,rounds=1", 3),
    # Not "five users": items that are alike tie there but for rounding, which then decides Kendall and Spearman.
    *((problem, "npca", 1) for problem in ("sparse", "empty")),
    ("plain", "npca:rounds=5", 2**62 + 5),
    ("one to ten", "npca:validation=0.3,rounds=3", 2),
    ("fractions", "npca:validation=0", 2),
    ("five users", "npca:rounds=1", 2),
    ("long rows", "npca:validation=0.02,rounds=3", 3),
]
