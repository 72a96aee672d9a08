"""The built-in engine against what the original computed on MovieLens 100K."""

import numpy as np
import pandas as pd
import pytest

from preabridge.data.scale import Scale
from preabridge.engines.choice import BuiltinEngine
from tests.engines.reference import reference_problem
from tests.engines.support import as_prea, fit_and_predict, measure

DETERMINISTIC = [
    *(("half", name) for name in ("const", "avg", "useravg", "itemavg", "slopeone")),
    *((training, name) for training in ("half", "sparse", "forged", "empty") for name in ("userbased", "itembased")),
]
SEEDS = range(20)


@pytest.fixture(scope="module")
def recorded(shared):
    return pd.read_csv(shared / "reference" / "prea-metrics.csv", index_col=["train", "algorithm"]).sort_index()


def predict(problem, name, seed=0):
    return fit_and_predict(BuiltinEngine(), problem, as_prea(name), seed).predictions


def metrics(problem, name, seed=0):
    return measure(problem.held_out, predict(problem, name, seed), Scale(1, 5))[0]


def test_every_prediction(shared):
    recorded = pd.read_csv(shared / "reference" / "prea-predictions.csv.gz", index_col=["user", "item"]).sort_index()
    assert len(recorded.columns) == 7
    for column in recorded:
        training, name = column.split(":")
        assert np.abs(predict(reference_problem(shared, training), name) - recorded[column]).max() < 1e-8, column


@pytest.mark.parametrize(("training", "name"), DETERMINISTIC)
def test_every_metric_ties_included(shared, recorded, training, name):
    (expected,) = recorded.loc[[(training, name)]].to_dict("records")
    assert metrics(reference_problem(shared, training), name) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("name", ["regsvd", "nmf", "pmf"])
@pytest.mark.parametrize("training", ["half", "sparse", "forged"])
def test_unseeded_runs_of_the_original_lie_within_our_spread(shared, recorded, training, name):
    problem = reference_problem(shared, training)
    ours = pd.DataFrame([metrics(problem, name, seed) for seed in SEEDS])
    distances = (recorded.loc[[(training, name)]] - ours.mean()).abs() / ours.std()
    assert distances.max(axis=None) < 4


def test_pmf_has_no_prediction_without_ratings(shared):
    assert np.isnan(predict(reference_problem(shared, "empty"), "pmf")).all()
