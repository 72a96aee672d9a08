import errno
import io
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pandas as pd
import pytest

import preabridge as pb
from preabridge.errors import InputError
from preabridge.support.files import spare_inputs, write_whole, written_whole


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


def test_a_write_leaves_the_draft_of_another_in_this_process_alone(tmp_path):
    path = tmp_path / "model [1].npz"
    with written_whole(path) as (first,):
        first.write_text("first")
        write_whole(path, b"second")
        assert (first.read_text(), path.read_text()) == ("first", "second")
    assert contents(tmp_path) == {path.name: "first"}


def test_threads_that_write_the_same_files_leave_those_of_one(tmp_path):
    def save(letter):
        with written_whole(tmp_path / "a", tmp_path / "b") as drafts:
            for draft in drafts * 5:
                with draft.open("a") as file:
                    file.write(letter)

    with ThreadPoolExecutor(4) as pool:
        for _ in range(30):
            list(pool.map(save, "wxyz"))
            assert contents(tmp_path) in [{"a": letter * 5, "b": letter * 5} for letter in "wxyz"]


SLOW_WRITER = """
import pathlib, sys
from preabridge.support.files import written_whole
with written_whole(pathlib.Path(sys.argv[1])) as (draft,):
    draft.write_text("half")
    pathlib.Path(f"{draft}-journal").touch()
    print(draft.name, flush=True)
    sys.stdin.read()
"""


def test_the_draft_of_another_process_is_cleared_once_that_is_dead(tmp_path):
    path, others = tmp_path / "model", {".model.notes.partial": "mine", ".other.12.partial": "mine"}
    for name, text in others.items():
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-c", SLOW_WRITER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:
        draft = writer.stdout.readline().strip()
        write_whole(path, b"meanwhile")
        assert contents(tmp_path)[draft] == "half"
        writer.kill()
        writer.wait()
    (tmp_path / ".model.4711.partial").write_text("as version 0.1.0 left it")
    write_whole(path, b"later")
    assert contents(tmp_path) == {"model": "later", **others}


def test_a_file_system_without_locks_is_written_to_and_loses_no_draft(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    test_a_write_leaves_the_draft_of_another_in_this_process_alone(tmp_path)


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
