"""The mended similarities and rank against dense formulas, and every similarity in lists and for new users."""

import threading
from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import rankdata

from preabridge.data.matrix import Matrix
from preabridge.engines.algorithms.neighbours import MOST_RANKED_ITEMS
from preabridge.engines.choice import BuiltinEngine
from preabridge.engines.interface import NO_EVIDENCE, Problem, Request, Undefined
from preabridge.errors import InputError
from preabridge.support import cores
from tests.engines.prea.support import grid
from tests.engines.support import as_prea, fit_and_predict, fit_on, whole_table

FAULTY = ["msd", "mad", "invuserfreq"]
CHOICES = [
    "default_vote=3",
    "similarity=cosine,default_vote=2",
    *(f"similarity={name}{more}" for name in FAULTY for more in ("", ",default_vote=3", ",mended=true")),
]

each_method = pytest.mark.parametrize("name", ["userbased", "itembased"])


def table(seed, shape, density, whole=True):
    random = np.random.default_rng(seed)
    ratings = random.integers(1, 6, shape) if whole else random.uniform(1, 5, shape)
    return ratings * (random.random(shape) < density)


def fit(train, text):
    return fit_on(BuiltinEngine(), grid(train, np.zeros(train.shape)), as_prea(text), 0)


def mended_similarity(train, one, other, name, vote):
    rated = train > 0
    columns = rated[one] | rated[other] if vote else rated[one] & rated[other]
    pair = np.where(rated, train, vote)[[one, other]][:, columns]
    if name != "invuserfreq":
        return 1 / (1 + np.mean(np.abs(pair[0] - pair[1]) ** (2 if name == "msd" else 1))) if columns.any() else 0
    weights = np.log(len(train) / rated.sum(axis=0)[columns])
    if (np.ptp(pair[:, weights > 0], axis=1) == 0).any() if weights.any() else True:
        return 0
    (first, both), (_, second) = np.cov(pair, aweights=weights, ddof=0)
    return both / np.sqrt(first * second)


@each_method
@pytest.mark.parametrize("similarity", FAULTY)
@pytest.mark.parametrize(("density", "vote", "k"), [(0.25, 0, 50), (0.8, 0, 3), (0.4, 3, 3)])
def test_a_mended_similarity_follows_its_formula(name, similarity, density, vote, k):
    train = table(1, (14, 19), density, whole=False)
    means = train.sum(axis=1) / (train > 0).sum(axis=1)
    expected = np.full(train.shape, 3.0)
    for row in range(len(train)):
        similarities = np.array([mended_similarity(train, row, other, similarity, vote) for other in range(len(train))])
        for column in range(train.shape[1]):
            weights = similarities * (train[:, column] > 0)
            if len(best := np.argsort(-weights)[: min(k, np.count_nonzero(weights > 0))]):
                expected[row, column] = means[row] + np.average((train[:, column] - means)[best], weights=weights[best])
    given = train if name == "userbased" else train.T
    model = fit(given, f"{name}:k={k},similarity={similarity},mended=true" + (f",default_vote={vote}" if vote else ""))
    found = whole_table(model, len(given), given.shape)
    assert (found if name == "userbased" else found.T) == pytest.approx(expected.clip(1, 5), abs=1e-9)


@each_method
@pytest.mark.parametrize("choice", ["similarity=pearson", "similarity=cosine", "default_vote=3"])
def test_pearson_and_cosine_have_nothing_to_mend(name, choice):
    train = table(2, (12, 15), 0.5)
    plain, mended = (whole_table(fit(train, f"{name}:{choice}{more}"), 12, (12, 15)) for more in ("", ",mended=true"))
    assert plain.tolist() == mended.tolist()


@each_method
@pytest.mark.parametrize("similarity", FAULTY)
def test_a_faulty_similarity_has_a_caution_until_it_is_mended(name, similarity):
    [caution] = BuiltinEngine().check(as_prea(f"{name}:similarity={similarity}"))
    assert similarity in caution
    assert BuiltinEngine().check(as_prea(f"{name}:similarity={similarity},mended=true")) == []


def test_mended_invuserfreq_takes_more_users_than_items():
    train = table(3, (11, 4), 0.8)
    with pytest.raises(Undefined, match="mended=true"):
        fit(train, "itembased:similarity=invuserfreq")
    assert np.ptp(whole_table(fit(train, "itembased:similarity=invuserfreq,mended=true"), 11, train.shape)) > 0


def swept(model, users, shape, length=None, left_out=None):
    scores = np.full(shape, np.nan)
    for block in model.blocks(Request(np.array(users, np.int32), left_out or Matrix.empty(shape), length or shape[1])):
        scores[block.users, block.items] = block.scores
    return scores[users]


