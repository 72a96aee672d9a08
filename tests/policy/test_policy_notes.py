"""Caution, values that the model never saw, and ids."""

import statistics

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from preabridge import policy
from preabridge.errors import InputError
from tests.policy.tables import advice, table

ORDER = ["only me", "friends", "network", "public"]


@settings(max_examples=40)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=8))
def test_cautious_is_the_more_private_of_the_mode_and_the_low_median(ranks):
    advisor = policy.fit(table("kind,p", *((1, "a", ORDER[rank]) for rank in ranks)), "p", order=ORDER, min_branch=1)
    mode, median = min(statistics.multimode(ranks)), statistics.median_low(ranks)
    suggested = advisor.suggest({"kind": "a"}).iloc[0]
    assert advisor.suggest({"kind": "a"}, cautious=True).iloc[0].equals(suggested)
    assert advisor.suggest({"kind": "a"}, cautious=False).policy[0] == ORDER[mode]
    assert suggested.policy == ORDER[min(mode, median)]
    assert suggested.share == pytest.approx(ranks.count(min(mode, median)) / len(ranks))
    assert ("cautious" in suggested.note) == (median < mode)


def test_cautious_follows_a_blend_and_takes_the_more_private_of_two_middle_users():
    users = table("kind,p", (20, "a", "only me"), (30, "b", "friends"), (50, "c", "public"))
    rows = policy.fit(users, "p", order=ORDER).suggest(pd.DataFrame({"kind": [None, "c"]}), cautious=True)
    assert rows.policy.tolist() == ["friends", "public"]
    assert rows.note[0].endswith("the median is friends, as 50% chose that or a more private policy")


def test_cautious_needs_an_order():
    users = table("kind,p", (3, "a", "only me"), (3, "a", "friends"), (4, "a", "public"))
    assert advice(policy.fit(users, "p")).policy == "public"
    with pytest.raises(InputError, match="this model has no order"):
        policy.fit(users, "p").suggest({}, cautious=True)


def test_how_often_a_suggestion_is_too_open_by_hand():
    users = table("kind,p", (20, "a", "only me"), (35, "a", "friends"), (45, "a", "public"))
    cautious, plain = [0.35, 0.2], [0.45, 0.55]
    for asked, scored in (None, cautious), (True, cautious), (False, plain):
        scores = policy.evaluate(users, "p", order=ORDER, folds=5, cautious=asked).iloc[0]
        assert scores[["accuracy", "too_open"]].tolist() == scored
        assert scores[["cautious_accuracy", "cautious_too_open"]].tolist() == cautious
        assert scores[["plain_accuracy", "plain_too_open"]].tolist() == plain


def test_a_value_outside_all_that_was_seen_gets_a_note_and_the_same_policy(demo):
    user = {"age": 16, "gender": "F", "education": "primary", "married": "no", "region": "NORTH"}
    usual, odd = demo.suggest(user), demo.suggest(user | {"age": -5, "region": "Mars"})
    assert set(usual.note) == set(demo.suggest(user | {"age": 70}).note) == {""}
    assert set(odd.note) == {
        "age -5 is outside nearly all that the model saw, 10 to 70; region 'mars' is outside all that the model saw"
    }
    assert odd.drop(columns="note").equals(usual.drop(columns="note"))


def test_rare_values_stay_out_of_the_model(tmp_path):
    users = table("town,p", (9, "Vic", "x"), (1, "Reus", "x")).assign(email=[f"{n}@example.org" for n in range(10)])
    policy.fit(users, "p").save(tmp_path / "m.json")
    assert [word for word in ("Vic", "Reus", "@") if word in (tmp_path / "m.json").read_text()] == ["Vic"]
    assert advice(policy.load(tmp_path / "m.json"), town="Reus", email="new").note == "town 'reus' is unseen or rare"


def halves(name, values):
    """A shuffled table in which the lower half of `values` chose one policy."""
    users = pd.DataFrame({name: np.sort(values), "p": np.repeat(["x", "y"], len(values) // 2)})
    return users.sample(frac=1, random_state=0)


GAPS = np.random.default_rng(0).integers(1, 500, 300)


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("member", np.arange(6) + 1),
        ("member", np.arange(40) * 10 + 500),
        ("member", (GAPS[:60] % 4 + 1).cumsum()),
        ("member", GAPS.cumsum()),
        ("member", GAPS[:20].cumsum() + 700_000),
        ("member", GAPS[:20].cumsum() + 2**62),
        ("member", GAPS[:30].cumsum()),
        ("member", GAPS[:30].cumsum() - 5000),
        ("income", np.arange(300)),
        ("account_id", np.arange(300) // 3),
        ("handle", [f"u{number}" for number in range(10)]),
        ("handle", [f"u{number // 2}" for number in range(100)]),
    ],
)
def test_an_id_that_a_tree_tests_is_refused_until_it_is_kept(name, ids):
    id3 = {"criterion": "gain", "prune": False, "min_branch": 1}
    with pytest.raises(InputError, match=f"'{name}' .* a tree tests it.* --ignore .* --keep"):
        policy.fit(halves(name, ids), "p", **id3)
    assert name in policy.fit(halves(name, ids), "p", keep=name, **id3).show()


def test_a_policy_column_that_was_not_named_does_not_flatter_the_accuracy():
    users = table("gender,photos,phone", (20, "F", "public", "public"), (20, "F", "only me", "only me"))
    with pytest.raises(InputError, match=r"'phone' holds policies.* --ignore 'phone'"):
        policy.evaluate(users, "photos")
    assert policy.evaluate(users, "photos", ignore="phone").accuracy[0] == 0.5
    assert policy.evaluate(users, "photos", keep="phone").accuracy[0] == 1
    assert policy.evaluate(users.replace({"public": "yes", "only me": "no"}), "photos").accuracy[0] == 1


def test_an_id_is_judged_among_the_novices_too_and_by_evaluate():
    users = halves("member", np.arange(1000)).assign(days=np.arange(1000))
    with pytest.raises(InputError, match="'member' gives the users each a number"):
        policy.evaluate(users, "p", experienced="days<40", folds=2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [6, 12, 30, 60])
def test_real_features_in_small_tables_raise_no_alarm(size):
    random = np.random.default_rng(size)
    for users in (
        halves("age", np.arange(size) + 18).sort_index(),
        halves("annual_income", np.arange(size) * 1000 + 20_000).sort_index(),
        halves("edad", random.integers(16, 80, size // 2).repeat(2)),
        halves("Salary", random.integers(20_000, 120_000, size)),
        halves("hours", random.random(size)),
    ):
        assert f"{users.columns[0]} <=" in policy.fit(users, "p", min_branch=2).show()
