import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from preabridge.privacy.mechanisms.tuples import optimal_tuples, random_tuples
from preabridge.privacy.profiles import Profiles, profiles_of
from tests.privacy import plain
from tests.privacy.cases import thesis_example

RATES = st.sampled_from([0, 0.05, 0.3, 0.7, 0.99, 1])


def one_profile(q, p):
    return Profiles(np.array([q], float), np.array(p, float))


def random_profile(random):
    size = random.integers(2, 7)
    q = random.dirichlet(np.ones(size)) * (random.random(size) < 0.75)
    q[0] += 0.05
    return q / q.sum(), random.dirichlet(np.full(size, 3))


def test_profiles_of_the_worked_example():
    (profiles,) = profiles_of(thesis_example(), "population").blocks()
    assert profiles.counts.tolist() == [[0, 1, 2, 1, 2], [0, 1, 1, 0, 0], [0, 0, 1, 1, 0]]
    assert profiles.target.tolist() == [1e-9, 0.2, 0.4, 0.2, 0.2]


def test_risk_against_the_uniform_target_is_missing_entropy():
    assert profiles_of(thesis_example(), "uniform").risk[1] == pytest.approx(np.log2(5) - 1)


def test_the_two_rate_example_of_the_thesis():
    tuples = optimal_tuples(one_profile([0, 1, 1, 0, 1], [1e-9, 0.2, 0.4, 0.2, 0.2]), 0.1, 0.3)
    assert tuples.forgery[0] == pytest.approx([0, 0, 0, 0.1, 0])
    assert tuples.suppression[0] == pytest.approx([0, 0.15, 0, 0, 0.15])


@pytest.mark.parametrize(
    ("rho", "sigma", "r", "s", "risk"),
    [
        (0, 0, [0, 0, 0], [0, 0, 0], 0.26356),
        (0.05, 0.1, [0.05, 0, 0], [0, 0, 0.1], 0.13127),
        (0.1, 0.2, [0.1, 0, 0], [0, 0.0185, 0.1815], 0.05019),
        (0.3, 0.3, [0.2194, 0, 0], [0, 0.0815, 0.2185], 0),
    ],
)
def test_the_three_category_example(rho, sigma, r, s, risk):
    tuples = optimal_tuples(one_profile([0.13, 0.44, 0.43], [0.38, 0.39, 0.23]), rho, sigma)
    assert tuples.forgery[0] == pytest.approx(r, abs=5e-5)
    assert tuples.suppression[0] == pytest.approx(s, abs=5e-5)
    assert tuples.promised_risk[0] == pytest.approx(risk, abs=5e-6)


def solver_risk(q, p, rho, sigma):
    """The risk of SLSQP's answer, once that is pushed exactly within the constraints."""
    size = len(q)

    def risk(x):
        t = np.maximum(q + x[:size] - x[size:], 1e-15)
        return float(t @ np.log2(t / t.sum() / p) / t.sum())

    budgets = {"type": "ineq", "fun": lambda x: np.array([rho - x[:size].sum(), sigma - x[size:].sum()])}
    upper = np.concatenate([np.ones(size), q])
    start = np.concatenate([np.full(size, rho / size), sigma * q]) / 2
    bounds = [(0, most) for most in upper]
    found = minimize(risk, start, method="SLSQP", bounds=bounds, constraints=budgets, tol=1e-12).x.clip(0, upper)
    r, s = found[:size], found[size:]
    return plain.risk(q + r * min(1, rho / (r.sum() + 1e-300)) - s * min(1, sigma / (s.sum() + 1e-300)), p)


def test_a_general_solver_never_beats_the_closed_form():
    random = np.random.default_rng(0)
    ours, theirs, with_zeros = [], [], 0
    for _ in range(120):
        q, p = random_profile(random)
        rho, sigma = random.choice([0, 0.05, 0.2, 0.5, 0.9], 2)
        ours.append(optimal_tuples(one_profile(q, p), rho, sigma).promised_risk[0])
        theirs.append(solver_risk(q, p, rho, sigma))
        with_zeros += not q.all()
    gaps = np.array(theirs) - ours
    assert gaps.min() > -1e-9
    assert np.mean(gaps < 1e-5) > 0.9  # the solver is a real rival
    assert with_zeros > 20
    assert 20 < ours.count(0) < 100


@given(st.integers(0, 10**6), RATES, RATES)
def test_optimal_tuples_keep_within_the_rates_and_keep_their_promise(seed, rho, sigma):
    q, p = random_profile(np.random.default_rng(seed))
    tuples = optimal_tuples(one_profile(q, p), rho, sigma)
    r, s, promised = tuples.forgery[0], tuples.suppression[0], tuples.promised_risk[0]
    assert r.sum() <= rho + 1e-12
    assert s.sum() <= sigma + 1e-12
    assert (s <= q + 1e-12).all()
    assert not (r * s).any()
    if sigma < 1:
        assert promised == pytest.approx(plain.risk(np.maximum(q + r - s, 0), p), abs=1e-9)
    if promised > 0:
        assert (r.sum(), s.sum()) == pytest.approx((rho, sigma))


@pytest.mark.parametrize(("tuples", "rho"), [(optimal_tuples, 0), (optimal_tuples, 0.2), (random_tuples, 0)])
def test_the_promise_at_full_suppression_is_its_limit_from_below(tuples, rho):
    (profiles,) = profiles_of(thesis_example(), "population").blocks()
    assert tuples(profiles, rho, 1).promised_risk == pytest.approx(tuples(profiles, rho, 1 - 1e-7).promised_risk)
