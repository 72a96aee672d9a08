import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest

from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.algorithms import ALGORITHMS, preas
from preabridge.engines.interface import Problem
from preabridge.errors import InputError
from tests.engines.support import as_prea

STAND_IN_SOURCES = Path(__file__).with_name("stand_in")
PREAS = preas()


def compile_java(sources, classes, *options, release=17):
    javac = ["javac", "-J-XX:TieredStopAtLevel=1", "--release", str(release), *options]
    subprocess.run([*javac, "-d", classes, *sources], check=True)
    return classes


def compile_stand_in(classes):
    return compile_java(sorted(STAND_IN_SOURCES.glob("*.java")), classes)


def stand_in_for(monkeypatch, name, behaviour, class_name="Model"):
    """Has the stand-in's model run in the place of one of PREA's classes."""

    class StandIn(ALGORITHMS[name]):
        prea_class, weights_field = class_name, None

        def prea_arguments(self, problem):
            super().prea_arguments(problem)
            return [behaviour]

        def anchor(self):
            return None

    monkeypatch.setitem(ALGORITHMS, name, StandIn)


def problem_of(split):
    return Problem(split.train_matrix, split.test_matrix, int(split.data.scale.minimum), int(split.data.scale.maximum))


def grid(train, test, low=1, high=5):
    """A problem from two dense tables, with 0 for no rating."""

    def matrix(table):
        table = np.array(table, float)
        return Matrix.of(*table.nonzero(), table[table.nonzero()], table.shape)

    return Problem(matrix(train), matrix(test), low, high)


def runnable(engine, text):
    """The algorithm, or a skip if this copy of PREA cannot run it."""
    algorithm = as_prea(text)
    try:
        engine.check(algorithm)
    except InputError as refusal:
        pytest.skip(str(refusal))
    return algorithm


def run_threads():
    """The live Java threads that belong to runs of PREA."""
    groups = [thread.getThreadGroup() for thread in jvm.java_class("java.lang.Thread").getAllStackTraces().keySet()]
    return [group for group in groups if group is not None and group.getName() == "preabridge-prea"]


def stop_once_running(seconds):
    """An event that is set this long after a run of PREA has begun."""
    stop = threading.Event()

    def wait_and_set():
        while not run_threads():
            stop.wait(0.01)
        stop.wait(seconds)
        stop.set()

    threading.Thread(target=wait_and_set, daemon=True).start()
    return stop
