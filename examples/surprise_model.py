"""A Surprise model beside PREA's baselines. It needs: pip install scikit-surprise

python examples/surprise_model.py
preabridge evaluate demo --algorithm examples/surprise_model.py:SurpriseSVD --baseline regsvd
"""

import surprise

import preabridge as pb


class SurpriseSVD:
    def __init__(self, factors=20):
        self.factors = factors

    def fit(self, train, seed):
        reader = surprise.Reader(rating_scale=(train["rating"].min(), train["rating"].max()))
        ratings = surprise.Dataset.load_from_df(train[["user", "item", "rating"]], reader)
        self.svd = surprise.SVD(n_factors=self.factors, random_state=seed).fit(ratings.build_full_trainset())

    def predict(self, users, items):
        return [self.svd.predict(user, item).est for user, item in zip(users, items, strict=True)]


if __name__ == "__main__":
    table = pb.compare(pb.load("demo"), ["avg", "regsvd", SurpriseSVD()], repeats=3, baseline="regsvd")
    print(table[["algorithm", "engine", "rmse", "rmse_p_holm"]])
