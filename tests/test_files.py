import errno
import io
import os
import re
from contextlib import contextmanager

import pandas as pd
import pytest

import preabridge as pb
from preabridge.errors import InputError
from preabridge.files import spare_inputs, write_whole, written_whole


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_files_appear_together_or_not_at_all(tmp_path):
    paths = tmp_path / "old", tmp_path / "new"
    write_whole(paths[0], b"before")
    with pytest.raises(KeyboardInterrupt), written_whole(*paths) as drafts:
        drafts[0].write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"old": "before"}
    with written_whole(*paths) as drafts:
        for draft in drafts:
            draft.write_text("after")
    assert contents(tmp_path) == {"old": "after", "new": "after"}


def test_a_folder_is_not_written_over(tmp_path):
    with pytest.raises(InputError, match="a folder has that name"):
        write_whole(tmp_path, b"")


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "ratings.csv").touch()
    (tmp_path / "other.csv").touch()
    (tmp_path / "link.csv").symlink_to("ratings.csv")
    inputs = [None, "demo", tmp_path / "ratings.csv"]
    spare_inputs("--out", tmp_path / "other.csv", inputs)
    with pytest.raises(InputError, match=r"--out would overwrite .*ratings\.csv"):
        spare_inputs("--out", tmp_path / "link.csv", inputs)


@contextmanager
def files_limited_to(size):
    """The system then fails a longer write part-way, as a full disk does."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_failed_write_keeps_the_good_file_and_names_it(tmp_path):
    path = tmp_path / "figure.svg"
    path.write_text("good")
    with pytest.raises(OSError, match=re.escape(f"Cannot write {path}: ")) as caught, files_limited_to(10):
        write_whole(path, bytes(100))
    assert caught.value.errno == errno.EFBIG
    assert contents(tmp_path) == {"figure.svg": "good"}
    with pytest.raises(FileExistsError, match=r"Cannot write .*inner: a file stands where its folder should be"):
        write_whole(path / "inner", b"")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="device or pipe"):
        write_whole(tmp_path / "pipe", b"")
    assert (tmp_path / "pipe").is_fifo()


def test_predictions_that_cannot_be_written_cost_no_results(cli, small, tmp_path):
    path, algorithms = tmp_path / "predictions.csv", ["avg", "itemavg"]
    path.write_text("good")
    command = ("evaluate", "demo", "--algorithm", "avg", "--algorithm", "itemavg", "--format", "csv")
    expected, printed = pb.compare(small, algorithms), cli(*command).out
    with files_limited_to(5000):
        finished = cli(*command, "--predictions", path)
        with pytest.raises(OSError, match=r"predictions\.csv") as caught:
            pb.compare(small, algorithms, predictions=path)
    assert caught.value.table["rmse"].tolist() == expected["rmse"].tolist()
    assert finished.status == 2
    assert pd.read_csv(io.StringIO(finished.out))["rmse"].equals(pd.read_csv(io.StringIO(printed))["rmse"])
    assert finished.err.startswith(f"Error: Cannot write {path}: File too large.")
    assert contents(tmp_path) == {"predictions.csv": "good"}
