from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from preabridge.privacy.mechanisms.direct import budgets
from preabridge.privacy.mechanisms.interface import ERRORS
from preabridge.privacy.perturb import perturb
from preabridge.privacy.profiles import TARGETS
from preabridge.privacy.selectors import SELECTORS
from tests.privacy import plain
from tests.privacy.cases import random_split, split_of

RATES = st.sampled_from([0, 0.3, 0.5, 1])


@given(
    st.integers(0, 10**6), RATES, RATES, st.sampled_from(["most-voted", "least-popular"]), st.sampled_from([*TARGETS])
)
def test_the_search_is_that_of_the_plain_loop(seed, rho, sigma, selector, target):
    split = random_split(seed, users=4)
    result = perturb(
        split, "direct-both", rho=rho, sigma=sigma, suppress_by=selector, forge_by=selector, target=target, seed=0
    )
    flags, order = split.data.categories.flags, plain.ranking(split, selector, "train")
    shares = plain.population(split) if target == "population" else np.full(4, 0.25)
    for user in range(4):
        own = [item for item in order if item in plain.rated(split.train_matrix, user)]
        unrated = [item for item in order if item in plain.candidates(split, user)]
        forged, suppressed = plain.greedy(flags, shares, own, unrated, int(rho * len(own)), int(sigma * len(own)))
        assert plain.rated(result.forged_matrix, user) == sorted(forged)
        assert plain.rated(result.suppressed_matrix, user) == sorted(suppressed)


@pytest.mark.parametrize(("selector", "weight"), [("plausible", 1e-7), ("discreet", 0.3)])
def test_a_natural_search_is_that_of_the_loop_that_scores_every_item(small, selector, weight):
    split = small.split()
    result = perturb(split, "direct-forgery", rho=0.15, forge_by=selector, seed=4)
    flags, target, keys = small.categories.flags, plain.population(split), plain.natural_keys(split, 4)
    for user in range(60):
        own, unrated = plain.rated(split.train_matrix, user), plain.candidates(split, user)
        counts, forged = flags[own].sum(axis=0), []
        merits = weight * keys[user] * entropy(counts, target) / len(own)
        for _ in range(len(own) * 15 // 100):
            gains = entropy(counts, target) - entropy(counts + flags, target, axis=1)
            if helpful := [item for item in unrated if item not in forged and gains[item] > 1e-12]:
                forged.append(max(helpful, key=(gains + merits).__getitem__))
                counts = counts + flags[forged[-1]]
        assert plain.rated(result.forged_matrix, user) == sorted(forged)


@given(st.integers(0, 10**6), RATES, RATES, st.sampled_from([*SELECTORS]), st.sampled_from([*TARGETS]))
def test_no_risk_rises_and_no_rate_is_exceeded(seed, rho, sigma, selector, target):
    split = random_split(seed, items=30)
    result = perturb(
        split, "direct-both", rho=rho, sigma=sigma, suppress_by=selector, forge_by=selector, target=target, seed=0
    )
    users, ratings = result.users, split.train_matrix.user_counts
    assert (users["forged"] <= rho * ratings).all()
    assert (users["suppressed"] <= sigma * ratings).all()
    changed = users[users["forged"] + users["suppressed"] > 0]
    assert (changed["realised_risk"] < changed["risk_before"]).all()
    assert result.summary["users_emptied"] == 0


def test_the_search_stops_when_nothing_helps():
    split = split_of(["10"] * 4 + ["01"] * 4, [{1: 5, 2: 5, 5: 5}, {3: 5, 7: 5, 8: 5}], [{}, {}])
    result = perturb(split, "direct-forgery", rho=1, seed=0)
    assert result.by_user["forged"].tolist() == [1, 1]
    assert result.summary["realised_risk_reduction"] == 1


def test_the_promise_is_the_risk_of_the_ratings_that_are_left(small):
    split = small.split()
    result = perturb(split, "direct-suppression", sigma=0.3, seed=0)
    flags, target = small.categories.flags, plain.population(split)

    def risks(ratings):
        return np.array([entropy(flags[plain.rated(ratings, user)].sum(axis=0), target, base=2) for user in range(60)])

    before, after = risks(split.train_matrix), risks(result.split.train_matrix)
    assert result.users["promised_risk"].tolist() == pytest.approx(after.tolist())
    assert result.summary["risk_reduction"] == pytest.approx(np.mean(1 - after / before))
    assert after.mean() < before.mean()
    assert result.users[list(ERRORS)].isna().all(axis=None)  # there are no quotas to round or to miss


def test_budgets_round_down_but_not_for_noise():
    assert budgets(0.29, np.array([100, 10, 3])).tolist() == [29, 2, 0]


def gaps_to_exhaustive_search(rho, sigma):
    """For 200 users, the share of their risk that the best choice removes and the greedy one does not."""
    gaps = []
    for seed in range(20):
        split = random_split(seed, users=10, items=20, categories=5, train_share=0.45)
        users = perturb(split, "direct-both", rho=rho, sigma=sigma, seed=0).users
        for user in users.index[users["risk_before"] > 0]:
            own, unrated = plain.rated(split.train_matrix, user), plain.candidates(split, user)
            most = int(rho * len(own) + 1e-9), int(sigma * len(own) + 1e-9)
            best = plain.exhaustive(split.data.categories.flags, plain.population(split), own, unrated, *most)
            gaps.append((users["realised_risk"][user] - best) / users["risk_before"][user])
    return np.array(gaps)


@pytest.mark.parametrize(("rho", "sigma"), [(0.3, 0), (0, 0.3), (0.3, 0.3)])
def test_the_gap_to_exhaustive_search_is_as_the_docs_state(rho, sigma):
    gaps = gaps_to_exhaustive_search(rho, sigma)
    assert gaps.min() > -1e-6
    row = f"| {rho} | {sigma} | {np.mean(gaps < 1e-6):.1%} | {100 * gaps.mean():.1f} | {100 * gaps.max():.1f} |"
    assert row in (Path(__file__).parents[3] / "docs" / "privacy.md").read_text(encoding="utf-8")
