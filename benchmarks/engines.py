"""The built-in engine beside the original PREA and Surprise, on one split."""

import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

import surprise

from benchmarks.data import dataset
from benchmarks.measuring import Inputs, print_heading, print_row
from preabridge.data.dataset import Split
from preabridge.engines.algorithms import Algorithm
from preabridge.engines.builtin.engine import BuiltinEngine
from preabridge.engines.prea.engine import PreaEngine
from preabridge.errors import InputError
from preabridge.evaluation.scoring import score
from preabridge.models.on_engine import OnEngine
from preabridge.models.scaled import problem_of
from preabridge.seeds import derive

WARM_UP_RUNS = 10
TIMINGS_A_SIDE = 10


def _neighbours(user_based: bool) -> Callable[[int], Any]:
    return lambda _: surprise.KNNWithMeans(50, sim_options={"name": "pearson", "user_based": user_based}, verbose=False)


def _factors(seed: int) -> Any:
    return surprise.SVD(n_factors=10, biased=False, lr_all=0.005, reg_all=0.1, random_state=seed)


# Surprise's nearest algorithm, from a seed. Those that have epochs are given as many as ours took.
NEAREST: dict[str, Callable[[int], Any]] = {
    "userbased": _neighbours(True),
    "itembased": _neighbours(False),
    "regsvd": _factors,
    "pmf": _factors,
    "nmf": lambda seed: surprise.NMF(n_factors=4, random_state=seed),
    "slopeone": lambda _: surprise.SlopeOne(),
}


def side_by_side(inputs: Inputs) -> None:
    split = dataset(inputs.train, inputs.test).split()
    original = PreaEngine.find(inputs.prea) if inputs.prea else None
    print_heading(
        f"Fit, predict and score on {split}, in ms: medians over {inputs.runs} seeds. "
        + (f"PREA {original.installation.version}." if original else "No PREA was given."),
        ["Algorithm", "Rounds", "Built-in", "PREA", "Times faster", "Surprise", "Times faster"],
    )
    algorithms = [Algorithm.parse(name) for name in NEAREST]
    for algorithm in algorithms * WARM_UP_RUNS:
        _builtin(split, algorithm, 0)
    for algorithm in algorithms:
        rounds, ours, preas, surprises = [], [], [], []
        for seed in range(inputs.runs):
            # Ours run on both sides of the slow ones, since a shared machine's speed drifts.
            timings = [_builtin(split, algorithm, seed) for _ in range(TIMINGS_A_SIDE)]
            rounds.append(timings[0][1])
            preas.append(_prea(original, split, algorithm, seed))
            surprises.append(_surprise(split, algorithm, seed, rounds[-1]))
            timings += [_builtin(split, algorithm, seed) for _ in range(TIMINGS_A_SIDE)]
            ours.append(median(seconds for seconds, _ in timings))
        counted = ", ".join(str(count) for count in rounds if count)
        print_row([algorithm.name, counted, 1000 * median(ours), *_against(preas, ours), *_against(surprises, ours)])


def _against(theirs: Sequence[float | None], ours: list[float]) -> list[object]:
    """Ratios are taken seed by seed, since the seed decides the number of rounds."""
    pairs = [(their, our) for their, our in zip(theirs, ours, strict=True) if their is not None]
    if not pairs:
        return ["not run", ""]
    return [1000 * median(their for their, _ in pairs), median(their / our for their, our in pairs)]


def _builtin(split: Split, algorithm: Algorithm, seed: int) -> tuple[float, int | None]:
    # Copies, so that nothing prepared for an earlier run is found again.
    train, test = (part.with_values(part.values) for part in (split.train_matrix, split.test_matrix))
    result = score(Split(split.data, train, test), OnEngine(algorithm, algorithm.name), BuiltinEngine(), seed)
    return result.seconds, result.rounds


def _prea(original: PreaEngine | None, split: Split, algorithm: Algorithm, seed: int) -> float | None:
    """Without the time that it takes to read its files. None if this copy, or this scale, does not allow the run."""
    if original is None or not split.data.scale.is_positive_whole:
        return None
    try:
        model = original.fit(problem_of(split), algorithm, derive(seed, "model"))
    except InputError:
        return None
    started = time.perf_counter()
    model.predict(split.test_matrix)
    return model.fit_seconds + time.perf_counter() - started


def _surprise(split: Split, algorithm: Algorithm, seed: int, rounds: int | None) -> float:
    """Without building its training set, and with MAE and RMSE alone."""
    reader = surprise.Reader(rating_scale=(split.data.scale.minimum, split.data.scale.maximum))
    train = surprise.Dataset.load_from_df(split.train, reader).build_full_trainset()
    test = list(split.test.itertuples(index=False, name=None))
    model = NEAREST[algorithm.name](seed)
    if rounds:
        model.n_epochs = rounds
    started = time.perf_counter()
    predictions = model.fit(train).test(test)
    surprise.accuracy.mae(predictions, verbose=False)
    surprise.accuracy.rmse(predictions, verbose=False)
    return time.perf_counter() - started
