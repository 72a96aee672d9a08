"""What every metric of the table must do."""

import numpy as np
import pytest

from preabridge.evaluation.metrics import METRICS
from tests.engines.support import measure

each_metric = pytest.mark.parametrize(("place", "name"), list(enumerate(METRICS)))


@pytest.fixture(scope="module")
def test(small):
    ratings = small.split(seed=1).test_matrix
    return ratings.where(ratings.users != 3)


@pytest.fixture(scope="module")
def noise(test):
    return np.random.default_rng(0).normal(0, 1, len(test))


@each_metric
def test_it_prefers_good_predictions_in_the_direction_that_it_declares(small, test, noise, place, name):
    sign = 1 if METRICS[name].column.higher_is_better else -1
    (good, good_by_user), (bad, bad_by_user) = (
        measure(test, test.values + size * noise, small.scale) for size in (0.1, 3)
    )
    assert sign * good[name] > sign * bad[name]
    assert sign * np.nanmean(good_by_user[place]) > sign * np.nanmean(bad_by_user[place])


@each_metric
def test_a_users_value_is_their_own_and_an_untested_user_has_none(small, test, noise, place, name):
    before = measure(test, test.values + noise, small.scale)[1][place]
    after = measure(test, test.values + np.where(test.users < 30, -noise, noise), small.scale)[1][place]
    assert before.shape == (60,)
    assert np.isnan(before[3])
    np.testing.assert_array_equal(before[30:], after[30:])
    assert not np.array_equal(before[:30], after[:30], equal_nan=True)


def test_headings_and_getters_are_distinct():
    for names in (
        [one.column.heading for one in METRICS.values()],
        [one.getter for one in METRICS.values() if one.getter],
    ):
        assert len(set(names)) == len(names)
