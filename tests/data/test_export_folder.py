"""What an export does to its folder, and what the folder's record gives back."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import preabridge as pb
from preabridge.support.files import written_whole
from tests.support.test_files import files_limited_to

FORMATS = Path(__file__).parent / "formats"
RECORD = "preabridge.json"

pytestmark = pytest.mark.filterwarnings("ignore:An experiment's folder", "ignore:PREA on its own")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def rows(frame):
    return " ".join(f"{user}:{item}{rating:g}" for user, item, rating in frame.to_numpy())


@pytest.fixture
def released(tmp_path):
    """A copy of a folder that `perturb` of version 0.1.0 wrote, with risks.csv as its latest file."""

    def copied(name, to="out"):
        folder = shutil.copytree(FORMATS / "unrecorded" / name, tmp_path / to)
        for path in folder.iterdir():
            os.utime(path, (0, 1e9 + (path.name == "risks.csv")))
        return folder

    return copied


@pytest.mark.parametrize("form", ["csv", "arff"])
def test_the_scale_and_the_unrated_come_back(form, tmp_path):
    ratings = pd.DataFrame({"user": [*"aabbc"], "item": [*"xyxyz"], "rating": [2, 3, 4, 3, 2]})
    data = pb.load(ratings, scale=(1, 20), rescale=True)
    data = replace(data, matrix=data.matrix.where(data.matrix.users < 2), scale=replace(data.scale, step=0.5))
    paths = pb.export(data if form == "csv" else data.split(), tmp_path, form)
    back = pb.load(tmp_path)
    assert (back.scale, back.user_ids.tolist(), back.item_ids.tolist()) == (data.scale, [*"abc"], [*"xyz"])
    assert pb.load(paths[0]).scale == data.scale
    assert str(pb.load(tmp_path, scale=(0, 5)).scale) == "0 to 5"


def test_a_record_outlives_other_line_ends_and_a_zip_but_sets_no_scale_for_other_ratings(small, tmp_path):
    folder = tmp_path / "out"
    ratings = pb.export(pb.load(small, scale=(0, 5)), folder)[0]
    for path in folder.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert str(pb.load(shutil.make_archive(tmp_path / "packed", "zip", folder)).scale) == "0 to 5"
    ratings.write_text("user,item,rating\n1,1,2\n1,2,4\n")
    with pytest.raises(pb.InputError, match=r"has changed .* 0 to 5.* --scale"):
        pb.load(folder)
    assert str(pb.load(folder, scale=(1, 4)).scale) == "1 to 4"


def test_other_files_stay_and_earlier_exports_go(small, tmp_path):
    others = {"notes.txt": b"mine", "other.arff": b"@RELATION mine\n", "test.csv": b"mine"}
    for name, content in others.items():
        (tmp_path / name).write_bytes(content)
    pb.export(small, tmp_path, "arff")
    pb.export(small, tmp_path)
    assert contents(tmp_path).keys() == {*others, "ratings.csv", "categories.csv", RECORD}
    pb.export(replace(small, categories=None), tmp_path)
    assert contents(tmp_path).keys() == {*others, "ratings.csv", RECORD}
    assert contents(tmp_path).items() >= others.items()


def test_one_split_may_be_there_in_both_formats(small, tmp_path):
    paths = [*pb.export(small.split(), tmp_path, times=True), *pb.export(small.split(), tmp_path, "arff")]
    assert all(path.exists() for path in paths)
    assert {*pb.export(small.split(seed=1), tmp_path), tmp_path / RECORD} == {*tmp_path.iterdir()}


def test_converting_an_export_in_its_folder_keeps_it(small, tmp_path):
    before = {path: path.read_bytes() for path in pb.export(small, tmp_path)}
    pb.export(pb.load(tmp_path / "ratings.csv"), tmp_path, "arff")
    assert {path: path.read_bytes() for path in before} == before
    with pytest.raises(pb.InputError, match="is an input"):
        pb.export(pb.perturb(pb.load(tmp_path).split(), "RFTA", rho=0.1).split, tmp_path)


@pytest.mark.parametrize("name", ["ratings.csv", "Categories.CSV", RECORD])
@pytest.mark.parametrize("after_an_export", [False, True])
def test_a_file_that_no_export_wrote_is_not_written_over(name, after_an_export, small, tmp_path):
    if after_an_export:
        pb.export(small, tmp_path)
    (tmp_path / name).write_text("user,item,rating\n1,1,5\n")
    before = contents(tmp_path)
    with pytest.raises(pb.InputError, match=name):
        pb.export(small, tmp_path)
    assert contents(tmp_path) == before


def test_an_unrecorded_export_of_the_same_ratings_is_taken_over(small, tmp_path):
    pb.export(small, tmp_path)
    before = contents(tmp_path)
    (tmp_path / RECORD).unlink()
    assert pb.load(tmp_path).fingerprint == small.fingerprint
    pb.export(small, tmp_path)
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_the_earlier_export_whole(small, tmp_path):
    pb.export(small, tmp_path)
    before = contents(tmp_path)
    with pytest.raises(OSError, match="unchanged"), files_limited_to(8000):
        pb.export(small.split(0.1), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moves", range(6))
def test_an_export_that_is_cut_short_is_never_read_as_whole_and_the_next_mends_it(moves, small, tmp_path, monkeypatch):
    pb.export(pb.perturb(small.split(), "RFTA", rho=0.2).split, tmp_path)
    before, left, move = contents(tmp_path), iter(range(moves)), Path.replace
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Path, "replace", lambda draft, path: 1 / 0 if next(left, None) is None else move(draft, path))
        pb.export(pb.perturb(small.split(seed=1), "RFTA", rho=0.2).split, tmp_path)
    if contents(tmp_path) != before:
        with pytest.raises(pb.InputError, match="cut short"):
            pb.load(tmp_path)
    (tmp_path / ".real_train.csv.123.partial").write_text("left by a killed writer")
    pb.export(pb.perturb(small, "RFTA", rho=0.2).split, tmp_path)
    assert contents(tmp_path).keys() == {"ratings.csv", "categories.csv", RECORD}


def test_two_exports_do_not_share_a_folder(small, tmp_path):
    with written_whole(tmp_path / RECORD) as (draft,):
        draft.touch()
        with pytest.raises(pb.InputError, match="Another export"):
            pb.export(small, tmp_path)
    assert contents(tmp_path) == {RECORD: b""}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "preabridge-folder-2"}, "newer"),
        ({"files": {"../ratings.csv": ""}}, "damaged"),
        ({"scale": None}, "damaged"),
        ({"kind": "copy to publish"}, "damaged"),
    ],
)
def test_a_record_that_cannot_be_understood_stops_reading_and_writing(change, message, small, tmp_path):
    pb.export(small, tmp_path)
    (tmp_path / RECORD).write_text(json.dumps(json.loads((tmp_path / RECORD).read_text()) | change))
    for use in (lambda: pb.load(tmp_path)), (lambda: pb.export(small, tmp_path)):
        with pytest.raises(pb.InputError, match=message):
            use()


def test_format_1_opens_whole():
    """Version 0.2.0 wrote these folders. They are never written again: a change needs a new format."""
    plain, copy, experiment = (pb.load(FORMATS / "folder-1" / name) for name in ("export", "copy", "experiment"))
    assert {str(data.scale) for data in (plain, copy, experiment)} == {"0 to 5"}
    assert rows(plain.ratings) == "ana:a1 ana:b5 ana:c4 ana:d2 bo:a3 bo:c2 bo:e5 bo:f4 cy:b4 cy:e1"
    assert rows(copy.ratings[-4:]) == "cy:a0 cy:b4 cy:d4 cy:e1"
    assert [(one.mechanism, one.parameters["rho"], one.seeded) for one in copy.recipes] == [
        ("random-forgery", 0.5, False)
    ]
    split = experiment.split()
    assert (split.blind, split.shuns_test, split.recipe.private["seed"]) == (False, True, 3)
    assert sorted(f"{rows(split.real.train)} {rows(split.test)}".split()) == rows(plain.ratings).split()
    assert rows(split.train) == rows(pd.read_csv(FORMATS / "folder-1" / "experiment" / "train.csv"))


def test_the_first_releases_perturbed_folders_open_with_their_guards(released):
    folder = released("experiment")
    data = pb.load(folder)
    assert rows(data.split().test) == "ana:a1 ana:d2 bo:c2 bo:e5 cy:b4"
    assert rows(data.split().train) == rows(pd.read_csv(folder / "train.csv"))
    with pytest.raises(pb.InputError, match="--blind"):
        pb.compare(data, "popular", metrics="ndcg@2")
    with pytest.raises(pb.InputError, match="holds perturbed ratings"):
        pb.load(released("whole", "whole")).split()
    (folder / "risks.csv").unlink()
    assert pb.load(folder).fingerprint == data.fingerprint  # so a study of it resumes


@pytest.mark.parametrize("kind", ["experiment", "whole"])
def test_nothing_is_left_of_the_first_releases_run(kind, released, small):
    folder = released(kind)
    pb.export(pb.perturb(small, "RFTA", rho=0.2).split, folder)
    assert contents(folder).keys() == {"ratings.csv", "categories.csv", RECORD}


@pytest.mark.parametrize(("kind", "seconds"), [("experiment", 0), ("whole", 2e9)])
def test_ratings_that_may_be_the_users_own_beside_it_are_kept(kind, seconds, released, small):
    folder = released(kind)
    (folder / "ratings.csv").write_text("user,item,rating\n1,1,5\n")
    os.utime(folder / "ratings.csv", (0, seconds))
    before = contents(folder)
    with pytest.raises(pb.InputError, match=r"ratings\.csv"):
        pb.export(pb.perturb(small, "RFTA", rho=0.2).split, folder)
    assert contents(folder) == before


def test_a_cell_that_the_first_release_kept_is_written_again(released, small):
    folder = released("experiment", "cells/repeat-1/laplace_epsilon=1.0")
    (folder / "risks.csv").unlink()
    hidden = pb.perturb(small.split(), "laplace:epsilon=1").split
    pb.export(hidden, folder)
    assert contents(folder).keys() == {"train.csv", "test.csv", "real_train.csv", "categories.csv", RECORD}
    assert pb.load(folder).split().train.equals(hidden.train)