@each_method
@pytest.mark.parametrize("choice", CHOICES)
def test_lists_and_new_users_get_the_predictions(name, choice):
    train = table(4, (20, 30), 0.4)
    train[5] = train[:, 25] = 0
    model = fit(train, f"{name}:k=3,{choice}")
    expected, some = whole_table(model, 20, train.shape), [2, 5, 11]
    assert swept(model, some, train.shape).tolist() == expected[some].tolist()
    assert swept(model, list(range(20)), train.shape).tolist() == expected.tolist()

    # Known users come again as new ones, beside one who rated what nobody else did.
    again = np.vstack([train[some], np.where(np.arange(30) == 25, 4, train[0])])
    renewed = model.for_users(grid(again, again * 0).train)
    found = whole_table(renewed, 4, again.shape)
    assert found[:3].tolist() == expected[some].tolist()
    assert swept(renewed, [0, 1, 2, 3], again.shape).tolist() == found.tolist()


@pytest.mark.parametrize(("name", "shape"), [("userbased", (420, 30)), ("itembased", (30, 420))])
def test_lists_that_several_cores_make_get_the_predictions(name, shape, monkeypatch):
    monkeypatch.setattr(cores, "usable_cores", lambda: 3)
    model = fit(table(5, shape, 0.3), f"{name}:k=3")
    assert swept(model, list(range(shape[0])), shape).tolist() == whole_table(model, shape[0], shape).tolist()


@each_method
@pytest.mark.parametrize("choice", ["similarity=pearson", "similarity=cosine", *CHOICES])
@pytest.mark.parametrize("k", [1, 4, 500])
@pytest.mark.parametrize("bare", [False, True])
def test_only_pairs_that_cannot_enter_a_list_are_passed_over(name, choice, k, bare):
    train, length = table(k, (60, 70), 0.15), 3
    problem = replace(grid(train, train * 0), bare=bare)
    model = fit_on(BuiltinEngine(), problem, as_prea(f"{name}:k={k},{choice}"), 0)
    expected = np.where(train > 0, -np.inf, whole_table(model, 60, train.shape))
    found = swept(model, list(range(60)), train.shape, length, problem.train)
    given = ~np.isnan(found)
    assert found[given].tolist() == expected[given].tolist()
    assert given[(expected >= np.sort(expected)[:, [-length]]) | (expected == NO_EVIDENCE)].all()
    assert not given[train == 0].all()


def dense_rank(train, user, item, width):
    """The chance of each rating, or None if nobody else rated the item."""

    def positions(row):
        result = np.full(len(row), 0.5)
        result[row > 0] = rankdata(-row[row > 0]) / (np.count_nonzero(row) + 1)
        return result

    def distances(row):
        return 0.5 - others @ (positions(row) - 0.5) * 6 * (len(row) + 1) / (len(row) * (len(row) - 1))

    rest = np.delete(train, user, axis=0)
    others = np.array([positions(row) - 0.5 for row in rest])
    before = distances(train[user])
    weights = np.exp(-(((before - before.min()) / (np.ptp(before) + 1e-6)) ** 2) / 0.3) * (rest[:, item] > 0)
    after = np.array([distances(np.where(np.arange(train.shape[1]) == item, r, train[user])) for r in range(1, 6)])
    shares = np.exp(-((after - after.min(axis=0)) ** 2) / (1e-7 * width))
    chances = shares / shares.sum(axis=0) @ weights * (np.bincount(train[user], minlength=6)[1:] + 1)
    return chances / chances.sum() if weights.any() else None


@pytest.mark.parametrize(("seed", "density", "width"), [(1, 0.15, 0.02), (2, 0.6, 0.02), (3, 0.4, 500)])
def test_rank_follows_its_formula(seed, density, width):
    train = table(seed, (12, 16), density)
    test = (train == 0) & (table(seed + 10, train.shape, 0.4) > 0)
    chances = [dense_rank(train, user, item, width) for user, item in np.argwhere(test)]
    known = np.array([np.full(5, 0.2) if one is None else one for one in chances])
    mean, safest = (
        fit_and_predict(BuiltinEngine(), grid(train, test), f"rank:width={width},loss={loss}")
        for loss in ("mean", "asymmetric")
    )
    assert mean.predictions == pytest.approx(known @ np.arange(1, 6), abs=1e-8)
    assert mean.fallbacks == sum(one is None for one in chances)
    losses = known @ [[0, 0, 0, 7.5, 10], [0, 0, 0, 4, 6], [0, 0, 0, 1.5, 3], [3, 2, 1, 0, 0], [4, 3, 2, 0, 0]]
    assert losses[np.arange(len(known)), safest.predictions.astype(int) - 1] == pytest.approx(losses.min(axis=1))


def test_rank_is_undefined_where_its_distances_would_be():
    wide = Matrix.of([0, 1], [0, 1], [4.0, 2.0], (2, MOST_RANKED_ITEMS + 1))
    with pytest.raises(Undefined, match="overflow"):
        fit_and_predict(BuiltinEngine(), Problem(wide, wide.where(wide.users < 0), 1, 5), "rank")
    with pytest.raises(InputError, match="above 0"):
        fit(table(1, (3, 3), 1), "rank:width=0")


@pytest.mark.parametrize("text", ["rank", "userbased:default_vote=3"])
def test_long_predictions_can_be_stopped(text):
    train, stop = table(1, (3000, 200), 0.3), threading.Event()
    stop.set()
    with pytest.raises(CancelledError):
        fit(train, text).predict(grid(train, train == 0).held_out, stop)
    assert "preabridge-java" not in [thread.name for thread in threading.enumerate()]
