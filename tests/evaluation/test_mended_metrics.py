"""The default metrics, against PREA's own on every order of the tied predictions."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import preabridge as pb
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from tests.engines.support import measure

STARS = Scale(1, 5)
OF_ORDER = ["hlu", "ndcg", "avgp"]


def one_user(ratings, users=1):
    return Matrix.of(np.zeros(len(ratings)), np.arange(len(ratings)), ratings, (users, len(ratings)))


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 2)), max_size=3), st.integers(0, 9))
def test_ties_count_as_the_mean_over_their_orders(rows, untied):
    ratings, predictions = np.array([*((3, 9 + place) for place in range(untied)), (5, 1), *rows], float).T
    orders = [np.pad(order, (untied, 0)) / 100 for order in permutations(range(len(rows) + 1))]
    each = [measure(one_user(ratings), predictions + order, STARS)[0] for order in orders]
    found, _ = measure(one_user(ratings), predictions, STARS, as_prea=False)
    for name in OF_ORDER:
        assert found[name] == pytest.approx(np.mean([one[name] for one in each]))


def test_users_with_no_test_rating_move_nothing():
    ratings, predictions = np.array([5.0, 1, 4, 2]), np.array([3.0, 1, 2, 4])
    alone, among = (measure(one_user(ratings, users), predictions, STARS, as_prea=False)[0] for users in (1, 4))
    assert alone == among == pytest.approx(measure(one_user(ratings), predictions, STARS)[0])
    assert measure(one_user(ratings, 4), predictions, STARS)[0]["ndcg"] == pytest.approx(alone["ndcg"] / 4)


def test_a_metric_that_no_user_has_is_undefined_and_not_perfect(small):
    ratings = small.ratings
    tested = ratings[ratings["rating"] < 4].drop_duplicates("user")
    row = pb.compare(pb.Split(small, ratings.drop(tested.index), tested), "avg").iloc[0]
    assert row[["kendall", "spearman", "avgp"]].isna().all()
    assert "no user has two test ratings" in row["reason"]


def test_const_scores_as_random_does():
    table = pb.compare(pb.load("demo"), ["const", "random"], metrics=[*OF_ORDER, "ndcg@10"], repeats=3)
    const, random = table[[*OF_ORDER, "ndcg@10"]].to_numpy()
    assert const == pytest.approx(random, abs=0.02)
