import os
import signal
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import settings

from preabridge.cli.main import main
from preabridge.data import download
from preabridge.data.synthetic import synthetic

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# A shell starts its background jobs with SIGINT ignored, which the tests of Ctrl-C and their children would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def given(*places):
    """The first that the folder PREABRIDGE_TEST_DATA has, if that is set."""
    folder = os.environ.get("PREABRIDGE_TEST_DATA")
    return next((Path(folder, place) for place in places if folder and Path(folder, place).exists()), None)


@pytest.fixture(scope="session")
def movielens():
    """A release's path by its name. MovieLens may not be redistributed, and tests download nothing."""

    def find(name):
        found = given(f"data/{name}", f"data/{name}.zip") or download.cached(name)
        return found or pytest.skip(f"needs MovieLens: run `preabridge data fetch {name}`, or set PREABRIDGE_TEST_DATA")

    return find


@pytest.fixture(scope="session")
def shared():
    """Files made from MovieLens, and PREA's numbers on them, which no download holds."""
    if not (reference := given("reference")):
        pytest.skip("needs PREA's numbers on MovieLens: set PREABRIDGE_TEST_DATA")
    return reference.parent


@pytest.fixture(scope="session")
def prea_home():
    if not os.environ.get("PREA_HOME"):
        pytest.skip("needs the original PREA: set PREA_HOME")
    return Path(os.environ["PREA_HOME"])


def _small():
    return synthetic(users=60, items=80, ratings=1500, categories=6, seed=1)


@pytest.fixture(scope="session")
def small():
    return _small()


@pytest.fixture(scope="session")
def people():
    """The same, with the attribute that some mechanisms hide by default."""
    small = _small()
    return replace(small, user_attributes=small.user_attributes.assign(gender=[*"FMM"] * 20))


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Finished(stopped.value.code or 0, *capsys.readouterr())

    return run
