"""Saved models. The samples in formats/ are of synthetic ratings, and are never made again."""

import json
import subprocess
import sys
import warnings
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import preabridge as pb
from preabridge.data.synthetic import synthetic
from preabridge.engines.algorithms import ALGORITHMS
from tests.engines.prea.test_original import SHORTENED
from tests.models.test_own_lists import Counts

FORMATS = Path(__file__).with_name("formats")
ANSWERS = json.loads((FORMATS / "answers-1.json").read_text())
WITH_COLD_PAIRS = {
    name: answers
    for file in ("answers-1-mended.json", "answers-2.json")
    for name, answers in json.loads((FORMATS / file).read_text()).items()
}
READ_NO_VALUES = ("const", "random", "popular")
RATINGS = synthetic(users=25, items=40, ratings=400, seed=2).ratings
HALF_STARS = pb.load(RATINGS.assign(user="ü" + RATINGS["user"].astype(str), rating=RATINGS["rating"] - 0.5))


def edited(sample, path, header=(), **changes):
    arrays = dict(np.load(FORMATS / f"{sample}-1.model"))
    arrays["header"] = np.frombuffer(
        json.dumps(json.loads(arrays["header"].tobytes()) | dict(header)).encode(), np.uint8
    )
    with path.open("wb") as file:
        np.savez(file, **arrays | {name: change(arrays[name]) for name, change in changes.items()})
    return path


def assert_answers_alike(first, second):
    assert (repr(first), first._repr_html_()) == (repr(second), second._repr_html_())
    assert first.recommend(first.user_ids[:5], n=40).equals(second.recommend(first.user_ids[:5], n=40))


@pytest.mark.parametrize("name", ANSWERS)
def test_format_1_opens_whole(name, request, monkeypatch):
    if name == "original":
        request.getfixturevalue("prea_home")
    else:
        monkeypatch.delenv("PREA_HOME", raising=False)
    with pytest.warns(match="is fitted again") if name == "original" else nullcontext():
        model = pb.load_model(FORMATS / f"{name}-1.model")
    assert repr(model) == ANSWERS[name]["repr"]
    pd.testing.assert_frame_equal(
        model.recommend(model.user_ids[:2], n=3), pd.DataFrame(ANSWERS[name]["lists"]), rtol=1e-9
    )


@pytest.mark.parametrize(
    ("name", "as_prea"), [*((name, False) for name in ALGORITHMS), ("regsvd", True), ("random", True), ("nlpmf", True)]
)
def test_a_saved_model_answers_as_it_did(name, as_prea, tmp_path):
    model = pb.fit(HALF_STARS.split(0.8), SHORTENED.get(name, name), seed=6, as_prea=as_prea)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*is fitted again")
        again = pb.load_model(pb.load_model(model.save(tmp_path / "first")).save(tmp_path / "second"))
    assert_answers_alike(model, again)


@pytest.mark.parametrize("algorithm", ["regsvd", "nmf", "itembased", "ease", "ials"])
def test_it_takes_newcomers_as_it_did_and_opens_in_silence(algorithm, tmp_path):
    model = pb.fit(HALF_STARS, algorithm)
    with warnings.catch_warnings(action="error"):
        again = pb.load_model(model.save(tmp_path / "model"))
    assert again.recommend_for({3: 4.5, 9: 1}).equals(model.recommend_for({3: 4.5, 9: 1}))


