"""What the tests of studies share."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pandas as pd

import preabridge as pb

PATIENCE_SECONDS = 120
ARGUMENTS = {
    "mechanisms": ["optimal-both", "random-forgery"],
    "algorithms": ["userbased", "regsvd", "random"],
    "rho": [0.3],
    "sigma": [0.4],
    "repeats": 2,
    "seed": 5,
}


def run(data, folder, running=None, **changes):
    return pb.Study(data, **ARGUMENTS | changes).run(folder, report=False, progress=False, **running or {})


def assert_same_numbers(first, second):
    pd.testing.assert_frame_equal(
        first.table.drop(columns="seconds"), second.table.drop(columns="seconds"), check_exact=True
    )


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def stored_cells(folder):
    if not (folder / "study.sqlite").exists():
        return 0
    with closing(sqlite3.connect(folder / "study.sqlite", timeout=60)) as connection:
        return connection.execute("SELECT count(*) FROM cells").fetchone()[0]


def start(*arguments):
    command = [sys.executable, "-m", "preabridge", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
