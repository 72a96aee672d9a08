"""Write a large table of synthetic users, to time the policy advisor: policy_at_scale.py FILE [USERS].

It has 10 features and 10 policy columns, p0 to p9. A fifth of the policies are drawn at random, and a tenth
of all cells are empty.
"""

import sys

import numpy as np
import pandas as pd

users = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000
random = np.random.default_rng(0)
numbers = {
    "age": random.integers(16, 80, users),
    "income": random.lognormal(10, 0.6, users).round(2),
    "contacts": random.integers(0, 2000, users),
    "hours": random.gamma(2, 1.5, users).round(4),
}
sizes = {"gender": 2, "married": 2, "education": 5, "language": 12, "occupation": 21, "country": 150}
codes = {name: random.integers(0, size, users) for name, size in sizes.items()}
table = pd.DataFrame(numbers | {name: np.char.add(name[0], code.astype(str)) for name, code in codes.items()})

traits = [values > np.median(values) for values in numbers.values()] + [code % 2 for code in codes.values()]
for attribute in range(10):
    planted = sum(traits[(attribute + step) % 10].astype(int) for step in (0, 3, 7))
    chosen = np.where(random.random(users) < 0.2, random.integers(0, 4, users), planted)
    table[f"p{attribute}"] = np.array(["only me", "friends", "friends of friends", "public"])[chosen]
table.mask(random.random(table.shape) < 0.1).to_csv(sys.argv[1], index=False)
