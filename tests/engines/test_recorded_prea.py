"""Both engines against numbers recorded from the original, by tests/engines/record_prea.py."""

import numpy as np
import pytest

from preabridge.data.scale import Scale
from preabridge.engines.algorithms import preas
from preabridge.engines.choice import BuiltinEngine
from preabridge.engines.prea.engine import PreaEngine
from tests.engines.prea.support import runnable
from tests.engines.record_prea import read, sample
from tests.engines.support import as_prea, fit_and_predict, measure

PROBLEMS, RESULTS = read()
TOLERANCE = 1e-9

each_result = pytest.mark.parametrize(
    "recorded", RESULTS, ids=[f"{one['problem']}-{one['algorithm']}-{one['seed']}" for one in RESULTS]
)


def compare(recorded, outcome, metrics):
    if recorded["metrics"] is None:
        assert not np.isfinite(outcome.predictions).all()
        return
    assert sample(outcome.predictions).tolist() == pytest.approx(recorded["sample"], abs=TOLERANCE)
    assert outcome.rounds == recorded["rounds"]
    found = {name: value for name, value in metrics().items() if name in recorded["metrics"]}  # 1.2 lacks AvgP
    assert len(found) >= 7
    assert found == pytest.approx({name: recorded["metrics"][name] for name in found}, abs=TOLERANCE)


def test_every_built_in_algorithm_is_recorded():
    assert {one["algorithm"] for one in RESULTS} >= set(preas())


@each_result
def test_the_built_in_engine(recorded):
    problem = PROBLEMS[recorded["problem"]]
    outcome = fit_and_predict(BuiltinEngine(), problem, as_prea(recorded["algorithm"]), recorded["seed"], None)
    compare(
        recorded, outcome, lambda: measure(problem.held_out, outcome.predictions, Scale(problem.low, problem.high))[0]
    )


@each_result
def test_the_original(recorded, prea_home):
    engine = PreaEngine.find(prea_home)
    if as_prea(recorded["algorithm"]).faults.get(engine.installation.version):
        pytest.skip("this copy has a fault of its own")
    outcome = fit_and_predict(
        engine, PROBLEMS[recorded["problem"]], runnable(engine, recorded["algorithm"]), recorded["seed"], None
    )
    compare(recorded, outcome, lambda: outcome.metrics)
