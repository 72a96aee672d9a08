import pytest

from preabridge.engines.prea.engine import PreaEngine
from tests.engines.prea.support import problem_of, stand_in_for
from tests.engines.support import as_prea, fit_and_predict


@pytest.fixture(scope="session")
def problem(small):
    return problem_of(small.split(0.7, seed=1))


@pytest.fixture
def behave(stand_in, problem, monkeypatch):
    """Runs the stand-in's model, in the place of one of PREA's algorithms."""
    engine = PreaEngine.find(stand_in)

    def run(behaviour, seed=0, stop=None, on=problem, name="avg"):
        stand_in_for(monkeypatch, name, behaviour)
        return fit_and_predict(engine, on, as_prea(name), seed, stop)

    return run


@pytest.fixture(scope="session")
def original(prea_home):
    return PreaEngine.find(prea_home)
