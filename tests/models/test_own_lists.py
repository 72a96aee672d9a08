"""Users' own models make lists through predict, or through a recommend of their own."""

import numpy as np
import pandas as pd
import pytest

import preabridge as pb

METRICS = ["ndcg@10", "recall@30", "coverage@5"]


class Counts:
    def fit(self, train):
        self.counts = train["item"].value_counts().reindex(range(1, 81), fill_value=0)

    def predict(self, users, items):
        return self.counts[items]


class Lister:
    """It does not know that rated items are left out."""

    def __init__(self, answer):
        self.answer = answer

    def fit(self, train):
        counts = train["item"].value_counts().reindex(range(1, 81), fill_value=0)
        self.order = counts.sort_values(ascending=False, kind="stable").index.to_numpy()

    def recommend(self, users, n):
        return self.answer(users, self.order[:n])


def frame(users, items, **columns):
    table = pd.DataFrame({"user": np.repeat(users, len(items)), "item": np.tile(items, len(users))})
    return table.assign(**{name: np.tile(values, len(users)) for name, values in columns.items()})


@pytest.fixture(scope="module")
def split(small):
    return small.split(0.7, seed=1)


@pytest.mark.parametrize(
    "model",
    [
        Counts(),
        Lister(lambda users, items: np.tile(items, (len(users), 1))),
        Lister(lambda users, items: (list(map(str, items)) for _ in users)),
        Lister(lambda users, items: dict.fromkeys(users[::-1], items)),
        Lister(frame),
        Lister(lambda users, items: frame(users, items, rank=range(len(items)))[::-1]),
        Lister(lambda users, items: frame(users, items, score=-np.arange(len(items)))[::-1]),
    ],
)
def test_every_form_of_answer_gives_the_lists_of_popular(split, model):
    ours, theirs = (pb.evaluate(split, one, metrics=METRICS, as_prea=True) for one in ("popular", model))  # ties by id
    assert ours.metrics == theirs.metrics
    ours, theirs = (pb.fit(split, one, as_prea=True).recommend([9, 2], n=100) for one in ("popular", model))
    assert ours.drop(columns="score").equals(theirs.drop(columns="score"))


def test_a_recommend_of_its_own_comes_before_predict_and_may_give_short_lists(split):
    class Shares(Counts):
        def predict(self, users, items):
            return self.counts[items] / 10

    class Both(Shares):
        def recommend(self, users, n):
            return {}

    score = pb.evaluate(split, Both, metrics=["rmse", "hit@10"])
    assert (score.rmse, score.metrics["hit@10"]) == (pb.evaluate(split, Shares).rmse, 0)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda users, items: items[:3], "something other than 60 lists"),
        (lambda users, items: None, "something other than 60 lists"),
        (lambda users, items: [set(items)] * len(users), "other than a list for a user"),
        (lambda users, items: [[5, 5]] * len(users), "item 5 to user 1, twice"),
        (lambda users, items: [[0]] * len(users), "item 0 to user 1, but the data has no such item"),
        (lambda users, items: {999: items}, "user 999, who was not asked for"),
        (lambda users, items: pd.DataFrame({"a": items}), r"the columns \['a'\]"),
        (lambda users, items: 1 / 0, "failed in recommend"),
    ],
)
def test_a_wrong_answer_is_refused_with_the_models_name(split, answer, said):
    with pytest.raises(pb.PreabridgeError, match=f"Model Lister .*{said}"):
        pb.evaluate(split, Lister(answer))
