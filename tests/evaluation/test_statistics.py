import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from preabridge.evaluation import statistics


def test_interval_and_p_value_on_students_own_data():
    """The extra hours of sleep in "The probable error of a mean", 1908, where t is 4.062 on 9 degrees of freedom."""
    gaps = np.array([1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4])
    assert statistics.interval(gaps) == pytest.approx((0.7001, 2.4599), abs=5e-5)
    assert statistics.paired_p_value(gaps) == pytest.approx(0.002833, abs=5e-7)


def test_samples_too_small_or_with_no_spread():
    assert np.isnan(statistics.interval(np.array([1.0]))).all()
    assert np.isnan(statistics.interval(np.array([1.0, np.nan, 2.0]))).all()
    assert math.isnan(statistics.paired_p_value(np.array([1.0])))
    assert statistics.paired_p_value(np.zeros(5)) == 1
    assert statistics.paired_p_value(np.ones(5)) == 0


def test_rounding_noise_is_no_difference():
    values = np.linspace(0.5, 1.5, 100)
    assert statistics.paired_p_value(statistics.differences(np.nextafter(values, 2), values)) == 1


def test_holm_on_a_worked_example_leaves_out_what_was_not_tested():
    adjusted = statistics.holm(np.array([[0.01, 0.04, np.nan], [0.03, 0.005, np.nan]]))
    np.testing.assert_allclose(adjusted, [[0.03, 0.06, np.nan], [0.06, 0.02, np.nan]])


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=12), st.sampled_from([0.0101, 0.0503, 0.2003]))
def test_holm_rejects_what_the_step_down_procedure_does(thousandths, level):
    p_values = np.array(thousandths) / 1000
    rejected = set()
    for step, position in enumerate(np.argsort(p_values)):
        if p_values[position] > level / (len(p_values) - step):
            break
        rejected.add(position)
    assert set(np.flatnonzero(statistics.holm(p_values) <= level)) == rejected


def is_plausibly_five_percent(hits):
    return stats.binomtest(int(np.sum(hits)), len(hits), 0.05).pvalue > 0.001


def test_interval_misses_the_true_mean_one_time_in_twenty():
    intervals = [statistics.interval(sample) for sample in np.random.default_rng(0).normal(0, 1, (3000, 5))]
    assert is_plausibly_five_percent([not low < 0 < high for low, high in intervals])


def test_under_the_null_one_table_in_twenty_shows_any_difference():
    errors = np.random.default_rng(0).exponential(1, (1500, 4, 2, 100))  # tables, tests, sides, users
    raw = np.array([[statistics.paired_p_value(own - other) for own, other in table] for table in errors])
    assert is_plausibly_five_percent(raw.ravel() < 0.05)
    assert is_plausibly_five_percent([(statistics.holm(table) < 0.05).any() for table in raw])
    assert not is_plausibly_five_percent((raw < 0.05).any(axis=1))
