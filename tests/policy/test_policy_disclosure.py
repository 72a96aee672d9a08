"""What a model gives away about the users it was learnt from, and policies that differ only by a typo."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preabridge import policy
from preabridge.errors import InputError
from preabridge.policy.disclosure import threshold_between
from tests.policy.tables import advice, table

ALGORITHMS = [{}, {"prune": False}, {"criterion": "gain"}, {"criterion": "gain", "prune": False}]


def people(seed, size=300):
    """Synthetic, with rare towns, a few empty cells and an income that no two share."""
    random = np.random.default_rng(seed)
    users = pd.DataFrame(
        {
            "age": random.integers(16, 90, size),
            "income": random.lognormal(10, 1, size).round(2),
            "town": [f"town {number}" for number in random.zipf(1.7, size)],
        }
    )
    leaning = (users.age > 40) * 1 + (users.income > 30_000) + (users.town == "town 1")
    chosen = np.array(["only me", "friends", "public"])[(leaning + (random.random(size) < 0.2)) % 3]
    return users.mask(random.random(users.shape) < 0.02).assign(p=chosen)


def stored(users, tmp_path, **settings):
    policy.fit(users, "p", **settings).save(tmp_path / "m.json")
    return json.loads((tmp_path / "m.json").read_text())


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_nothing_in_a_model_describes_fewer_than_five_users(algorithm, seed, tmp_path):
    users = people(seed)
    model = stored(users, tmp_path, **algorithm)
    nodes, names = model["trees"][0]["nodes"], [feature["name"] for feature in model["features"]]
    assert sum(node.get("threshold") is not None for node in nodes) > 1
    meeting = {0: users}
    for position, node in enumerate(nodes):
        here = meeting[position]
        assert sum(node["counts"]) >= 5
        if "branches" not in node:
            assert node["counts"] == [(here.p == name).sum() for name in model["trees"][0]["policies"]]
            continue
        cells, threshold = here[names[node["feature"]]], node["threshold"]
        for branch, child in node["branches"]:
            if threshold is None or branch is None:
                meeting[child] = here[cells.isna() if branch is None else cells == branch]
            else:
                meeting[child] = here[cells <= threshold if branch == "<=" else cells > threshold]
        by_subtraction = sum(node["counts"]) - sum(sum(nodes[child]["counts"]) for _, child in node["branches"])
        assert by_subtraction == 0 or by_subtraction >= 5
        assert not 0 < (users[cells.name] == threshold).sum() < 5
    assert users.town.value_counts()[model["features"][2]["seen"]["values"]].min() >= 5


@pytest.mark.parametrize("seed", range(3))
def test_the_four_users_at_each_end_could_have_any_values(seed, tmp_path):
    users = people(seed)
    moved = users.copy()
    moved.loc[users.income.nlargest(4).index, "income"] *= 1000
    moved.loc[users.income.nsmallest(4).index, "income"] /= 1000
    assert stored(moved, tmp_path) == stored(users, tmp_path)
    span = stored(users, tmp_path)["features"][1]["seen"]
    assert (users.income < span["least"]).sum() < 5 > (users.income > span["greatest"]).sum()


def test_a_small_table_gives_no_range(tmp_path):
    assert stored(people(0, size=30), tmp_path)["features"][1]["seen"] is None


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(allow_nan=False, allow_infinity=False))
def test_a_threshold_parts_its_two_values(one, other):
    low, high = sorted([one, other])
    assert low == high or low <= threshold_between(low, high, {low}) < high


@pytest.mark.parametrize(
    ("low", "high", "rare", "threshold"),
    [
        (30, 31, [], 30),
        (30, 31, [30], 30.5),
        (48_213, 51_870, [48_213], 50_000),
        (25, 48, [25, 40], 30),
        (-3, 2, [-3], 0),
    ],
)
def test_a_threshold_is_a_shared_value_or_a_round_number(low, high, rare, threshold):
    assert threshold_between(low, high, rare) == threshold


def test_an_attribute_with_four_users_gets_no_tree():
    users = table("kind,p,q", (4, "a", "x", "x"), (6, "a", "x", None))
    with pytest.raises(InputError, match=r"Fewer than 5 users have a policy for 'q'.* --min-branch"):
        policy.fit(users, "p,q")
    assert policy.fit(users, "p,q", min_branch=4).attributes == ["p", "q"]
    long = users.reset_index(names="user").melt(["user", "kind"])
    with pytest.warns(UserWarning, match="'q', which is therefore left out"):
        assert policy.fit(long, long="user,variable,value").attributes == ["p"]


@pytest.mark.parametrize("order", [None, "only me,public"])
@pytest.mark.parametrize(
    "spelt", ["only me.", "Only me!", "only-me", "ONLY_ME", "onlyme", "'only me'", "only\u200b me ;"]
)
def test_another_spelling_votes_for_the_same_policy(spelt, order):
    users = table("kind,p", (6, "a", "only me"), (4, "a", spelt), (8, "a", "public"))
    with pytest.warns(UserWarning, match="as 'only me'"):
        assert advice(policy.fit(users, "p", order=order)).tolist()[1:3] == ["only me", pytest.approx(10 / 18)]


@pytest.mark.parametrize(
    ("typo", "times"),
    [("freinds", 1), ("friend", 20), ("freind", 2), ("friends+", 9), ("frends", 5), ("<span>friends</span>", 1)],
)
def test_a_typo_is_refused_until_an_order_names_it(typo, times):
    users = table("kind,p", (20, "a", "friends"), (times, "a", typo))
    with pytest.raises(InputError, match=r"looks like a typo .* --order"):
        policy.fit(users, "p")
    with pytest.raises(InputError, match="omits"):
        policy.fit(users, "p", order="friends")
    assert f"of {20 + times} users" in policy.fit(users, "p", order=["friends", typo]).show()


@pytest.mark.parametrize(
    "policies",
    [
        ["friends", "friends of friends", "close friends", "public", "private", "only me", "everyone", "no one"],
        ["level 1", "level 2", "group a", "group b"],
        ["1", "-1", "1.5", "15", "A+", "A-", "<=50K", ">50K"],
    ],
)
def test_policies_that_really_differ_stay_apart(policies, tmp_path):
    users = table("kind,p", (30, "a", policies[0]), *((2, "a", other) for other in policies[1:]))
    assert sorted(stored(users, tmp_path)["trees"][0]["policies"]) == sorted(policies)
