import asyncio
import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cloudpickle
import numpy as np
import pandas as pd
import pytest

from preabridge.engines.algorithms import algorithm_in
from preabridge.errors import EngineError, InputError
from preabridge.evaluation.scoring import score
from preabridge.models.choice import recommenders
from preabridge.models.own import OwnRecommender

MODEL_FILE = """
from dataclasses import dataclass, field
import numpy as np
import taste_helpers

OFFSET = 0.25

@dataclass
class Mean:
    tags: set = field(default_factory=lambda: {"a", "b", "c", "d", "e"})
    weights: object = field(default_factory=lambda: np.arange(3000.0))
    generator: object = field(default_factory=np.random.default_rng)
    marker: object = field(default_factory=object)
    adjust: object = field(default_factory=lambda: lambda value: value + 0)

    def fit(self, train):
        self.mean = taste_helpers.middle(train["rating"]) + OFFSET

    def predict(self, users, items):
        return [self.adjust(self.mean) for user in users if "x" not in {"p", "q", "r"}]
"""
HELPERS_FILE = "def middle(values):\n    return values.mean()\n"


def run(recommender, split, seed):
    return recommender.fit(split, None, seed).predict(split.test_matrix).values


class Returns:
    def __init__(self, answer=lambda users: np.full(len(users), 3.0)):
        self.answer = answer

    def fit(self, train):
        pass

    def predict(self, users, items):
        return self.answer(users)


