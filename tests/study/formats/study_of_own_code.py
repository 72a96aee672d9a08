"""What own-code-1.sqlite is a study of. The first release stored it, on Python 3.11."""

import pandas as pd

import preabridge as pb


class Mean:
    """Everybody's mean."""

    def fit(self, train):
        """Takes it."""
        self.mean = train["rating"].mean()

    def predict(self, users, items):
        return [self.mean] * len(users)


def thin(view, sigma):
    """Drops ratings at random."""
    return view.train[view.random.random(len(view.train)) >= sigma]


def data():
    """Synthetic."""
    pairs = [(user, item) for user in range(1, 31) for item in range(1, 41) if (user * item + user) % 7 < 4]
    ratings = pd.DataFrame([(*pair, 1 + sum(pair) ** 2 % 5) for pair in pairs], columns=["user", "item", "rating"])
    categories = pd.DataFrame({"item": range(1, 41), "categories": ["a", "b", "a|c", "c", "d"] * 8})
    return pb.load(ratings, categories=categories)


ARGUMENTS = {
    "mechanisms": [thin, "optimal-forgery"],
    "algorithms": [Mean, "itemavg"],
    "rho": 0.3,
    "sigma": 0.4,
    "repeats": 1,
}
