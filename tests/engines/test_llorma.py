"""The built-in LLORMAs: what they refuse and note, and the mended spllorma against its formula."""

import threading
from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np
import pytest

import preabridge as pb
from preabridge.data.matrix import Matrix
from preabridge.data.synthetic import synthetic
from preabridge.engines.choice import BuiltinEngine
from preabridge.engines.interface import Undefined
from preabridge.engines.prea.engine import PreaEngine
from preabridge.errors import EngineError, InputError
from tests.engines.prea.support import grid, problem_of, runnable
from tests.engines.support import as_prea, fit_and_predict, fit_on, whole_table

SPLIT = synthetic(users=30, items=40, ratings=500, seed=4).split(0.7, seed=4)
PROBLEM = problem_of(SPLIT)
NOTHING_HELD_OUT = replace(PROBLEM, held_out=Matrix.empty(PROBLEM.train.shape))
PARALLEL = "spllorma:rank=2,rate=0.05,rounds=20,models=12,threads=2"
MENDED = f"{PARALLEL},mended=true"


def fit(text, problem=PROBLEM, seed=1, stop=None):
    return fit_on(BuiltinEngine(), problem, as_prea(text), seed, stop)


def table(text, problem=PROBLEM, seed=1):
    shape = problem.train.shape
    return whole_table(fit(text, problem, seed), shape[0], shape)


def run(text, problem=PROBLEM):
    return fit_and_predict(BuiltinEngine(), problem, text, 1)


class JavaRandom:
    """The generator that Java's documentation specifies."""

    def __init__(self, seed):
        self.state = (seed ^ 0x5DEECE66D) % 2**48

    def bits(self, count):
        self.state = (self.state * 0x5DEECE66D + 11) % 2**48
        return self.state >> (48 - count)

    def uniform(self, *shape):
        draws = [((self.bits(26) << 27) + self.bits(27)) / 2**53 for _ in np.ndindex(shape)]
        return np.reshape(draws, shape)

    def choice(self, choices):
        return choices[int(self.uniform() * len(choices))]

    def branch(self):
        high, low = self.bits(32), self.bits(32)
        return JavaRandom((high << 32) + low - (low >> 31 << 32))


def nearness(vectors, anchor, width):
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    angles = np.arccos(np.clip(units @ units[anchor], -1, 1))
    return np.maximum(0.75 * (1 - (angles / (np.pi / 2) / width) ** 2), 0)


def local_model(ratings, weights, random, rank, rate, regulariser, rounds):
    users, items = (random.uniform(count, rank) for count in ratings.shape)
    history = [np.inf]
    while len(history) <= rounds and (len(history) < 3 or abs(history[-1] - history[-2]) > 1e-4):
        errors = []
        for user, item in zip(*ratings.nonzero(), strict=True):
            p, q = users[user].copy(), items[item].copy()
            errors.append(ratings[user, item] - p @ q)
            users[user] += rate * (weights[user, item] * errors[-1] * q - regulariser * p)
            items[item] += rate * (weights[user, item] * errors[-1] * p - regulariser * q)
        history.append(np.mean(np.square(errors)))
    return users @ items.T


@pytest.mark.parametrize(("seed", "rank", "width"), [(1, 1, 0.8), (2, 3, 0.8), (3, 2, 0.15), (4, 2, 2)])
def test_mended_is_the_weighted_mean_of_all_its_models(seed, rank, width):
    draws = np.random.default_rng(seed)
    ratings = draws.integers(1, 6, (7, 9)) * (draws.random((7, 9)) < 0.5)  # with 9 items, hash order is ascending
    ratings[:, 0] = draws.integers(1, 6, 7)
    problem = grid(ratings, np.zeros_like(ratings))
    space, random = fit("regsvd", problem, seed).factors(), JavaRandom(seed)
    random.uniform(sum(ratings.shape), 10)  # regsvd's draws
    sums = totals = 0
    for _ in range(4):
        user = random.choice(range(len(ratings)))
        item = random.choice(ratings[user].nonzero()[0])
        weights = np.outer(nearness(space.users, user, width), nearness(space.items, item, width))
        sums += weights * local_model(ratings, weights, random.branch(), rank, 0.1, 0.01, 60)
        totals += weights
    expected = np.clip(np.divide(sums, totals, out=np.full(ratings.shape, 3.0), where=totals > 0), 1, 5)
    text = f"spllorma:rank={rank},rate=0.1,regulariser=0.01,rounds=60,models=4,width={width},mended=true"
    assert table(text, problem, seed) == pytest.approx(expected, abs=1e-9)


def test_mended_never_looks_at_the_test_set():
    test = PROBLEM.held_out
    others = [test.with_values(6 - test.values), test.where(test.items % 2 == 0), NOTHING_HELD_OUT.held_out]
    for held_out in others:
        assert np.array_equal(table(MENDED, replace(PROBLEM, held_out=held_out)), table(MENDED))


def test_by_default_the_test_ratings_choose_the_ensemble_for_every_pair():
    test = PROBLEM.held_out
    first_model = table(PARALLEL.replace("models=12", "models=3"))
    wanting_it = replace(PROBLEM, held_out=test.with_values(first_model[test.users, test.items]))
    assert np.array_equal(table(PARALLEL, wanting_it), first_model)
    assert not np.array_equal(table(PARALLEL), first_model)


