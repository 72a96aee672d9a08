import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from preabridge.cli.main import main
from preabridge.data.synthetic import synthetic

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """MovieLens and PREA's numbers on it, which may not be redistributed."""
    if not (SHARED / "reference").is_dir():
        pytest.skip("needs MovieLens and the reference numbers in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def prea_home():
    if not os.environ.get("PREA_HOME"):
        pytest.skip("needs the original PREA: set PREA_HOME")
    return Path(os.environ["PREA_HOME"])


@pytest.fixture(scope="session")
def small():
    return synthetic(users=60, items=80, ratings=1500, categories=6, seed=1)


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
