"""A mechanism of your own, in a study beside the thesis's. Run: python own_mechanism.py [FOLDER]"""

import sys

import pandas as pd

import preabridge as pb


def fill_the_gap(view, rho):
    """Each user forges items of the one category in which they fall furthest below the target."""
    published = [view.train]
    for user, ratings in view.train.groupby("user"):
        lacking = (view.target - view.profiles.loc[user]).idxmax()
        candidates = view.candidates(user)
        fitting = candidates[view.categories.loc[candidates, lacking]]
        chosen = view.random.permutation(fitting)[: int(rho * len(ratings))]
        # A missing rating is filled by the study's rule for forged values.
        published.append(pd.DataFrame({"user": user, "item": chosen, "rating": float("nan")}))
    return pd.concat(published)


if __name__ == "__main__":
    study = pb.Study(
        pb.load("demo"),
        mechanisms=[fill_the_gap, "optimal-forgery"],
        algorithms=["userbased"],
        rho=[0.1, 0.2],
        repeats=1,
    )
    results = study.run(sys.argv[1] if len(sys.argv) > 1 else "own-mechanism")
    print(results.table[["mechanism", "rho", "changed_share", "realised_risk_reduction", "rmse_loss"]])