def test_mended_has_no_use_for_threads():
    assert np.array_equal(table(MENDED.replace("threads=2", "threads=200")), table(MENDED))


def test_only_preas_has_a_caution():
    with pytest.warns(UserWarning, match="best on the test set"):
        assert "best on the test set" in pb.evaluate(SPLIT, PARALLEL, as_prea=True).notes[0]
    assert pb.evaluate(SPLIT, MENDED).notes == ()


@pytest.mark.filterwarnings("ignore:spllorma keeps")
def test_with_nothing_held_out_it_asks_for_mended():
    with pytest.raises(InputError, match=r"nothing is held out\. It needs mended=true"):
        pb.fit(SPLIT.data, PARALLEL, as_prea=True)


@pytest.mark.parametrize("problem", [PROBLEM, NOTHING_HELD_OUT], ids=["split", "whole"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "sgllorma:models=5,width=0.2",
            r"^The kernel gives \d+ of \d+ training ratings a weight of 0.*Raise the width",
        ),
        ("sgllorma:models=5,width=2,rate=50", r"^Training diverged:.*Lower the rate"),
        ("spllorma:models=3,width=2,rate=50,mended=true", r"^Training diverged:.*Lower the rate"),
    ],
)
def test_a_fit_that_became_nan_is_undefined_for_the_right_cause(problem, text, message):
    with pytest.raises(Undefined, match=message):
        fit(text, problem)


@pytest.mark.parametrize("problem", [PROBLEM, NOTHING_HELD_OUT], ids=["split", "whole"])
@pytest.mark.parametrize("text", ["sgllorma:models=5,width=0.2", "sgllorma:models=5,width=2,rate=50"])
def test_the_original_gives_the_same_cause(prea_home, problem, text):
    original = PreaEngine.find(prea_home)
    with pytest.raises(Undefined) as theirs:
        fit_and_predict(original, problem, runnable(original, text), 1)
    with pytest.raises(Undefined) as ours:
        fit(text, problem)
    assert str(theirs.value) == str(ours.value)


def test_nan_in_a_part_of_the_ratings_is_noted():
    calm, wild = np.ones((6, 6)), np.full((2, 2), 1000)
    ratings = np.block([[calm, np.zeros((6, 2))], [np.zeros((2, 6)), wild]])
    problem = grid(ratings, np.zeros_like(ratings), high=1000)
    found = fit("spllorma:models=2,width=2,rate=0.1,mended=true", problem).predict(problem.train)
    assert "some factors became NaN" in found.notes[0]
    assert found.values[-4:].tolist() == [500.5] * 4
    assert found.fallbacks == 4


def test_pairs_with_no_weight_are_counted_and_noted():
    found = run(f"{PARALLEL},width=0.01")
    assert found.fallbacks >= np.count_nonzero(found.predictions == 3) > 0.9 * len(found.predictions)
    assert "weights are all 0. Raise the width" in found.notes[0]


def test_nearly_constant_predictions_are_noted():
    assert "stopped early" in run("sgllorma:models=3,width=2,rate=0.01,regulariser=50").notes[0]


@pytest.mark.parametrize("name", ["sgllorma", "spllorma"])
def test_users_and_items_with_no_rating_are_counted(name):
    assert (
        run(f"{name}:width=2", grid([[4, 2, 0], [5, 0, 0], [0, 0, 0]], [[0, 0, 1], [0, 3, 0], [2, 0, 0]])).fallbacks
        == 2
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sgllorma:width=0", "width must be above 0"),
        ("spllorma:width=0,mended=true", "width must be above 0"),
        ("spllorma:models=8", "models must exceed threads"),
    ],
)
def test_parameters_that_have_no_result(text, message):
    with pytest.raises(InputError, match=message):
        fit(text)


@pytest.mark.parametrize("name", ["sgllorma", "spllorma"])
def test_an_anchor_needs_a_training_rating(name):
    with pytest.raises(Undefined, match="anchor"):
        fit(name, grid([[0, 0]], [[1, 2]]))


@pytest.mark.parametrize("name", ["sgllorma", "spllorma"])
def test_what_will_not_fit_in_memory_is_refused(name):
    problem = replace(PROBLEM, train=replace(PROBLEM.train, shape=(30, 1_000_000)))
    with pytest.raises(EngineError, match=r"needs at least [\d,]+ MB"):
        fit(f"{name}:rank=10000,models=10000", problem)


@pytest.mark.parametrize("name", ["sgllorma", "spllorma"])
def test_a_long_fit_can_be_stopped(name):
    problem, stop = problem_of(synthetic(users=100, items=100, ratings=5000).split(0.9)), threading.Event()
    threading.Timer(0.2, stop.set).start()
    with pytest.raises(CancelledError):
        fit(f"{name}:rank=20,rate=0.001,rounds=1000000,models=2000,width=2", problem, stop=stop)
    assert "preabridge-java" not in [thread.name for thread in threading.enumerate()]
