"""A damaged store, a full disk, a file system without locks, and Ctrl-C during a user's fit."""

import errno
import os
import signal
import warnings

import numpy as np
import pandas as pd
import pytest

import preabridge as pb
from preabridge.study.locks import writing
from preabridge.study.store import Store
from tests.study.studies import PATIENCE_SECONDS, assert_same_numbers, snapshot, start, wait_until
from tests.support.test_files import files_limited_to

PAGE = 4096
STUCK = """
import pathlib, time

class Stuck:
    def fit(self, train):
        pathlib.Path(__file__).with_name("fitting").touch()
        time.sleep(3600)

    predict = fit
"""


@pytest.fixture(scope="module")
def study(small):
    return pb.Study(small, "direct-suppression", "avg", sigma=[0.2, 0.4, 0.6, 0.8], repeats=1)


def run(study, folder):
    return study.run(folder, report=False, progress=False, jobs=1)


@pytest.fixture(scope="module")
def sound(study, tmp_path_factory):
    return run(study, tmp_path_factory.mktemp("sound"))


def all_users(results):
    return pd.concat(map(results.users, results.summary["cell"]))


def damaged_copies(content):
    random = np.random.default_rng(0)
    for length in (0, 50, len(content) // 2, len(content) - PAGE, len(content) - 700):
        yield content[:length]
    blocks = [(start, bytes(PAGE)) for start in range(0, len(content), PAGE)]
    blocks += [(start, random.bytes(512)) for start in random.integers(0, len(content) // 512, 8) * 512]
    for start_of_block, block in blocks:
        yield content[:start_of_block] + block + content[start_of_block + len(block) :]


def test_a_damaged_store_is_mended_or_refused_and_never_misread(study, sound, tmp_path):
    users, kept, refused = all_users(sound), [], 0
    for number, content in enumerate(damaged_copies((sound.folder / "study.sqlite").read_bytes())):
        (folder := tmp_path / str(number)).mkdir()
        (folder / "study.sqlite").write_bytes(content)
        try:
            assert all_users(pb.Results(folder)).equals(users)
            assert pb.Results(folder).table.equals(sound.table)
        except pb.InputError as error:
            assert "Run the study's own command again" in str(error)
        before = snapshot(folder)
        try:
            with warnings.catch_warnings(record=True) as said:
                warnings.simplefilter("always")
                mended = run(study, folder)
        except pb.InputError as error:
            assert "no longer says which study it holds" in str(error)
            assert snapshot(folder) == before
            refused += 1
            continue
        assert_same_numbers(mended, sound)
        assert all_users(mended).equals(users)
        if said:
            assert (folder / "study.sqlite.damaged").read_bytes() == content
            kept.append(int((mended.table["seconds"] == sound.table["seconds"]).sum()))
    assert refused < len(kept)
    assert np.median(kept) >= len(sound.table) - 1


def test_a_full_disk_is_not_called_damage_and_the_study_resumes(study, sound, tmp_path):
    for size in (PAGE, (sound.folder / "study.sqlite").stat().st_size - 2 * PAGE):
        with pytest.raises(pb.InputError, match=r"Cannot use .*study\.sqlite: .*resumes"), files_limited_to(size):
            run(study, tmp_path)
    assert 0 < pb.Results(tmp_path).missing_cells < 5
    assert_same_numbers(run(study, tmp_path), sound)


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_still_keeps_a_second_run_out(study, sound, tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    (folder := tmp_path / "50% of #1?").mkdir()
    with writing(folder), pytest.raises(pb.InputError, match=r"Another run is writing.*delete .*\.running"):
        run(study, folder)
    assert_same_numbers(run(study, folder), sound)
    with Store.open(folder) as holder:
        holder._connection.execute("BEGIN EXCLUSIVE")
        assert not pb.Results(folder).missing_cells  # SQLite takes none either


def test_ctrl_c_twice_during_a_users_fit_ends_quietly(tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    model = f"{tmp_path / 'stuck.py'}:Stuck"
    with start("run", "--data", "demo", "--algorithm", model, "--jobs", 1, "--out", tmp_path / "out") as process:
        try:
            wait_until((tmp_path / "fitting").exists)
            process.send_signal(signal.SIGINT)
            assert "resumes" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            _, said = process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
    assert (process.returncode, said.strip()) == (130, "")
