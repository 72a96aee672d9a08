"""Samples of what users have stored. They are never regenerated: a new format adds a sample and a migration."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import preabridge as pb
from preabridge.models.divergence import SOME_FAR

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture
def folder(tmp_path):
    shutil.copy(FORMATS / "study-1.sqlite", tmp_path / "study.sqlite")
    return tmp_path


def test_a_folder_in_format_1_opens_whole(folder, cli):
    assert cli("report", folder).status == 0
    expected = pd.read_csv(FORMATS / "study-1.csv")
    pd.testing.assert_frame_equal(pd.read_csv(folder / "results.csv")[expected.columns], expected)
    users = pb.Results(folder).users(expected["cell"].iloc[-1])
    assert users.groupby("repeat")["forged"].sum().iloc[-1] == expected["forged"].iloc[-1] > 0


def test_a_file_in_format_1_still_gives_the_same_numbers(tmp_path):
    pb.Study.from_file(FORMATS / "study-1.toml").run(tmp_path, report=False)
    expected = pd.read_csv(FORMATS / "study-1.csv").drop(columns=["seconds", "notes"])
    found = pd.read_csv(tmp_path / "results.csv")
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-9)
    assert found.loc[found["rmse"].idxmax(), "notes"] == SOME_FAR


def test_a_later_format_is_refused(folder):
    with closing(sqlite3.connect(folder / "study.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(pb.InputError, match="later preabridge"):
        pb.Results(folder)


def test_a_damaged_store_is_a_clear_error(folder):
    store = folder / "study.sqlite"
    store.write_bytes(store.read_bytes()[:5000])
    with pytest.raises(pb.InputError, match="cannot be used as a study's store"):
        pb.Results(folder)