@pytest.fixture
def split(small):
    return small.split(seed=1)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working directory that holds a model, and whose modules are forgotten afterwards."""
    (tmp_path / "taste.py").write_text(MODEL_FILE)
    (tmp_path / "taste_helpers.py").write_text(HELPERS_FILE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [place for place in sys.path if place])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    for name in ("taste", "taste_helpers", "nmf", "broken"):
        sys.modules.pop(name, None)


def python(code, folder, **settings):
    finished = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=os.environ | settings, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.strip()


def test_model_sees_the_training_ratings_and_test_pairs_in_the_users_ids(small):
    names = np.array([f"user {number:03}" for number in small.user_ids], dtype=object)
    split = replace(small, user_ids=names, item_ids=small.item_ids * 7).split()
    seen = {}

    class Spy:
        def fit(self, train):
            seen["train"] = train

        def predict(self, users, items):
            seen["pairs"] = list(zip(users, items, strict=True))
            return np.arange(len(users))

    outcome = run(OwnRecommender.of(Spy), split, 0)
    pd.testing.assert_frame_equal(seen["train"], split.train)
    assert seen["pairs"] == list(zip(split.test["user"], split.test["item"], strict=True))
    assert outcome.tolist() == list(range(len(split.test)))


def test_model_cannot_alter_the_split(split):
    class Vandal:
        def fit(self, train):
            train.iloc[:, :] = 0

        def predict(self, users, items):
            users[:], items[:] = 0, 0
            return np.ones(len(users))

    train, test = split.train.copy(), split.test.copy()
    run(OwnRecommender.of(Vandal), split, 0)
    pd.testing.assert_frame_equal(split.train, train)
    pd.testing.assert_frame_equal(split.test, test)


def test_each_fit_gets_a_fresh_copy_of_the_model_as_it_was_given(split):
    class Counting:
        def __init__(self):
            self.fits = []

        def fit(self, train):
            self.fits.append(1)

        def predict(self, users, items):
            return [len(self.fits)] * len(users)

    original = Counting()
    model = OwnRecommender.of(original)
    assert run(model, split, 0)[0] == 1
    assert original.fits == []
    original.fits.append(1)
    assert run(model, split, 0)[0] == 1


def test_seed_suits_legacy_seeding_and_goes_only_to_a_fit_that_takes_one(split):
    class Seeded(Returns):
        def fit(self, train, *, seed):
            self.answer = lambda users: np.random.RandomState(seed).rand(len(users))

    class InScikitStyle(Seeded):
        def fit(self, train, random_state=None):
            super().fit(train, seed=random_state)

    first, again, other = (run(OwnRecommender.of(Seeded), split, 2**62 + step) for step in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert np.array_equal(run(OwnRecommender.of(InScikitStyle), split, 2**62), first)


def test_global_random_state_gives_the_same_numbers_in_threads_and_is_put_back(split):
    class Global(Returns):
        def fit(self, train):
            time.sleep(0.005)  # lets another thread in, if it may
            self.drawn = random.random()

        def predict(self, users, items):
            time.sleep(0.005)
            return self.drawn + np.random.rand(len(users))  # noqa: NPY002

    model, before = OwnRecommender.of(Global), random.getstate()
    alone = [run(model, split, seed) for seed in range(6)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda seed: run(model, split, seed), range(6)))
    assert np.array_equal(alone, together)
    assert not np.array_equal(alone[0], alone[1])
    assert random.getstate() == before


@pytest.mark.parametrize(
    "answer",
    [
        lambda users: pd.Series(np.arange(len(users)), index=np.arange(len(users))[::-1]),
        lambda users: pd.Series(range(len(users)), dtype="Float64"),
        lambda users: np.arange(len(users), dtype=np.float32),
        lambda users: np.arange(len(users)).astype(object),
        lambda users: (position for position in range(len(users))),
    ],
)
def test_predictions_are_read_by_position(split, answer):
    assert run(OwnRecommender.of(Returns(answer)), split, 0).tolist() == list(range(len(split.test)))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda users: np.ones(len(users) - 1), "wrong length"),
        (lambda users: np.ones((len(users), 1)), "shape"),
        (lambda users: 3.0, "a single float"),
        (lambda users: None, "None"),
        (lambda users: [[1], *np.ones(len(users) - 1)], "no list of numbers"),
        (lambda users: ["3"] * len(users), "not a number"),
        (lambda users: users > 0, "not a number"),
        (lambda users: users * 1j, "not a number"),
        (lambda users: np.where(users == 7, np.nan, 3), "NaN.*first for user 7"),
        (lambda users: np.where(users == 7, np.inf, 3), "infinity.*first for user 7"),
        (lambda users: [None] * len(users), "NaN"),
        (lambda users: np.ma.masked_equal(users, 7), "NaN.*first for user 7"),
    ],
)
def test_unusable_predictions_are_refused_by_name(split, answer, cause):
    with pytest.raises(InputError, match=f"Model mine returned .*{cause}"):
        run(OwnRecommender.of(Returns(answer), "mine"), split, 0)


def test_no_other_fit_comes_between_a_fit_and_its_predictions(split):
    shared = {}

    class KeepsItsStateOutside:
        def fit(self, train, seed):
            self.seed = shared["seed"] = seed
            time.sleep(0.02)

        def predict(self, users, items):
            return np.full(len(users), 3 + (shared["seed"] != self.seed))

    model = OwnRecommender.of(KeepsItsStateOutside)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda seed: score(split, model, None, seed).predicted[0], range(12))) == {3}


def test_exception_is_reported_with_the_model_and_its_line(split):
    class Broken(Returns):
        def fit(self, train):
            train["score"]

    with pytest.raises(EngineError, match=r"Broken failed in fit \(test_own.py, line \d+\): KeyError: 'score'"):
        run(OwnRecommender.of(Broken), split, 0)
    with pytest.raises(EngineError, match=r"Returns failed in predict.*SystemExit"):
        run(OwnRecommender.of(Returns(lambda users: sys.exit(0))), split, 0)


@pytest.mark.parametrize("kind", [StopIteration, StopAsyncIteration, GeneratorExit, asyncio.CancelledError])
def test_exceptions_that_python_treats_apart_are_reported_too(split, kind):
    def fail(*_):
        raise kind

    with pytest.raises(EngineError, match=rf"Returns failed in predict \(test_own.py, line \d+\): {kind.__name__}$"):
        run(OwnRecommender.of(Returns(fail)), split, 0)
    with pytest.raises(EngineError, match=rf"Model Unfit failed in fit .*: {kind.__name__}$"):
        score(split, OwnRecommender.of(type("Unfit", (Returns,), {"fit": fail})), None, 0)


@pytest.mark.parametrize("gather", [list, lambda lists: dict(enumerate(lists))])
def test_an_exception_in_a_lazy_list_is_reported_with_the_model(split, gather):
    class Lazy(Returns):
        def recommend(self, users, n):
            return gather((1 // 0 for _ in range(n)) for _ in users)

    with pytest.raises(EngineError, match=r"Lazy failed in recommend .*ZeroDivisionError"):
        OwnRecommender.of(Lazy).fit(split, None, 0).own_lists(np.arange(3), split.train_matrix, 5)


def test_objects_that_cannot_serve_are_refused():
    class Needy(Returns):
        def __init__(self, size):
            pass

    for given, cause in [(3, "no fit"), (Needy, "Needy .* without arguments"), (Returns(threading.Lock()), "copied")]:
        with pytest.raises(InputError, match=cause):
            recommenders(given)


def test_labels_are_unique():
    chosen = recommenders(["UserBased:k=20", Returns, Returns(), OwnRecommender.of(Returns, "avg"), "avg"])
    assert [one.label for one in chosen] == ["userbased:k=20", "Returns", "Returns (2)", "avg (2)", "avg"]
    assert recommenders(chosen) == chosen
    with pytest.raises(InputError, match="userbased is given twice"):
        recommenders(["userbased", "userbased:k=50"])
    with pytest.raises(InputError, match="at least one"):
        recommenders([])


def test_a_dict_labels_both_kinds():
    neighbours, mine = recommenders({"kNN": "userbased:k=20", "mine": Returns})
    assert (neighbours.label, neighbours.identity) == ("kNN", "userbased:k=20")
    assert mine.label == "mine"


@pytest.mark.parametrize("text", ["taste:Mean", "taste.py:Mean", "{folder}/taste.py:Mean"])
def test_text_finds_a_model_in_the_working_directory_or_a_file(folder, split, text):
    (model,) = recommenders(text.format(folder=folder))
    assert model.label == text.format(folder=folder)
    assert run(model, split, 0)[0] == pytest.approx(split.train["rating"].mean() + 0.25)


@pytest.mark.parametrize("name", ["nmf", "random"])
def test_a_module_may_share_its_name_with_an_algorithm_or_a_library(folder, name):
    (folder / f"{name}.py").write_text(MODEL_FILE)
    own, prea = recommenders([f"{name}:Mean", name])
    assert isinstance(own, OwnRecommender)
    assert prea.algorithm == algorithm_in(name)
    assert sys.modules["random"] is random


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("userbsed", "Did you mean 'userbased'"),
        ("userbsed:k=20", "Did you mean 'userbased'"),
        ("userbsed:cosine", "Did you mean 'userbased'"),
        ("userbased:cosine", "by name"),
        ("taste:Maen", "Did you mean 'Mean'"),
        ("taste.py", "taste.py:MyModel"),
        ("absent.py:Mean", "absent.py does not exist"),
        ("absent.inner:Mean", "No module called 'absent.inner'"),
        ("broken:Mean", r"broken.py, line 2.*No module named 'a_missing_library'"),
    ],
)
def test_mistakes_in_the_text_are_explained(folder, text, message):
    (folder / "broken.py").write_text("\nimport a_missing_library\n")
    with pytest.raises(InputError, match=message):
        recommenders(text)


def test_identity_is_the_same_in_another_process_and_after_a_run(folder, split):
    (model,) = recommenders("taste:Mean")
    run(model, split, 0)
    code = "from preabridge.models.choice import *; print(recommenders('taste.py:Mean')[0].identity)"
    assert python(code, folder, PYTHONHASHSEED="1") == model.identity == recommenders("taste:Mean")[0].identity


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("taste.py", "+ OFFSET", "- OFFSET"),
        ("taste.py", "0.25", "0.5"),
        ("taste.py", "value + 0", "value + 1"),
        ("taste_helpers.py", "mean", "median"),
    ],
)
def test_identity_follows_the_code(folder, file, old, new):
    before = recommenders("taste.py:Mean")[0].identity
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    del sys.modules["taste_helpers"]
    assert recommenders("taste.py:Mean")[0].identity != before


def test_identity_follows_the_settings():
    from sklearn.linear_model import Ridge

    def settings():
        bumped = np.zeros(3000)
        bumped[1500] = 1  # where an array's repr has only dots
        frames = [pd.DataFrame({"tag": ["a", last]}) for last in "bc"]
        return [1, 1.5, "1", {"k": 1}, {"k": 2}, np.zeros(3000), bumped, Ridge(1.0), Ridge(2.0), *frames]

    first, second = ([OwnRecommender.of(Returns(one)).identity for one in settings()] for _ in range(2))
    assert first == second
    assert len(set(first)) == len(first)


@pytest.mark.parametrize("text", ["taste:Mean", "taste.py:Mean"])
def test_pickle_runs_where_the_users_files_are_absent(folder, tmp_path_factory, split, text):
    (model,) = recommenders(text)
    elsewhere = tmp_path_factory.mktemp("worker")
    (elsewhere / "job").write_bytes(cloudpickle.dumps((model, split)))
    code = "import pickle; m, s = pickle.load(open('job', 'rb'))\n"
    code += "print(m.identity, m.fit(s, None, 0).predict(s.test_matrix).values[0])"
    assert python(code, elsewhere) == f"{model.identity} {run(model, split, 0)[0]}"
