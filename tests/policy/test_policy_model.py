import copy
import json
from pathlib import Path

import pandas as pd
import pytest

from preabridge import policy
from preabridge.errors import InputError

# Fitted on the synthetic example. Never write it again: users hold files like it.
VERSION_1 = Path(__file__).with_name("model-v1.json")
# The same goes for these. The first release fitted the ones in released/, and suggested what the CSV files hold.
VERSION_2 = VERSION_1.with_name("model-v2.json")
VERSION_3 = VERSION_1.with_name("model-v3.json")
RELEASED = VERSION_1.with_name("released")
STORED = json.loads(VERSION_2.read_text())


def opened(tmp_path, stored):
    (tmp_path / "m.json").write_text(json.dumps(stored))
    return policy.load(tmp_path / "m.json")


def changed(path, value, original=STORED):
    stored = record = copy.deepcopy(original)
    for key in path[:-1]:
        record = record[key]
    record[path[-1]] = value
    return stored


def paths(value, path=()):
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, part in parts:
        yield (*path, key)
        yield from paths(part, (*path, key))


def test_a_version_1_model_suggests_the_same_for_ever():
    advisor = policy.load(VERSION_1)
    whole = advisor.suggest({"age": 30, "gender": "M", "education": "primary", "married": "no"})
    assert whole.policy.tolist() == ["public", "public", "friends"]
    assert whole.users.tolist() == [121, 172, 450]
    assert whole.share.tolist() == pytest.approx([0.88, 0.88, 0.90], abs=0.005)
    assert whole.rule[0] == "married = no and age <= 30 and gender = M"
    partial = advisor.suggest({"age": 27, "gender": "F"})
    assert partial.policy.tolist() == ["friends", "public", "only me"]
    assert partial.users.tolist() == [222, 1253, 886]
    assert partial.share.tolist() == pytest.approx([0.87, 0.58, 0.90], abs=0.005)


@pytest.mark.parametrize("name", ["ordered", "id3"])
def test_the_releases_models_suggest_what_they_did_even_when_saved_again(name, tmp_path):
    advisor = policy.load(RELEASED / f"{name}.json")
    advisor.save(tmp_path / "again.json")
    then = pd.read_csv(RELEASED / f"{name}.csv", keep_default_na=False)
    for opened_now in (advisor, policy.load(tmp_path / "again.json")):
        now = opened_now.suggest(RELEASED / "newcomers.csv", cautious=False)
        pd.testing.assert_frame_equal(now, then, check_dtype=False)
        assert opened_now.experienced is None


def test_a_version_1_model_that_knows_the_order_is_cautious():
    given = policy.load(VERSION_1).suggest({"age": 20})
    assert given.policy.tolist() == ["friends", "public", "only me"]


def test_a_version_2_model_suggests_the_same_for_ever():
    advisor = policy.load(VERSION_2)
    assert str(advisor.experienced) == "Learnt from 1,428 of 2,000 users: region != west"
    given = advisor.suggest({"age": 71, "gender": "M", "education": "none", "married": "yes"}).iloc[0]
    assert (given.policy, given.rule) == ("only me", "married = yes and age > 30")
    assert given.note == (
        "age 71 is outside all that the model saw, 16 to 70; education 'none' is outside all that the model saw"
    )


def test_a_version_2_model_is_saved_again_whole_and_not_as_one_without_extremes(tmp_path):
    policy.load(VERSION_2).save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == STORED


def test_a_version_3_model_suggests_the_same_for_ever():
    advisor = policy.load(VERSION_3)
    assert json.loads(VERSION_3.read_text())["version"] == 3
    given = advisor.suggest({"age": 71, "gender": "M", "education": "primary", "married": "yes"}).iloc[0]
    assert (given.policy, given.rule, given.users) == ("only me", "married = yes and age > 30", 436)
    assert given.note == "age 71 is outside nearly all that the model saw, 10 to 70"


def test_saving_and_loading_changes_nothing(demo, demo_file):
    again = policy.load(demo_file)
    assert (str(again), again.show()) == (str(demo), demo.show())
    assert again.suggest("demo").equals(demo.suggest("demo"))


def test_a_failed_save_keeps_the_old_model(demo, tmp_path, monkeypatch):
    def disk_full(path, content):
        path.write_text("{")
        raise OSError("No space left on device")

    (tmp_path / "m.json").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(OSError, match="No space"):
        demo.save(tmp_path / "m.json")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "content", [b"", VERSION_1.read_bytes()[:900], b"\x80\x04\x95", b"[" * 100_000, b"[]", b"{}"], ids=len
)
def test_what_is_not_a_model_is_refused(tmp_path, content):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(InputError, match="not a policy model"):
        policy.load(tmp_path / "m.json")


NODES = ("trees", 0, "nodes")


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("version",), 4, "version 4 model.*Upgrade"),
        (("version",), True, "wrong type"),
        ((*NODES, 0, "branches", 0, 1), 0, "do not form a tree"),
        ((*NODES, 0, "branches", 0, 1), 2, "do not form a tree"),
        ((*NODES, 0, "branches", 0, 1), -1, "do not form a tree"),
        ((*NODES, 0, "branches", 0, 1), 99, "do not form a tree"),
        ((*NODES, 0, "branches", 0, 0), "YES", "repeated"),
        (NODES, [], "do not form a tree"),
        ((*NODES, 0, "feature"), 5, "does not exist"),
        ((*NODES, 0, "counts"), [1, 1, 1], "more users"),
        ((*NODES, 4, "counts"), [0, 0, 0], "counts"),
        ((*NODES, 4, "counts"), [1, 2], "counts"),
        ((*NODES, 1, "threshold"), float("nan"), "threshold"),
        (("features", 0, "seen", "least"), 99.0, "range"),
        (("features", 0, "seen", "greatest"), float("inf"), "range"),
        (("experienced", "users"), 2001, "experienced users"),
        (("settings", "criterion"), "gini", "settings"),
    ],
)
def test_damage_is_named(tmp_path, path, value, message):
    with pytest.raises(InputError, match=message):
        opened(tmp_path, changed(path, value))


@pytest.mark.parametrize("sample", [VERSION_1, VERSION_2, VERSION_3], ids=lambda path: path.stem)
def test_a_wrong_type_anywhere_is_refused(tmp_path, sample):
    stored = json.loads(sample.read_text())
    for path in paths(stored):
        with pytest.raises(InputError):
            opened(tmp_path, changed(path, {"a": []}, stored))


def test_half_a_character_in_a_model_is_named(tmp_path):
    advisor = opened(tmp_path, changed(("trees", 0, "attribute"), "\ud800"))
    assert advisor.show().startswith("\\ud800: ")
    with pytest.raises(InputError, match="not valid text"):
        advisor.suggest({})


def test_a_column_may_be_named_by_a_number():
    users = pd.DataFrame({0: ["a", "b"] * 9, 1: ["public", "friends"] * 9})
    assert policy.fit(users, 1).suggest({0: "b"})["policy"].tolist() == ["friends"]
