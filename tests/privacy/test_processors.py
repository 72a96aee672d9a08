"""The same seed gives the same copy on any processor, also where the data is full of ties."""

import hashlib
import os
import platform
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from preabridge.privacy.perturb import perturb
from tests.privacy.cases import random_split, split_of

MECHANISMS = [
    "optimal-forgery:rho=0.5,forge_by=plausible,forged_values=plausible",
    "direct-both:rho=0.5,sigma=0.2,forge_by=discreet",
    "pool:size=2",
    "pool:size=5",
    "blurme:rho=0.3,pick=weighted",
    "blurmore:rho=0.5",
    "perblur:rho=0.3",
    "sbo:rho=0.2,sigma=0.2",
    "laplace:epsilon=2",
    "flip:epsilon=3",
]


def islands(seed, count, twins):
    """Equal blocks of users and items that share nothing, in which each user has twins. Four users have no ratings."""
    random = np.random.default_rng(seed)
    rated, values = random.random((8, 10)) < 0.4, random.integers(1, 6, (8, 10))
    rows = [
        {10 * island + item + 1: values[user, item] for item in np.flatnonzero(rated[user])}
        for island in range(count)
        for user in range(8)
    ]
    train = [*rows * twins, *[{}] * 4]
    return split_of(random.random((10 * count, 4)) < 0.4, train, [{}] * len(train))


def digests(seed=0):
    splits = [islands(seed, 6, 1), islands(seed, 1, 5), islands(seed, 14, 2), random_split(seed, 60, 200, 4, 0.02)]
    for number, split in enumerate(splits):
        people = pd.DataFrame({"gender": np.arange(len(split.data.user_ids)) % 4 == 0})
        split = replace(split, data=replace(split.data, user_attributes=people))
        for mechanism in MECHANISMS:
            copy = perturb(split, mechanism, seed=1).split.train_matrix
            yield f"{number} {mechanism} {hashlib.sha256(copy.pairs().tobytes() + copy.values.tobytes()).hexdigest()}"


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="the older processor is an x86")
def test_an_older_processor_makes_the_same_copies():
    here = list(digests())
    simd = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", []))
    older = os.environ | {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": simd}
    code = f"from {__name__} import digests; print(*digests(), sep='\\n')"
    there = subprocess.check_output([sys.executable, "-c", code], text=True, env=older, cwd=Path(__file__).parents[2])
    assert there.splitlines() == here
