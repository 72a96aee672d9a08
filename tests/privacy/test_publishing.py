"""A copy to publish gives nothing away, and an experiment's folder gives the numbers of its split."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import preabridge as pb
from preabridge.privacy import perturb as perturbing
from preabridge.support.seeds import Secret

pytestmark = pytest.mark.filterwarnings("ignore:An experiment's folder", "ignore:PREA on its own")


@pytest.fixture(scope="module")
def repeatable():
    """Here a call with no seed is as secret as a user's."""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("mechanism", ["laplace:epsilon=1", "flip:epsilon=2", "RFTA:rho=0.3", "RSTA:sigma=0.3"])
def test_with_no_seed_no_two_copies_are_alike(small, mechanism):
    first, second = (pb.perturb(small, mechanism).split.train for _ in range(2))
    assert not first.equals(second)
    assert pb.perturb(small, mechanism, seed=0).split.train.equals(pb.perturb(small, mechanism, seed=0).split.train)


def test_the_secret_is_kept_nowhere(small, tmp_path, monkeypatch):
    secret = 2**255 + 123456789123456789
    monkeypatch.setattr(perturbing, "secret_seed", lambda: Secret(secret))
    hidden = pb.perturb(small.split(), "RFTA", rho=0.3, forge_by="plausible")
    pb.export(hidden.split, tmp_path)
    kept = b"".join([pickle.dumps(hidden), repr(hidden).encode(), *contents(tmp_path).values()])
    assert str(secret).encode() not in kept
    assert secret.to_bytes(32, "little") not in kept


def keyed(view, key):
    return view.train.assign(rating=3)


def test_neither_a_given_seed_nor_an_own_argument_is_published(small, tmp_path):
    hidden = pb.perturb(small, keyed, key="sesame", seed=987654321)
    with pytest.warns(UserWarning, match="can undo it"):
        pb.export(hidden.split, tmp_path)
    written = b"".join(contents(tmp_path).values())
    assert b"keyed" in written
    assert b"sesame" not in written and b"987654321" not in written


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["csv", "arff"])
@pytest.mark.parametrize("as_data", [False, True])
def test_the_folder_depends_on_the_real_ratings_only_through_the_published(small, form, as_data, tmp_path):
    """The second data set has another name and one more user and item, none of which is published."""
    published = small.ratings[::2]
    more = pd.concat([small.ratings, pd.DataFrame({"user": [999], "item": [999], "rating": [2]})])
    for name, real in ("first", small.ratings), ("second", more[more.index != 1].assign(rating=lambda f: 6 - f.rating)):
        split = pb.perturb(replace(pb.load(real), name=name), lambda view: published).split
        pb.export(split.training_data() if as_data else split, tmp_path / name, form)
    assert contents(tmp_path / "first") == contents(tmp_path / "second")
    assert contents(tmp_path / "first").keys() == {f"ratings.{form}", "preabridge.json"}
    assert pb.load(tmp_path / "first").ratings.equals(published.reset_index(drop=True))


def test_neither_order_nor_digits_tell_forged_ratings_from_real(small, tmp_path):
    tenths = pb.load(small.ratings.assign(rating=small.ratings["rating"] * 0.1 * 3), scale=(0, 3))
    assert (tenths.matrix.values != tenths.matrix.values.round(6)).any()
    hidden = pb.perturb(tenths, "flip:epsilon=2").split
    rows = pd.read_csv(pb.export(hidden, tmp_path)[0], dtype={"rating": str})
    assert rows.equals(rows.sort_values(["user", "item"]))
    assert rows["rating"].str.len().max() == 3


@pytest.mark.parametrize(
    ("mechanism", "message"),
    [
        ("none", "changes no rating"),
        ("RFTA", "changes no rating"),
        ("RSTA:sigma=0.000001", "changes no rating"),
        (lambda view: view.train, "changes no rating"),
        (lambda view: view.train.assign(rating=(view.train["rating"] + 1e-9).clip(1, 5)), "changes no rating"),
        ("RSTA:sigma=1", "no rating is left"),
    ],
)
def test_what_would_hide_nothing_is_no_copy_to_publish(small, mechanism, message, tmp_path):
    split = pb.perturb(small, mechanism).split
    for what in split, split.training_data():
        with pytest.raises(pb.InputError, match=message):
            pb.export(what, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("percentage", "message"), [(0, "changes no rating"), (0.9, "percentage below 1")])
def test_every_user_takes_part_in_a_copy_to_publish(small, percentage, message, tmp_path):
    with pytest.raises(pb.InputError, match=message):
        pb.export(pb.perturb(small, "RFTA", rho=0.3, percentage=percentage).split, tmp_path)


def test_a_mechanism_without_its_strength_is_refused(small):
    with pytest.raises(pb.InputError, match="changes nothing until it is given epsilon"):
        pb.perturb(small, "laplace")


