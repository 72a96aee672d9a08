"""An attack of your own: guess each user's favourite category from what they published.

preabridge run --data demo --mechanism direct-forgery --rho 0.3 --attack examples/own_attack.py:favourite
"""

from typing import Any

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict


def favourite(published: pd.DataFrame, truth: Any) -> dict[str, float]:
    """The favourite is the category in which a user most exceeds the average user."""
    tags = truth.categories.loc[published["item"]].set_axis(published["user"])
    shares = tags.groupby("user").mean().reindex(truth.profiles.index, fill_value=0)
    evidence = (shares - shares.mean()).to_numpy()
    favourites = (truth.profiles - truth.profiles.mean()).idxmax(axis="columns")
    model = LogisticRegression(C=100, max_iter=1000)
    guesses = cross_val_predict(model, evidence, favourites, cv=PredefinedSplit(truth.folds))
    return {"rate": (favourites == guesses)[truth.perturbed].mean()}
