"""pmf's and nlpmf's mends, bpmf and npca, against plain formulas; and their cautions, limits and stopping."""

import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest

import preabridge as pb
from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.algorithms import dense
from preabridge.engines.choice import BuiltinEngine
from preabridge.engines.interface import Problem, Undefined
from preabridge.errors import EngineError
from tests.engines.prea.support import grid
from tests.engines.support import as_prea, fit_and_predict, fit_on, whole_table

ENGINE = BuiltinEngine()


def tables(seed, shape, share):
    """Training ratings, and all the others as test ratings."""
    random = np.random.default_rng(seed)
    ratings, trained = random.integers(1, 6, shape), random.random(shape) < share
    return ratings * trained, ratings * ~trained


def fitted(problem, text, seed=1, stop=None):
    return fit_on(ENGINE, problem, as_prea(text), seed, stop)


def numerical_slope(function, point, step=1e-5):
    return np.array([function(point + move) - function(point - move) for move in step * np.eye(len(point))]) / step / 2


@pytest.mark.parametrize("seed", range(3))
def test_mended_pmf_reaches_a_minimum_where_pmf_gives_up(seed):
    train, test = tables(seed, (12, 15), 0.5)
    problem = grid(train, test)

    def steepest_slope(model):
        factors = model.factors()

        def loss(point):
            users, items = np.split(point.reshape(-1, 2), [len(train)])
            penalty = 0.2 * np.add.outer((users**2).sum(axis=1), (items**2).sum(axis=1))
            return ((factors.offset + users @ items.T - train) ** 2 + penalty)[train > 0].mean()

        return np.abs(numerical_slope(loss, np.vstack([factors.users, factors.items]).ravel())).max()

    plain, mended = (fitted(problem, f"pmf:factors=2,rounds=3000,mended={flag}", seed) for flag in ("false", "true"))
    assert plain.rounds < 20
    assert mended.rounds == 3000
    assert steepest_slope(mended) < 1e-4 < steepest_slope(plain)


@pytest.mark.parametrize("seed", range(3))
def test_mended_nlpmf_climbs_the_likelihood(seed):
    train, test = tables(seed, (4, 40), 0.25)  # with so many held out, PREA's order of items differs from its values'
    stream, generator = jvm.java_class("java.util.Random")(seed), jvm.java_class("java.util.Random")
    places = [0.001 * generator(stream.nextLong()).nextGaussian() for _ in range(80)]
    point = np.array([*np.log([2000, 1, 0.11, 5]), *places])

    def covariance(point):
        (width, rbf, bias, noise), places = np.exp(point[:4]), point[4:].reshape(-1, 2)
        return rbf * np.exp(-width / 2 * ((places[:, None] - places) ** 2).sum(axis=2)) + bias, noise

    def own_covariance(point, rated):
        signal, noise = covariance(point)
        return signal[np.ix_(rated, rated)] + noise * np.eye(rated.sum())

    velocity = 0
    for row in [*train, *train]:

        def twice_log_likelihood(point, rated=row > 0, values=row[row > 0]):
            own = own_covariance(point, rated)
            return -np.linalg.slogdet(own)[1] - values @ np.linalg.solve(own, values)

        velocity = 0.9 * velocity + 0.0001 * numerical_slope(twice_log_likelihood, point, 1e-6)
        point = point + velocity
    signal = covariance(point)[0]
    expected = [signal[:, row > 0] @ np.linalg.solve(own_covariance(point, row > 0), row[row > 0]) for row in train]

    mended, plain = (
        whole_table(
            fitted(grid(train, test), f"nlpmf:factors=2,inverse_width=2000,mended={flag}", seed), 4, train.shape
        )
        for flag in ("true", "false")
    )
    assert mended == pytest.approx(np.array(expected), abs=1e-6)
    assert np.abs(plain - expected).max() > 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_a_round_of_npca_is_one_of_expectation_maximisation(seed, monkeypatch):
    monkeypatch.setattr(dense, "BLOCK_ITEMS", 8)
    train, test = tables(seed, (30, 21), 0.5)
    given = train[train > 0]
    # At the start the items are independent, so what a user did not rate has the prior's mean and variance.
    surprises = np.where(train > 0, train - given.mean(), 0)
    mean = given.mean() + surprises.mean(axis=0)
    covariance = surprises.T @ surprises / len(train) + np.diag(given.var() * (train == 0).mean(axis=0))
    expected = [
        mean + covariance[:, rated] @ np.linalg.solve(covariance[np.ix_(rated, rated)], (row - mean)[rated])
        for row, rated in zip(train, train > 0, strict=True)
    ]
    found = whole_table(fitted(grid(train, test), "npca:validation=0,rounds=2"), 30, train.shape)
    assert found == pytest.approx(np.clip(expected, 1, 5), abs=1e-9)


