import itertools
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preabridge import policy
from preabridge.errors import InputError
from preabridge.policy.coding import CodedColumn
from preabridge.policy.synthetic import synthetic
from preabridge.policy.validation import stratified_folds
from tests.policy.tables import advice, rules, table

ID3 = {"criterion": "gain", "prune": False, "min_branch": 1}
ROWS = st.lists(
    st.tuples(st.sampled_from("abc"), st.integers(0, 5), st.sampled_from("xy"), st.sampled_from("pqr")),
    min_size=2,
    max_size=40,
)


def entropy(labels):
    return -sum(count / len(labels) * math.log2(count / len(labels)) for count in Counter(labels).values())


def plain_id3(rows, depth=0):
    """The textbook recursion, printing conditions as `show` does."""
    options = []
    for position, name in enumerate(["first", "number", "last"]):
        values = sorted({row[position] for row in rows})
        if name != "number":
            options.append({f"{name} = {v}": [row for row in rows if row[position] == v] for v in values})
            continue
        for cut in values[:-1]:
            lower, upper = [row for row in rows if row[1] <= cut], [row for row in rows if row[1] > cut]
            options.append({f"number <= {cut}": lower, f"number > {cut}": upper})

    def left(parts):
        return round(sum(len(part) * entropy([row[3] for row in part]) for part in parts), 7)

    best = min(options, key=lambda option: left(option.values()))
    if left(best.values()) < left([rows]):
        for condition, part in best.items():
            yield "|   " * depth + condition
            yield from plain_id3(part, depth + 1)


@given(ROWS)
def test_unpruned_plain_gain_is_the_textbook_recursion(rows):
    advisor = policy.fit(pd.DataFrame(rows, columns=["first", "number", "last", "p"]), "p", keep="number", **ID3)
    assert [line.split(":")[0] for line in rules(advisor)] == list(plain_id3(rows))


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_rule_is_recovered_from_wrong_labels_and_missing_values(seed):
    users = synthetic(3000, wrong=0.1, missing=0.1, seed=seed)
    advisor = policy.fit(users, "photos", ignore="birthday,phone")
    grid = pd.DataFrame(
        itertools.product(
            range(16, 71), "FM", ["primary", "tertiary"], ["yes", "no"], ["north", "east", "south", "west"]
        ),
        columns=advisor.features,
    )
    young = np.where(grid.gender == "F", "friends", "public")
    planted = np.where(grid.age <= 30, young, np.where(grid.married == "yes", "only me", "friends"))
    assert (advisor.suggest(grid).policy == planted).mean() >= 0.99
    assert len(rules(advisor)) <= 20


def test_the_users_behind_a_rule_are_those_who_meet_it(demo):
    users = synthetic().query("married == 'no' and age <= 30 and gender == 'F'").photos.dropna()
    given = advice(demo, age=27, gender="F", married="no")
    assert given.rule == "married = no and age <= 30 and gender = F"
    assert (given.policy, given.users, given.note) == ("friends", len(users), "")
    assert given.share == pytest.approx((users == "friends").mean())


@pytest.mark.parametrize(("sharing", "criterion"), [(1, "gain"), (1, "gain-ratio"), (2, "gain-ratio")])
def test_text_ids_do_not_take_over(sharing, criterion):
    users = synthetic().assign(handle=[f"u{number // sharing}" for number in range(2000)])
    lines = rules(policy.fit(users, "phone", ignore="photos,birthday", criterion=criterion))
    assert lines[0].startswith(("gender", "married"))
    assert not any("handle" in line for line in lines)


def test_numbered_ids_do_not_take_over_a_table_sorted_by_policy():
    users = synthetic().sort_values("phone").assign(userId=range(2000)).drop(columns=["photos", "birthday"])
    with pytest.warns(UserWarning, match="Left out 'userId'"):
        assert "userId" not in policy.fit(users, "phone").features
    with pytest.raises(InputError, match="'serial' numbers the rows"):
        policy.fit(users.rename(columns={"userId": "serial"}), "phone")


def test_pruning_removes_what_only_fits_noise():
    pruned, whole = (policy.fit("demo", "phone", prune=prune) for prune in (True, False))
    assert len(rules(pruned)) == 4 < len(rules(whole))


