import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import preabridge as pb
from preabridge.privacy import blocks
from preabridge.privacy.kernels import shuffles
from preabridge.privacy.perturb import perturb
from preabridge.privacy.profiles import profiles_of
from preabridge.privacy.selectors import SELECTORS
from preabridge.support.seeds import stream
from tests.privacy import plain
from tests.privacy.cases import assert_same, pairs, random_split, setting_of, split_of, thesis_example


@pytest.mark.parametrize(
    ("mechanism", "rate", "first_user", "other_users"),
    [
        ("OSTA", "sigma", [0.0703, 0.0148, 0, 0], [0.8219, 0.7753, 0.7425, 0.7370]),
        ("RFTA", "rho", [0.0703, 0.4759, 0.8442, 1.1649], [0.8219, 1.0133, 1.2636, 1.5027]),
    ],
)
def test_promised_risks_of_the_worked_example(mechanism, rate, first_user, other_users):
    split = thesis_example()
    risks = [
        perturb(split, mechanism, **{rate: value}, seed=0).by_user["promised_risk"] for value in (0, 0.1, 0.2, 0.3)
    ]
    np.testing.assert_allclose(np.transpose(risks), [first_user, other_users, other_users], atol=5e-5)


def test_random_suppression_of_the_worked_example():
    result = perturb(thesis_example(), "RSTA", sigma=0.8, seed=0)
    assert result.suppressed.groupby("user")["item"].agg(list).tolist() == [[1, 3], [2, 5], [2, 4]]
    assert result.by_user["rounding_error_suppression"] == pytest.approx([0.08, 0.016, 0.016])
    assert result.by_user["shortfall_error_suppression"].tolist() == [0, 0, 0]
    assert result.summary["risk_reduction"] == 0


def orders(split, user, selector, rank_on, seed):
    """The user's own items and candidates. A shuffled order is the product's; any other is worked out anew."""
    train = split.train_matrix
    if selector in ("random", "plausible", "discreet"):
        positions = SELECTORS[selector].suppression_order(split, rank_on, stream(seed, "suppression"))
        own = train.items[positions[train.users == user]].tolist()
        everybody = np.ones(train.shape[0], bool)
        (block,) = SELECTORS["random"].forgery_orders(split, rank_on, stream(seed, "forgery"), everybody)
        drawn = block.orders if selector == "random" else np.argsort(-plain.natural_keys(split, seed))
        everything = drawn[user].tolist()
    else:
        everything = plain.ranking(split, selector, rank_on)
        own = [item for item in everything if item in plain.rated(train, user)]
    assert sorted(own) == plain.rated(train, user)
    assert sorted(everything) == list(range(train.shape[1]))
    return own, [item for item in everything if item in plain.candidates(split, user)]


@pytest.mark.parametrize("selector", SELECTORS)
@given(
    seed=st.integers(0, 10**6),
    mechanism=st.sampled_from(["RSTA", "RFTA", "OSTA", "OFTA", "OFSTA"]),
    rate=st.sampled_from([0.2, 0.5, 1]),
    rank_on=st.sampled_from(["all", "train"]),
)
def test_selection_is_that_of_the_plain_loop(selector, seed, mechanism, rate, rank_on):
    split, setting = random_split(seed), setting_of(mechanism)
    rho, sigma = rate * setting.uses("rho"), rate * setting.uses("sigma")
    selectors = dict.fromkeys(filter(setting.uses, ("suppress_by", "forge_by")), selector)
    result = perturb(split, mechanism, rho=rho, sigma=sigma, rank_on=rank_on, seed=seed, **selectors)

    flags, (profiles,) = split.data.categories.flags, profiles_of(split, "population").blocks()
    categories_of = [np.flatnonzero(row).tolist() for row in flags]
    tuples = setting.mechanism.tuples(profiles, rho, sigma)
    expected = {"suppression": set(), "forgery": set()}
    for user in np.flatnonzero(profiles.totals):
        for side, order in zip(expected, orders(split, user, selector, rank_on, seed), strict=True):
            wanted = getattr(tuples, side)[user] * profiles.totals[user]
            quota = np.floor(wanted + 0.5 + 1e-9)
            taken, left = plain.fill(categories_of, order, quota)
            expected[side] |= {(user, item) for item in taken}
            assert result.by_user[f"rounding_error_{side}"][user] == pytest.approx(np.mean((quota - wanted) ** 2))
            assert result.by_user[f"shortfall_error_{side}"][user] == pytest.approx(np.mean(np.square(left)))
        counts = flags[plain.rated(result.split.train_matrix, user)].sum(axis=0)
        realised = plain.risk(counts, plain.population(split))
        assert result.by_user["realised_risk"][user] == pytest.approx(realised, abs=1e-9, nan_ok=True)
    assert pairs(result.suppressed_matrix) == expected["suppression"]
    assert pairs(result.forged_matrix) == expected["forgery"]
    assert pairs(result.split.train_matrix) == pairs(split.train_matrix) - expected["suppression"] | expected["forgery"]


def test_equal_sums_of_tenths_tie():
    # 0.1 + 0.2 is more than 0.3 in floats.
    split = split_of(["1"] * 3, [{3: 0.1}, {1: 0.3, 2: 0.1}, {2: 0.2}], [{}, {}, {}])
    assert perturb(split, "RFTA", rho=1, forge_by="most-popular", seed=0).forged.query("user == 1")[
        "item"
    ].tolist() == [1]


def test_every_shuffle_is_equally_likely():
    drawn = shuffles(np.random.default_rng(0).integers(2**64, size=24_000, dtype=np.uint64), 4, np.ones(24_000, bool))
    permutations, counts = np.unique(drawn, axis=0, return_counts=True)
    assert (np.sort(permutations) == np.arange(4)).all()
    assert len(counts) == 24
    assert chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("selector", ["random", "discreet"])
@pytest.mark.parametrize("mechanism", ["optimal-both", "direct-both"])
def test_the_size_of_blocks_changes_nothing(small, monkeypatch, mechanism, selector):
    whole = perturb(small.split(), mechanism, rho=0.4, sigma=0.2, forge_by=selector, seed=0)
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 2 * len(small.item_ids))  # which cuts the profiles in three
    assert_same(whole, perturb(small.split(), mechanism, rho=0.4, sigma=0.2, forge_by=selector, seed=0))


@pytest.mark.parametrize(
    ("limit", "message"),
    [("profiles.MOST_SHARES", "users x categories"), ("mechanisms.selecting.MOST_CANDIDATES", "users x items")],
)
def test_data_past_a_limit_is_refused_before_any_work(small, monkeypatch, limit, message):
    monkeypatch.setattr(f"preabridge.privacy.{limit}", 100)
    with pytest.raises(pb.InputError, match=f"is 100 {message}"):
        perturb(small, "OFTA", rho=0.1, seed=0)
    with pytest.raises(pb.InputError, match=f"is 100 {message}"):
        pb.Study(small, "OFTA")
