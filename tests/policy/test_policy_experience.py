"""Learning from experienced users only."""

import numpy as np
import pandas as pd
import pytest

from preabridge import policy
from preabridge.errors import InputError
from preabridge.policy.synthetic import synthetic
from tests.policy.tables import advice, table

SITE = synthetic(300)[["age", "gender", "photos"]].assign(days=np.random.default_rng(1).integers(0, 50, 300))
SITE.loc[SITE.days < 30, "photos"] = "public"
VETERANS = SITE[SITE.days >= 30].drop(columns="days")
FOUR = pd.DataFrame(
    {
        "Days Active": [5, 30, 45.5, 100],
        "status": ["new", "Power User", "o'neil", "a=b"],
        "verified": [True, False, True, False],
        "joined": ["2023-12-31", "2024/1/31", "2024-01-31 18:30:00", "2024-02-01T01:00:00+08:00"],
        "seen": pd.to_datetime(["2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01"]),
        "gender": "F",
        "p": list("abcd"),
    }
)


def chosen(users, experienced):
    """The rows that were learnt from, each of which has a policy of its own."""
    return "".join(sorted(policy.fit(users, "p", experienced=experienced, min_branch=1)._model.trees[0].policies))


@pytest.mark.parametrize(
    "experienced",
    [
        "days>=30",
        ["days > 29", "days<50"],
        SITE.days >= 30,
        (SITE.days >= 30)[::-1],
        (SITE.days >= 30).convert_dtypes(),
    ],
)
def test_the_trees_are_those_of_the_experienced_alone(experienced, tmp_path):
    SITE.to_csv(tmp_path / "site.csv", index=False)
    for source in (SITE, tmp_path / "site.csv"):
        policy.fit(source, "photos", experienced=experienced).save(tmp_path / "m.json")
        advisor = policy.load(tmp_path / "m.json")
        assert advisor.show() == policy.fit(VETERANS, "photos").show()
        assert advisor.features == ["age", "gender"]
        assert (advisor.experienced.users, advisor.experienced.out_of) == (len(VETERANS), 300)


def test_evaluate_learns_from_and_scores_the_experienced():
    alone = policy.evaluate(VETERANS, "photos", folds=3)
    assert policy.evaluate(SITE, "photos", folds=3, experienced="days>=30").equals(alone)
    assert policy.evaluate(SITE, "photos", folds=3, experienced=list(SITE.days >= 30), ignore="days").equals(alone)


@pytest.mark.filterwarnings("error")
def test_a_newcomer_may_carry_the_rules_column_or_not():
    advisor = policy.fit(SITE, "photos", experienced="days>=30")
    assert advice(advisor, age=50, gender="F", days=0).equals(advice(advisor, age=50, gender="F"))
    with_days = advisor.suggest(SITE)
    assert with_days.drop(columns="days").equals(advisor.suggest(SITE[["age", "gender"]]))


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ("days_active>=30", "bcd"),
        ("  Days Active  >  30 ", "cd"),
        ("'days active' ≤ '45.5'", "abc"),
        ('"days active>=100"', "d"),
        ("days active == 30.0", "b"),
        ("days active != 30", "acd"),
        ("days active > -1", "abcd"),
        ("status=power  user", "b"),
        ('status == "Power User"', "b"),
        ("status = \u201cnew\u201d", "a"),
        ("status <> new", "bcd"),
        ("status = o'neil", "c"),
        ("status = 'a=b'", "d"),
        ("verified = true", "ac"),
        ("joined <= 2024-01-31", "abc"),
        ("joined = 2024/01/31", "bc"),
        ("joined < 2024-01-31 18:00", "abd"),
        ("seen > 2024-02-01", "cd"),
    ],
)
def test_rules_as_people_type_them(rule, rows):
    assert chosen(FOUR, rule) == rows
    assert chosen(FOUR, policy.fit(FOUR, "p", experienced=rule, min_branch=1).experienced.rules) == rows


@pytest.mark.parametrize(
    ("experienced", "message"),
    [
        ("days active", "Cannot read the rule"),
        ("days active >=", "Cannot read the rule"),
        ("days active => 3", "Cannot read the rule"),
        ("days active > 3 and status = new", "each further rule on its own"),
        ("days activ > 3", "Did you mean 'Days Active'"),
        ("days active > __import__('os').getpid()", "needs a number, or a date"),
        ("days active > 1,000", "plain number"),
        ("days active > ''", "= or != only"),
        ("joined < 01/02/2024", "a date like 2024-01-31"),
        ("joined < 2024", "row 0: .*needs a number, but 'joined' holds '2023-12-31'"),
        ("status < 2024-01-01", "row 0: .*needs a date"),
        ("verified = 1", "No user meets the rule 'verified = 1'. 'verified' holds 'True', 'False'"),
        (["status = new", "days active > 5"], "No user meets all"),
        ([True, False], "2 values, but the table has 4 rows"),
        ([False] * 4, "chooses no user"),
        ([0, 1, 1, 0], "True or False for each row"),
        (FOUR.status, "True or False for each row"),
        (True, "True or False for each row"),
        (pd.Series(True, index=[1, 2, 3, 4]), "index is not the table's"),
    ],
)
def test_a_bad_choice_names_its_cause(experienced, message):
    with pytest.raises(InputError, match=message):
        chosen(FOUR, experienced)


def test_cells_that_are_empty_or_not_numbers():
    users = table("days,gender,p", (1, 1, "F", "a"), (1, 40, "F", "b"), (1, None, "F", "c"), (1, "NA", "F", "d"))
    for rule in ("days >= 30", "days != 1"):
        with pytest.warns(UserWarning, match="Left out 2 rows with no 'days'"):
            assert chosen(users, rule) == "b"
        with pytest.raises(InputError, match=r"row 3: .*holds 'many'"):
            chosen(users.replace("NA", "many"), rule)
    assert (chosen(users, "days = ''"), chosen(users, "days != ''")) == ("c", "abd")


def test_a_misspelt_value_that_leaves_everybody_is_refused():
    with pytest.raises(InputError, match="No cell of 'status' holds 'nwe'"):
        chosen(FOUR, "status != nwe")
    assert chosen(FOUR, "days active != 0") == "abcd"
