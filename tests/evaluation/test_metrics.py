"""The eight metrics against SciPy, scikit-learn and cases worked by hand."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import average_precision_score, ndcg_score

from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.errors import InputError
from preabridge.evaluation.metrics import METRICS
from tests.engines.support import measure

STARS = Scale(1, 5)


def one_user(ratings, predictions, scale=STARS, users=1):
    count = len(ratings)
    test = Matrix.of([0] * count, range(count), ratings, (users, count))
    return measure(test, np.array(predictions, float), scale)[0]


@given(st.integers(0, 2**32), st.integers(2, 300))
def test_errors_ndcg_and_avgp_equal_scikit_learns(seed, count):
    random = np.random.default_rng(seed)
    ratings, predictions = np.append(5, random.integers(1, 6, count - 1)), random.normal(3, 2, count)
    found = one_user(ratings, predictions)
    assert found["mae"] == pytest.approx(np.abs(ratings - predictions).mean())
    assert found["rmse"] == pytest.approx(np.sqrt(np.square(ratings - predictions).mean()))
    assert found["ndcg"] == pytest.approx(ndcg_score([2.0**ratings - 1], [predictions]))
    assert found["avgp"] == pytest.approx(average_precision_score(ratings >= 4, predictions))


@given(st.integers(0, 2**32), st.integers(2, 300))
def test_the_distances_are_scipys_correlations_turned_round(seed, count):
    random = np.random.default_rng(seed)
    ratings, predictions = 1 + 4 * random.permutation(count) / count, random.normal(3, 2, count)
    found = one_user(ratings, predictions)
    assert found["kendall"] == pytest.approx((1 - stats.kendalltau(ratings, predictions).statistic) / 2, abs=1e-12)
    assert found["spearman"] == pytest.approx((1 - stats.spearmanr(ratings, predictions).statistic) / 2, abs=1e-12)


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(-3, 3)), min_size=2, max_size=80))
def test_a_tied_pair_counts_half_in_kendall(pairs):
    ratings, predictions = np.array(pairs).T
    agreement = np.sign(ratings[:, None] - ratings) * np.sign(predictions[:, None] - predictions)
    expected = (1 - agreement[np.triu_indices(len(pairs), 1)].mean()) / 2
    assert one_user(ratings, predictions)["kendall"] == pytest.approx(expected, abs=1e-12)


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(-3, 3)), min_size=2, max_size=80))
def test_spearman_has_no_correction_for_ties(pairs):
    ratings, predictions = np.array(pairs).T
    covariance = np.cov(stats.rankdata(ratings), stats.rankdata(predictions), bias=True)[0, 1]
    expected = (1 - covariance / np.var(range(len(pairs)))) / 2
    assert one_user(ratings, predictions)["spearman"] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("rating", "prediction", "loss"), [(5, 4, 0), (1, 3.4, 0), (5, 2, 3), (4, -7, 3), (3, 3.5, 1.5), (1, 9, 10)]
)
def test_asymm_by_hand(rating, prediction, loss):
    assert one_user([rating], [prediction])["asymm"] == loss


def test_hlu_by_hand():
    half_life = 2**-0.25
    expected = (1 + 2 * half_life**2) / (2 + half_life)
    assert one_user([5, 4, 1], [1, 3, 2])["hlu"] == pytest.approx(expected)
    assert math.isnan(one_user([3, 2], [1, 2])["hlu"])


def test_untested_users_count_as_zero_as_in_prea_but_have_no_value_of_their_own():
    assert one_user([5, 1], [5, 1], users=4)["ndcg"] == 0.25
    _, rows = measure(Matrix.of([1, 1], [0, 1], [5, 1], (2, 2)), np.array([5.0, 2.0]), STARS)
    by_user = dict(zip(METRICS, rows, strict=True))
    assert all(math.isnan(values[0]) for values in by_user.values())
    assert (by_user["mae"][1], by_user["ndcg"][1]) == (0.5, 1)


def test_a_negative_scale_is_ranked_as_if_it_began_at_zero():
    ratings, predictions = np.array([0, 20, 7, 13, 2.0]), np.array([14, 3, 8, 19, 1.0])
    assert one_user(ratings - 10, predictions - 10, Scale(-10, 10)) == one_user(ratings, predictions, Scale(0, 20))


def test_ndcg_stays_between_zero_and_one_on_any_scale():
    assert one_user([5000, 1, 4999], [3, 1, 2], Scale(1, 5000))["ndcg"] == 1
    assert one_user([5000, 1], [1, 2], Scale(1, 5000))["ndcg"] == pytest.approx(1 / math.log2(3))
    assert one_user([0, 0], [1, 2], Scale(0, 5))["ndcg"] == 1


@pytest.mark.parametrize("predictions", [[3], [3, math.nan], [3, math.inf]])
def test_predictions_that_cannot_be_scored_are_refused(predictions):
    with pytest.raises(InputError, match="one finite prediction for each"):
        one_user([1, 2], predictions)