def test_growth_stops_when_nearly_pure_too_small_or_too_deep():
    users = table("kind,p", (95, "a", "x"), (5, "b", "y"))
    assert len(rules(policy.fit(users, "p"))) == 2
    assert rules(policy.fit(users, "p", purity=0.95)) == []
    assert rules(policy.fit(users, "p", min_branch=6)) == []
    assert len(rules(policy.fit("demo", "photos", max_depth=1))) == 2


def test_withholding_a_feature_gets_a_branch_where_it_tells():
    users = table("town,p", (30, "Vic", "public"), (30, None, "only me"))
    advisor = policy.fit(users, "p")
    assert advice(advisor, town="?").tolist()[1:5] == ["only me", 1, 30, "town is missing"]
    assert "also withheld" in advice(advisor).note
    assert advice(advisor, town="Reus").policy == "public"
    assert advice(policy.fit(users.replace("Vic", "1"), "p")).policy == "only me"


def test_a_user_without_a_policy_is_left_out_of_that_tree_only():
    users = table("kind,p,q", (10, "a", "x", "x"), (4, "a", None, "x"), (3, "a", "?", "x"))
    assert policy.fit(users, "p,q").suggest({"kind": "a"}).users.tolist() == [10, 17]


def test_a_tie_goes_to_the_more_private():
    users = table("kind,p", (4, "a", "public"), (4, "a", "friends"), (9, "b", "public"))
    private = advice(policy.fit(users, "p", order="Only me, FRIENDS, public", **ID3), kind="a")
    assert (private.policy, private.note) == ("friends", "tied with public: the more private wins")
    assert advice(policy.fit(users, "p", **ID3), kind="a").policy == "public"


def test_a_tree_deeper_than_the_recursion_limit(tmp_path):
    users = pd.DataFrame({"x": np.arange(1100) * 2, "p": ["a", "b"] * 550})
    with pytest.warns(UserWarning, match="stopped at a depth of 100"):
        policy.fit(users, "p", keep="x", **ID3)
    policy.fit(users, "p", keep="x", max_depth=5000, **ID3).save(tmp_path / "deep.json")
    advisor = policy.load(tmp_path / "deep.json")
    assert max(line.count("|") for line in rules(advisor)) > 1000
    assert advice(advisor, x=2100).tolist()[1:5] == ["a", 1, 1, "2098 < x <= 2100"]
    assert advice(advisor).share == pytest.approx(0.5)
    advisor.draw(tmp_path / "deep.svg")
    assert "rules below" in (tmp_path / "deep.svg").read_text()


@pytest.mark.filterwarnings("ignore:.*some folds hold none")
@given(st.lists(st.integers(-1, 3), max_size=60), st.integers(2, 4), st.integers(0, 9))
def test_folds_are_even_within_each_policy(codes, folds, seed):
    codes = np.array([0, 1, 2, 3, *codes])
    fold = stratified_folds(CodedColumn("p", False, list("abcd"), codes), folds, seed)
    assert np.array_equal(fold == -1, codes == -1)
    for members in [codes >= 0, *(codes == code for code in range(4))]:
        assert np.ptp(np.bincount(fold[members], minlength=folds)) <= 1


def test_cross_validation_scores_only_unseen_users():
    random = np.random.default_rng(0)
    users = pd.DataFrame({"x": random.random(300), "p": random.permutation(["a", "b"] * 150)})
    assert 0.38 < policy.evaluate(users, "p", folds=3, **ID3).accuracy[0] < 0.62


def test_leave_one_out_by_hand_with_a_rare_policy():
    users = table("kind,p", (6, "a", "x"), (3, "b", "y"), (1, "b", "z"), (2, "b", None))
    with pytest.warns(UserWarning, match="fewer than 10 users chose 'x', 'y', 'z'"):
        assert policy.evaluate(users, "p", min_branch=2).iloc[0].tolist() == ["p", 0.9, 0.6, 10, 10]
    with pytest.raises(InputError, match="10 users with a policy, too few for 11 folds"):
        policy.evaluate(users, "p", folds=11)


def test_the_seed_alone_decides_the_folds():
    users = synthetic(150, wrong=0.3).drop(columns="birthday")
    first, again, other = (policy.evaluate(users, "photos,phone", folds=3, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