@pytest.mark.parametrize("algorithm", ["userbased", "npca:rounds=3", "pmf"])
def test_the_originals_model_is_stored_or_else_fitted_again(prea_home, algorithm, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        model = pb.fit(HALF_STARS.split(0.8), algorithm, engine="prea", seed=6)
    with warnings.catch_warnings(record=True, action="always") as said:
        assert_answers_alike(model, pb.load_model(model.save(tmp_path / "model")))
    assert any("is fitted again" in str(one.message) for one in said) == (algorithm != "pmf")


def test_a_fit_that_gives_other_numbers_is_refused(tmp_path):
    with pytest.raises(pb.EngineError, match="gives other predictions"):
        pb.load_model(edited("ratings", tmp_path / "model", sample_values=lambda values: values + 1e-6))


def test_without_the_original_its_model_says_what_it_needs(monkeypatch):
    monkeypatch.delenv("PREA_HOME", raising=False)
    with pytest.raises(pb.EngineError, match=r"fitted again by the original PREA.*--prea"):
        pb.load_model(FORMATS / "original-1.model")


def test_factors_are_asked_with_no_jvm():
    script = (
        "import sys, jpype, preabridge as pb; pb.load_model(sys.argv[1]).predict(1, 1); print(jpype.isJVMStarted())"
    )
    assert subprocess.check_output([sys.executable, "-c", script, FORMATS / "original-factors-1.model"]) == b"False\n"


@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), cut=st.booleans())
def test_a_damaged_file_is_refused_unless_the_damage_is_harmless(tmp_path_factory, place, bit, cut):
    content, path = bytearray((FORMATS / "factors-1.model").read_bytes()), tmp_path_factory.getbasetemp() / "damaged"
    content[int(place * len(content))] ^= 1 << bit
    path.write_bytes(content[: int(place * len(content))] if cut else content)
    try:
        model = pb.load_model(path)
    except pb.InputError as refusal:
        assert "is damaged" in str(refusal)
    else:
        assert_answers_alike(model, pb.load_model(FORMATS / "factors-1.model"))


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"header": {"format": 3, "scale": None}}, "format 3, from a later preabridge"),
        ({"header": {"kind": "other"}}, "another program's"),
        ({"header": {"recipe": {}}}, "is damaged"),
        ({"header": {"recipe": None}}, "which algorithm"),
        ({"header": {"recipe": {"algorithm": "pmf", "parameters": None}}}, "is damaged"),
        ({"header": {"recipe": {"java": "lab.Mine"}}}, "is damaged"),
        ({"header": {"origin": None}}, "is damaged"),
        ({"header": {"item_ids": [2**70, *range(18)]}}, "is damaged"),
        ({"header": {"user_ids": ["u1"] * 12}}, "an id twice"),
        ({"train_items": lambda items: items + 20}, "is damaged"),
        ({"train_users": lambda users: users[::-1]}, "out of order"),
        ({"learnt_item_factors": lambda factors: factors[1:]}, "do not match"),
        ({"learnt_user_factors": lambda factors: factors * np.nan}, "finite"),
        ({"train_values": lambda values: values.astype(object)}, "allow_pickle"),
    ],
)
def test_a_file_that_makes_no_sense_is_refused(tmp_path, changes, said):
    with pytest.raises(pb.InputError, match=said):
        pb.load_model(edited("factors", tmp_path / "model", **changes))


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    (tmp_path / "model").write_text("earlier")
    with pytest.raises(pb.InputError, match="only a pickle"):
        pb.fit(HALF_STARS, Counts).save(tmp_path / "model")
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(OSError, match="No space"):
        pb.fit(HALF_STARS, "avg").save(tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("name", WITH_COLD_PAIRS)
def test_a_stored_model_keeps_its_numbers_where_it_has_no_evidence_too(name, tmp_path):
    """Format 1's `mended=true` left such predictions as PREA's. Saved again, it is still that model."""
    expected = WITH_COLD_PAIRS[name]
    with warnings.catch_warnings(action="error"):
        model = pb.load_model(pb.load_model(FORMATS / f"{name}.model").save(tmp_path / "again"))
    assert repr(model) == expected["repr"]
    pd.testing.assert_frame_equal(model.recommend([1, 2], n=3), pd.DataFrame(expected["lists"]), rtol=1e-9)
    if "predictions" in expected:
        found = model.predict([1, 2, 1, 99, 1], [5, 5, 4, 5, 99], fallback=True)
        assert found == pytest.approx(expected["predictions"], 1e-9)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("as_prea", [False, True])
@pytest.mark.parametrize("name", [name for name in ALGORITHMS if name != "spllorma"])
def test_no_test_rating_leaves_a_trace_in_the_file(name, as_prea, tmp_path):
    split = pb.load(RATINGS).split(0.8)
    stored = []
    for test in (split.test, split.test.assign(rating=6 - split.test["rating"])):
        model = pb.fit(pb.Split(split.data, split.train, test), SHORTENED.get(name, name), as_prea=as_prea)
        stored.append({key: array.tobytes() for key, array in np.load(model.save(tmp_path / "model")).items()})
    assert stored[0] == stored[1]
    assert ("train_values" in stored[0]) == (not hasattr(model, "user_factors") and name not in READ_NO_VALUES)
    assert as_prea or not stored[0]["held_out_items"]


def test_preas_spllorma_is_not_saved_as_it_needs_the_test_ratings(tmp_path):
    with pytest.warns(UserWarning, match="best on the test set"):
        model = pb.fit(HALF_STARS.split(0.8), SHORTENED["spllorma"], as_prea=True)
    with pytest.raises(pb.InputError, match="needs the test ratings"):
        model.save(tmp_path / "model")