def test_bpmf_gives_its_factors_and_takes_new_users(small):
    with pytest.warns(UserWarning, match="last sample"):
        model = pb.fit(small, "bpmf:factors=3", as_prea=True)
    user, item = model.user_ids[3], model.item_ids[5]
    product = model.user_factors.loc[user] @ model.item_factors.loc[item]
    assert model.predict([user], [item]) == pytest.approx([model.offset + product])
    assert len(model.recommend_for({item: 5}, n=4)) == 4


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("bpmf", "last sample"),
        ("nlpmf", "can only grow"),
        ("nlpmf:mended=true", None),
        ("npca", None),
        ("npca:rounds=1", "learns nothing"),
        ("npca:validation=0", "after one round"),
    ],
)
def test_cautions(text, said):
    assert [said in caution for caution in ENGINE.check(as_prea(text))] == ([True] if said else [])


@pytest.mark.parametrize(("high", "notes"), [(5, 0), (10, 1)])
def test_npca_says_when_its_3_is_not_the_middle(high, notes):
    outcome = fit_and_predict(ENGINE, grid([[4, 2, 0], [0, 0, 0]], [[0, 0, 1], [5, 0, 0]], high=high), "npca")
    assert (outcome.predictions[1], len(outcome.notes)) == (3, notes)


@pytest.mark.parametrize("name", ["bpmf", "nlpmf", "npca"])
def test_predictions_for_unrated_users_and_items_are_counted(name):
    problem = grid([[4, 2, 0], [0, 0, 0], [1, 0, 0]], [[0, 0, 1], [5, 0, 0], [0, 3, 0]])
    assert fit_and_predict(ENGINE, problem, name).fallbacks == 2


@pytest.mark.parametrize(
    ("text", "said"), [("npca:validation=0", "cannot invert"), ("nlpmf:rbf_variance=0", "above 0")]
)
def test_what_rounding_would_decide_is_undefined(text, said):
    with pytest.raises(Undefined, match=said):
        fitted(grid([[1, 5, 3, 3], [5, 1, 3, 3]], np.zeros((2, 4))), text)


def test_tables_that_will_not_fit_are_refused():
    shape = (1, 2_000_000)
    everything = Matrix.of(np.zeros(shape[1]), np.arange(shape[1]), np.arange(shape[1]) % 5 + 1, shape)
    for name in ("nlpmf", "npca"):
        with pytest.raises(EngineError, match=f"{name} needs"):
            fitted(Problem(everything, Matrix.empty(shape), 1, 5), name)


@pytest.mark.parametrize("text", ["bpmf:factors=1500", "nlpmf:rounds=1000000000", "npca"])
def test_a_fit_can_be_stopped(text):
    stop = threading.Event()
    stop.set()
    with pytest.raises(CancelledError):
        fitted(grid(*tables(0, (20, 30), 0.5)), text, stop=stop)
    assert "preabridge-java" not in [thread.name for thread in threading.enumerate()]
