"""Tables of existing and new users, as people save them."""

import pandas as pd
import pytest

from preabridge import policy
from preabridge.errors import InputError
from preabridge.policy.synthetic import synthetic
from tests.policy.tables import advice, rules, table


def saved(tmp_path, text, name="users.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def test_a_spreadsheets_file_gives_the_same_trees(demo, tmp_path):
    synthetic().to_csv(tmp_path / "u.csv", sep=";", decimal=",", na_rep="?", index=False, encoding="utf-8-sig")
    advisor = policy.fit(tmp_path / "u.csv", [" PHOTOS, Birthday", "phone"], order="only me,friends,public")
    assert advisor.show() == demo.show()


def test_names_match_loosely_and_may_hold_commas():
    users = table("Home Town,p", (5, "a", "x"), (5, "b", "y")).rename(columns={"p": "photos, old"})
    assert advice(policy.fit(users, "Photos, old"), home_town="B").policy == "y"


def test_none_and_na_are_policies_and_categories(tmp_path):
    file = saved(tmp_path, "region,p\n" + "NA,none\n" * 5 + "EU,NA\n" * 5)
    with pytest.raises(InputError, match=r"'NA' may mean that a user has no policy.* --order"):
        policy.fit(file, "p")
    advisor = policy.fit(file, "p", order="none,NA")
    advisor.save(tmp_path / "m.json")
    assert policy.load(tmp_path / "m.json").suggest(file).policy.tolist() == ["none"] * 5 + ["NA"] * 5


def test_spellings_of_one_value_are_joined_with_a_warning():
    users = table("gender,p", (5, "F", "only me"), (1, "f", "Only  Me"), (5, "M", "public"))
    with pytest.warns(UserWarning) as said:
        assert rules(policy.fit(users, "p"))[0] == "gender = F: only me (100% of 6 users)"
    assert {str(warning.message) for warning in said} == {
        "In 'gender', read 'f' as 'F'.",
        "In 'p', read 'Only  Me' as 'only me'.",
    }


def test_numbers_can_be_categories(tmp_path):
    rows = "08001,x\n" * 5 + "17001,y\n" * 5
    file = saved(tmp_path, "zip,p\n" + rows)
    with pytest.warns(UserWarning, match="08001 looks like a code"):
        assert rules(policy.fit(file, "p"))[0].startswith("zip <= 8001")
    named = policy.fit(file, "p", categorical="ZIP")
    assert advice(named, zip=17001.0).rule == "zip = 17001"
    arff = saved(tmp_path, "@relation r\n@attribute zip {08001,17001}\n@attribute p {x,y}\n@data\n" + rows, "u.arff")
    assert policy.fit(arff, "p").show() == named.show()


def test_a_stray_word_among_numbers_is_named_but_na_is_missing(tmp_path):
    rows = "age,p\n20,x\n21,x\n{},x\n40,y\n41,y\n"
    with pytest.raises(InputError, match=r"line 4: 'age' holds numbers, but 'old' is not one.*--categorical"):
        policy.fit(saved(tmp_path, rows.format("old")), "p")
    assert rules(policy.fit(saved(tmp_path, rows.format("NA")), "p", min_branch=2))[0].startswith("age <= 30")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        ("age,photos\n", {}, "has no users"),
        ("age,fotos\n1,x\n", {}, "Unknown column 'photos'. Did you mean 'fotos'"),
        ("age,photos\n1,?\n", {}, "No user has a policy for 'photos'"),
        ("age,photos\n1,x\n", {"ignore": "age"}, "no demographic column"),
        ("age,photos\n1,x\n", {"ignore": "photos"}, "both a policy column and ignored"),
        ("age,photos\n1,x\n", {"categorical": "zip"}, "Unknown column 'zip'"),
        ("age,photos\n1,x\n2,y\n", {"order": "x,z"}, "omits 'y'"),
        ("age,photos\n1,x\n2,y\n", {"order": "x,y,X"}, "names one twice"),
        ("age,photos\n" + "".join(f"1,p{n}\n" for n in range(51)), {}, "51 different policies"),
        ("age,photos\n1,x\n", {"criterion": "gini"}, "Unknown criterion"),
        ("age,photos\n1,x\n", {"purity": 95}, "fraction from 0 to 1"),
        ("age,photos\n1,x\n", {"min_branch": 0}, "1 or more"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        policy.fit(saved(tmp_path, text), "photos", **options)


def test_a_missing_or_unseen_value_blends_the_branches_by_their_users():
    users = table("kind,town,p", (60, "a", "u", "x"), (60, "a", "v", "x"), (40, "b", "u", "y"), (40, "b", "v", "z"))
    advisor = policy.fit(users, "p")
    missing, unseen = advice(advisor, town="u"), advice(advisor, kind="c", town="u")
    assert missing.tolist()[1:4] == unseen.tolist()[1:4] == ["x", 0.6, 160]
    assert missing.note == "kind is missing, so its branches were blended"
    assert "'c' is unseen" in unseen.note


def test_features_below_a_missing_one_still_count(demo):
    given = advice(demo, age=20, gender="m")
    assert (given.policy, given.rule) == ("public", "age <= 30 and gender = M")


@pytest.mark.parametrize(
    ("user", "message"),
    [
        ({"gendr": "F"}, "Unknown feature 'gendr'. Did you mean 'gender'"),
        ({"age": "abc"}, "'age' must be a plain number"),
        ({"age": "inf"}, "'age' must be a plain number"),
        ({"age": "1,234"}, "'age' must be a plain number"),
        ({"age": 1, "Age": 2}, "given twice"),
    ],
)
def test_a_bad_new_user_is_refused(demo, user, message):
    with pytest.raises(InputError, match=message):
        demo.suggest(user)


def test_a_table_gives_what_each_user_would_get_alone(demo):
    users = synthetic(30, missing=0.3, seed=4)[demo.features].set_axis(range(100, 130))
    together = demo.suggest(users)
    alone = pd.concat([demo.suggest(user) for _, user in users.iterrows()], ignore_index=True)
    assert together.pop("row").tolist() == users.index.repeat(3).tolist()
    pd.testing.assert_frame_equal(together, alone)


def test_new_users_with_extra_and_lacking_columns(demo, tmp_path):
    file = saved(tmp_path, "name,policy,Gender,AGE\nAda,old,f,27\n")
    with pytest.warns(UserWarning) as said:
        first = demo.suggest(file).iloc[0]
    assert [str(warning.message) for warning in said] == [
        "Not features of the model, so only copied: 'name', 'policy'.",
        f"{file} lacks 'education', 'married', 'region', taken as missing for every user.",
    ]
    assert first.tolist()[:5] == [2, "Ada", "old", "photos", "friends"]
    assert first["given_policy"] == "old"


@pytest.mark.filterwarnings("ignore:.*lacks")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,gendre\n27,F\n", "Did you mean 'gender'"),
        ("27,F\n30,M\n", "none of the model's features"),
        ("age,gender\n27,F\nabc,M\n", "line 3: 'age' holds numbers"),
    ],
)
def test_a_bad_table_of_new_users_is_refused(demo, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        demo.suggest(saved(tmp_path, text))
