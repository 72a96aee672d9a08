"""Tables with a row for each user and attribute."""

import pandas as pd
import pytest

from preabridge import policy
from preabridge.errors import InputError
from preabridge.policy.synthetic import ATTRIBUTES, ORDER, synthetic
from tests.policy.tables import advice

pytestmark = pytest.mark.filterwarnings("error")
LONG = "user,attribute,policy"
WIDE = synthetic(200).assign(days=[number % 50 for number in range(200)])
PEOPLE = WIDE.drop(columns=list(ATTRIBUTES)).rename_axis("user")
JOINED = WIDE.reset_index(names="user").melt(["user", *PEOPLE], var_name="attribute", value_name="policy")
SETTINGS = JOINED[LONG.split(",")]


def saved(tmp_path, text, name="long.csv"):
    (tmp_path / name).write_text(text.replace(" ", "\n") + "\n")
    return tmp_path / name


@pytest.mark.parametrize("experienced", [None, "days>=10"])
@pytest.mark.parametrize(
    ("settings", "people"),
    [(JOINED, None), (SETTINGS, PEOPLE), (SETTINGS, PEOPLE.rename_axis("id").reset_index()[::-1])],
    ids=["one table", "indexed by user", "with an id"],
)
def test_trees_and_folds_are_those_of_the_wide_table(settings, people, experienced):
    common = {"order": ORDER, "experienced": experienced}
    long = {"long": LONG, "demographics": people} | common
    wide = policy.fit(WIDE, ATTRIBUTES, **common)
    without_blanks = policy.fit(settings.dropna(subset="policy").sample(frac=1, random_state=0), ATTRIBUTES, **long)
    assert (without_blanks.show(), without_blanks.features) == (wide.show(), wide.features)
    assert policy.fit(settings, **long).experienced == wide.experienced
    twice = pd.concat([settings, settings])
    assert policy.evaluate(twice, folds=2, **long).equals(policy.evaluate(WIDE, ATTRIBUTES, folds=2, **common))


def test_attributes_can_be_chosen():
    assert policy.fit(JOINED, "Phone", long=LONG).attributes == ["phone"]
    assert policy.fit(JOINED, "policy", long=LONG).attributes == list(ATTRIBUTES)
    with pytest.raises(InputError, match="Unknown attribute 'fotos'"):
        policy.fit(JOINED, "fotos", long=LONG)


def test_an_attribute_may_bear_a_demographics_name_and_rows_may_leave_gaps(tmp_path):
    rows = " 1,1,age,x,20 2,1.0,photos,x, 3,2,age,x,21 4,a,age,y,50 5,A,age,y,51 6,9,,,70"
    with pytest.warns(UserWarning, match="Left out 'id'"):
        advisor = policy.fit(saved(tmp_path, f"id,{LONG},age{rows}"), long=LONG, min_branch=1)
    assert advisor.suggest({"age": 60, "user": 7}).iloc[:, :4].to_numpy().tolist() == [
        ["age", "y", 1, 2],
        ["photos", "x", 1, 1],
    ]


def test_a_rule_chooses_among_a_users_rows(tmp_path):
    file = saved(tmp_path, f"{LONG},age,current 1,photos,x,20,no 1,photos,y,21,yes 1,phone,x,21,no")
    with pytest.warns(UserWarning, match="Left out 'phone'"):
        advisor = policy.fit(file, long=LONG, experienced="current=yes", min_branch=1)
    assert advisor.suggest({}).policy.tolist() == ["y"]


def test_users_whom_the_second_table_lacks_and_a_column_in_both(tmp_path):
    reading = {"long": LONG, "demographics": pd.DataFrame({"User": [1, 2, 9], "Age": [20, 30, 90]}), "min_branch": 1}
    with pytest.warns(UserWarning, match="lacks 2 users, whose demographics count as missing: '3', '4'"):
        with pytest.raises(InputError, match="line 3: both tables have 'age', and they differ"):
            policy.fit(saved(tmp_path, f"{LONG},age 1,p,x,20 2,p,x,1 3,p,y, 4,p,y,"), **reading)
        advisor = policy.fit(saved(tmp_path, f"{LONG},age 1,p,x,20.0 2,p,x, 3,p,y, 4,p,y,"), **reading)
    assert advice(advisor, age=90).note.startswith("Age 90 is outside nearly all that the model saw, 20 to 30")
    assert "of 4 users" in advisor.show()


@pytest.mark.parametrize(
    ("rows", "people", "message"),
    [
        (",age 1,p,x,20 1,p,y,20", None, "line 3: user '1' has 'y' for 'p', but 'x' in line 2"),
        (",age 1,p,x,20 2,p,x,9 1,q,y,21", None, "line 4: user '1' has '21' for 'age', but '20' in line 2.*--ignore"),
        (",age 1,p,x,20 ,p,x,20", None, "line 3: 'user' is empty"),
        (",age 1,p,x,20 2,,x,20", None, "line 3: there is a policy, but 'attribute' is empty"),
        (",age 1,p,,20", None, "No user to learn from has a policy"),
        (" 1,p,x", None, "--demographics names a second table"),
        (" 1,p,x", "user,age 1,20 1,21", "people.csv, line 3: user '1' has '21'"),
        (" 1,p,x", "user,age u1,20", "has none of the long table's users"),
        (" 1,p,x", "member,age 1,20", "needs the users' ids in a column called 'user'"),
        (" 1,p,x 2,p,x 3,p,x", "user,age 3,old 2,20 1,30", "people.csv, line 2: 'age' holds numbers"),
    ],
)
def test_a_bad_long_table_names_its_cause(tmp_path, rows, people, message):
    second = people and saved(tmp_path, people, "people.csv")
    with pytest.raises(InputError, match=message):
        policy.fit(saved(tmp_path, LONG + rows), long=LONG, demographics=second)


def test_long_takes_three_columns():
    with pytest.raises(InputError, match="three different columns"):
        policy.fit(JOINED, long="user,policy")


@pytest.mark.parametrize(("name", "form"), [("user", "{}"), ("member", "{}"), ("who", "u{}@example.org")])
def test_a_long_table_that_is_read_as_wide_is_refused(name, form):
    settings = JOINED.assign(user=JOINED.user.map(form.format)).rename(columns={"user": name})
    with pytest.raises(InputError, match=f"give --long '{name},attribute,policy'.* --keep"):
        policy.fit(settings, "policy")
    assert name in policy.fit(settings, "policy", keep=name).features
