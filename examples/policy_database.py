"""Advise from a site's two tables, of synthetic users, and learn only from those with some experience.

It writes accounts.csv, which has a row for each user, and settings.csv, which has one for each user and attribute.
"""

import numpy as np
import pandas as pd

from preabridge import policy

ORDER = ["only me", "friends", "public"]
USERS = 3000
random = np.random.default_rng(0)

age, days = random.integers(16, 71, USERS), random.exponential(35, USERS).astype(int)
accounts = pd.DataFrame({"id": range(1, USERS + 1), "age": age, "days": days})
young = {"photos": [0.2, 0.35, 0.45], "phone": [0.7, 0.25, 0.05]}
older = {"photos": [0.2, 0.7, 0.1], "phone": [0.9, 0.08, 0.02]}
rows = []
for attribute in young:
    chosen = np.where(age <= 30, *(random.choice(ORDER, USERS, p=group[attribute]) for group in (young, older)))
    chosen[days < 30] = "public"  # novices have left the default
    rows.append(pd.DataFrame({"user_id": accounts["id"], "attribute": attribute, "policy": chosen}))
accounts.to_csv("accounts.csv", index=False)
pd.concat(rows).to_csv("settings.csv", index=False)

reading = {"long": ["user_id", "attribute", "policy"], "demographics": "accounts.csv", "order": ORDER}
advisor = policy.fit("settings.csv", experienced="days>=30", **reading)
print(advisor)
print(advisor.suggest({"age": 22}).to_string())
print(policy.evaluate("settings.csv", experienced="days>=30", **reading).round(2).to_string())