def test_a_copy_takes_no_times_and_no_company(small, tmp_path):
    split = pb.perturb(small, "laplace:epsilon=1").split
    with pytest.raises(pb.InputError, match="holds no times"):
        pb.export(split, tmp_path, times=True)
    (tmp_path / "real").mkdir()
    with pytest.raises(pb.InputError, match="folder of its own"):
        pb.export(split, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["real"]


def test_a_copy_is_fitted_but_never_tested_on_itself(small, tmp_path):
    split = small.split()
    hidden = pb.perturb(split.training_data(), "laplace:epsilon=1").split
    pb.export(hidden, tmp_path / "first")
    pb.export(pb.load(tmp_path / "first"), tmp_path / "again")
    assert contents(tmp_path / "again") == contents(tmp_path / "first")
    copy = pb.load(tmp_path / "first")
    assert copy.scale == small.scale
    assert len(pb.fit(copy, "popular").recommend([1], 3)) == 3
    for data in copy, pb.load(tmp_path / "first" / "ratings.csv"), pb.load(copy, first_users=30):
        for use in data.split, lambda: data.folds(2), lambda: pb.compare(data), lambda: pb.Study(data, "laplace"):  # noqa: B023
            with pytest.raises(pb.InputError, match="holds perturbed ratings"):
                use()
    against_real = pb.compare(pb.load(tmp_path / "first", test=split.test), "avg")["mae"].item()
    assert against_real == pytest.approx((split.test["rating"] - hidden.train["rating"].mean()).abs().mean())


def scores(what, serve):
    table = pb.compare(what, ["popular", "ease", "itembased"], metrics=["rmse", "ndcg@5", "coverage@5"], serve=serve)
    return table[["rmse", "ndcg@5", "coverage@5"]].to_numpy(float)


@pytest.mark.parametrize(
    ("mechanisms", "form"),
    [
        (["optimal-both:rho=0.5,sigma=0.5"], "csv"),
        (["laplace:epsilon=1"], "csv"),
        (["pool:size=3"], "csv"),
        (["RSTA:sigma=0.9"], "arff"),
        (["RFTA:rho=0.5", "RSTA:sigma=0.5"], "csv"),
    ],
)
def test_an_experiment_scores_from_its_folder_as_in_memory(small, mechanisms, form, tmp_path):
    has_ratings = (small.matrix.users != 3) & (small.matrix.items != 0)
    data = pb.load(replace(small, matrix=small.matrix.where(has_ratings)), scale=(1, 7))
    split = data.split(0.7, seed=2)
    for mechanism in mechanisms:
        split = pb.perturb(split, mechanism, blind=True, seed=2).split
    pb.export(split, tmp_path, form)
    back = pb.load(tmp_path)
    assert back.scale == data.scale
    for what, serve in (back, "server"), (back, "local"), (pb.load(back, scale=(1, 7)), "server"):
        np.testing.assert_array_equal(scores(what, serve), scores(split, serve))


def test_an_experiment_with_no_training_rating_left_reads_back(small, tmp_path):
    split = pb.perturb(small.split(), "RSTA", sigma=1).split
    pb.export(split, tmp_path)
    back = pb.load(tmp_path).split()
    assert back.train.empty and back.real.train.equals(split.real.train)


@pytest.fixture
def seeing(small, tmp_path):
    """The folder of an experiment whose forgery kept off the test set."""
    split = pb.perturb(small.split(), "RFTA", rho=0.3, seed=1).split
    with pytest.warns(UserWarning, match="not for publishing"):
        pb.export(split, tmp_path)
    pb.export(split, tmp_path, "arff")
    return tmp_path


def test_no_way_of_naming_an_experiment_gets_round_the_guard(seeing):
    arff, split_file = next(seeing.glob("*.arff")), next(seeing.glob("*_split.txt"))
    whole = [
        pb.load(seeing),
        pb.load(seeing / "train.csv", test=seeing / "test.csv"),
        pb.load(arff, split_file=split_file),
        pb.load(pb.load(seeing), scale=(0, 5)),
    ]
    for data in whole:
        with pytest.raises(pb.InputError, match="--blind"):
            pb.compare(data, "popular", metrics="ndcg@10")
    for data in *whole, pb.load(arff), pb.load(seeing / "train.csv"):
        with pytest.raises(pb.InputError, match="would test forged"):
            data.split(0.8)
    with pytest.raises(pb.InputError, match="its own test ratings"):
        pb.load(seeing / "train.csv", test=pd.read_csv(seeing / "test.csv"))
    with pytest.raises(pb.InputError, match="--first-users cannot apply"):
        pb.load(seeing, first_users=5)
    with pytest.raises(pb.InputError, match="part of an experiment"):
        pb.export(pb.load(arff), seeing / "copy")


def test_an_experiment_can_be_tuned_on_and_exported_again(seeing):
    data = pb.load(seeing)
    assert pb.tune(data, "itembased", {"k": [5, 10]}).best.startswith("itembased")
    pb.export(data, seeing / "again")
    again = pb.load(seeing / "again")
    assert again.fingerprint == data.fingerprint
    steps = (json.loads((folder / "preabridge.json").read_text())["steps"] for folder in (seeing, seeing / "again"))
    assert next(steps) == next(steps)


@pytest.mark.parametrize("name", ["train.csv", "test.csv", "real_train.csv"])
def test_an_experiment_with_a_changed_or_missing_file_is_not_scored(seeing, name):
    (seeing / name).write_text("".join((seeing / name).read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(pb.InputError, match=f"{name} has changed"):
        pb.load(seeing)
    for path in seeing / name, *seeing.glob("*.arff"):
        path.unlink()
    with pytest.raises(pb.InputError):
        pb.load(seeing)
