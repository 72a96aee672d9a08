"""Records what the original PREA computes on synthetic ratings, for tests that run without it.

    python -m tests.engines.record_prea [GROUP]

With no GROUP, PREA_HOME must be PREA 2.0 with UJMP. The ratings are stored too, as NumPy's draws may change.

A GROUP is a module of tests/engines/recorded/, whose results go beside it. Its CASES are (problem, algorithm, seed).
A problem is one of those stored, or one of its own PROBLEMS. Its COPIES may name, by algorithm, another environment
variable than PREA_HOME, since no one copy of PREA has all its algorithms right.
"""

import importlib
import json
import os
import sys
from pathlib import Path

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.data.synthetic import synthetic
from preabridge.engines.algorithms import ALGORITHMS
from preabridge.engines.interface import Problem
from preabridge.engines.prea.engine import PreaEngine
from tests.engines.support import as_prea, fit_and_predict

FILE = Path(__file__).with_name("recorded_prea.json")
GROUPS = Path(__file__).with_name("recorded")
FORMAT = 1
SAMPLED_PREDICTIONS = 16
CASES = [
    *((name, 1) for name in list(ALGORITHMS)[: list(ALGORITHMS).index("pmf") + 1]),
    *((name, 2**62 + 5) for name in ("random", "regsvd", "nmf", "pmf")),
    ("const:value=2.5", 1),
    ("userbased:similarity=cosine", 1),
    ("itembased:similarity=cosine", 1),
    ("userbased:k=3", 1),
    ("itembased:k=3", 1),
    ("regsvd:factors=3,rate=0.02,regulariser=0.05,rounds=30", 3),
    ("nmf:factors=2,regulariser=0.01,rounds=30,validation=0.1", 3),
    ("pmf:factors=3,rate=2,regulariser=0.1,momentum=0.5,rounds=30", 3),
]


def sample(predictions):
    return predictions[np.linspace(0, len(predictions) - 1, SAMPLED_PREDICTIONS).astype(int)]


def read():
    """The recorded problems by name, and the results on them."""
    problems, results = {}, []
    for recorded in (json.loads(file.read_text()) for file in (FILE, *sorted(GROUPS.glob("*.json")))):
        for name, stored in recorded["problems"].items():
            parts = (Matrix.of(*stored[part], tuple(stored["shape"])) for part in ("train", "test"))
            problems[name] = Problem(*parts, *stored["scale"])
        results += recorded["results"]
    return problems, results


def _problems():
    split = synthetic(users=40, items=300, ratings=1600, seed=3).split(0.6, seed=3)
    train, test, shape = split.train_matrix, split.test_matrix, split.train_matrix.shape
    random = np.random.default_rng(3)

    # Everybody adds the most rated items that they lack, as forging by most-voted does.
    users, items = np.meshgrid(np.arange(shape[0]), np.argsort(-train.item_counts, kind="stable")[:30])
    added = Matrix.of(users.ravel(), items.ravel(), random.integers(1, 6, users.size), shape)
    forged = train.union(added.where(~np.isin(added.pairs(), split.data.matrix.pairs())))

    def onto_ten(part):
        return part.with_values(2 * part.values - random.integers(0, 2, len(part)))

    def onto_fractions(part):
        return part.with_values(np.maximum(part.values - random.integers(0, 2, len(part)) / 2, 1))

    return {
        "plain": Problem(train, test, 1, 5),
        "sparse": Problem(train.where(random.random(len(train)) < 0.15), test.where(test.users % 7 > 0), 1, 5),
        "forged": Problem(forged, test, 1, 5),
        "empty": Problem(train.where(np.zeros(len(train), bool)), test, 1, 5),
        "one to ten": Problem(onto_ten(train), onto_ten(test), 1, 10),
        "fractions": Problem(onto_fractions(train), onto_fractions(test), 1, 5),
    }


def _stored(problem):
    parts = {"train": problem.train, "test": problem.held_out}
    lists = {name: [part.users.tolist(), part.items.tolist(), part.values.tolist()] for name, part in parts.items()}
    return {"shape": problem.train.shape, "scale": [problem.low, problem.high], **lists}


def _result(engine, name, problem, text, seed):
    outcome = fit_and_predict(engine, problem, as_prea(text), seed, None)
    result = {"problem": name, "algorithm": text, "seed": seed, "rounds": outcome.rounds}
    if not np.isfinite(outcome.predictions).all():
        return result | {"metrics": None, "sample": None}
    return result | {"metrics": outcome.metrics, "sample": sample(outcome.predictions).tolist()}


def record(engine):
    if engine.installation.version != "2.0" or engine.installation.ujmp is None:
        raise SystemExit("Recording needs PREA 2.0, for AvgP, with UJMP, for slopeone.")
    problems = _problems()
    results = [_result(engine, *named, *case) for named in problems.items() for case in CASES]
    _write(FILE, problems, results, prea=engine.identity())


def record_group(name):
    group = importlib.import_module(f"tests.engines.recorded.{name}")
    own, results = getattr(group, "PROBLEMS", {}), []
    problems = read()[0] | own
    for problem, text, seed in group.CASES:
        engine = PreaEngine.find(os.environ[getattr(group, "COPIES", {}).get(text.partition(":")[0], "PREA_HOME")])
        results.append(_result(engine, problem, problems[problem], text, seed) | {"prea": engine.installation.version})
    _write(GROUPS / f"{name}.json", own, results)


def _write(file, problems, results, **more):
    stored = {name: _stored(problem) for name, problem in problems.items()}
    recorded = {"format": FORMAT, **more, "problems": stored, "results": results}
    text = json.dumps(recorded, separators=(",", ":"), allow_nan=False)
    file.write_text(text.replace('{"problem"', '\n{"problem"') + "\n")


if __name__ == "__main__":
    record_group(sys.argv[1]) if len(sys.argv) > 1 else record(PreaEngine.find())
