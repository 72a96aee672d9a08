"""Seeded synthetic users, whose policies follow known rules but for some noise."""

import numpy as np
import pandas as pd

from preabridge.support.seeds import stream

ATTRIBUTES = ("photos", "birthday", "phone")
ORDER = ("only me", "friends", "public")


def synthetic(users: int = 2000, wrong: float = 0.1, missing: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """With the defaults, this is the table called `demo`. No policy depends on `region`."""
    random = stream(seed, "synthetic users")
    age = random.integers(16, 71, users)
    gender = random.choice(["F", "M"], users)
    education = random.choice(["primary", "secondary", "tertiary"], users, p=[0.2, 0.45, 0.35])
    married = random.choice(["yes", "no"], users)
    region = random.choice(["north", "east", "south", "west"], users)
    table = pd.DataFrame({"age": age, "gender": gender, "education": education, "married": married, "region": region})
    rules = (
        np.where(age <= 30, np.where(gender == "F", 1, 2), np.where(married == "yes", 0, 1)),
        np.where(education == "tertiary", 1, np.where(age <= 45, 2, 0)),
        np.where((gender == "M") & (married == "no"), 1, 0),
    )
    for attribute, policy in zip(ATTRIBUTES, rules, strict=True):
        shift = (random.random(users) < wrong) * random.integers(1, len(ORDER), users)
        table[attribute] = np.array(ORDER)[(policy + shift) % len(ORDER)]
    return table.mask(random.random(table.shape) < missing)
