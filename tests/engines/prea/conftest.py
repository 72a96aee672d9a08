import pytest

from preabridge.engines.algorithms import Algorithm
from preabridge.engines.prea import recipes
from preabridge.engines.prea.engine import PreaEngine
from tests.engines.prea.support import problem_of


@pytest.fixture(scope="session")
def problem(small):
    return problem_of(small.split(0.7, seed=1))


@pytest.fixture
def behave(stand_in, problem, monkeypatch):
    """Runs the stand-in's model, in the place of one of PREA's algorithms."""
    engine = PreaEngine.find(stand_in)

    def run(behaviour, seed=0, stop=None, on=problem, name="avg"):
        monkeypatch.setitem(recipes.CONSTRUCTORS, name, ("Model", behaviour))
        return engine.run(on, Algorithm.parse(name), seed, stop)

    return run


@pytest.fixture(scope="session")
def original(prea_home):
    return PreaEngine.find(prea_home)
