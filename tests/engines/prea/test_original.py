"""The original PREA itself. These run when PREA_HOME is set."""

from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pytest

from preabridge.data.load import load
from preabridge.data.matrix import Matrix
from preabridge.data.synthetic import synthetic
from preabridge.engines import jvm
from preabridge.engines.algorithms.neighbours import SIMILARITIES
from preabridge.engines.choice import BuiltinEngine
from preabridge.engines.interface import Problem, Undefined
from preabridge.engines.prea import handover
from preabridge.errors import EngineError
from tests.engines.prea.support import PREAS, grid, problem_of, run_threads, runnable, stop_once_running
from tests.engines.reference import reference_problem
from tests.engines.support import as_prea, fit_and_predict, score_as_prea, whole_table

SHORTENED = {
    "regsvd": "regsvd:rounds=20",
    "bpmf": "bpmf:factors=2,rounds=12",
    "nlpmf": "nlpmf:factors=2,rounds=1",
    "npca": "npca:rounds=3",
    "sgllorma": "sgllorma:rank=2,rounds=3,models=4",
    "spllorma": "spllorma:rank=2,rounds=10,models=7,threads=3",
}
RANDOMISED = {"random", "regsvd", "nmf", "pmf", "bpmf", "nlpmf", "npca", "sgllorma", "spllorma"}


@pytest.fixture
def run(original, problem):
    return lambda text, on=problem, seed=1, stop=None: fit_and_predict(
        original, on, runnable(original, text), seed, stop
    )


@pytest.mark.parametrize("name", PREAS)
def test_every_algorithm_repeats_by_seed_also_in_parallel(run, problem, capfd, name):
    text = SHORTENED.get(name, name)
    first = run(text)
    with ThreadPoolExecutor(2) as pool:
        again, other = pool.map(lambda seed: run(text, seed=seed), (1, 2))
    assert np.array_equal(first.predictions, again.predictions)
    assert np.array_equal(first.predictions, other.predictions) == (name not in RANDOMISED)
    assert first.metrics == again.metrics
    assert first.metrics["mae"] == pytest.approx(np.abs(first.predictions - problem.held_out.values).mean())
    assert run_threads() == []
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["regsvd", "nmf", "pmf", "bpmf"])
@pytest.mark.parametrize("count", [3, 20])
def test_the_factors_give_the_predictions_to_the_last_bit(original, problem, name, count):
    model = original.fit(problem, runnable(original, f"{name}:factors={count},rounds=5"), 1)
    factors, shape = model.factors(), problem.train.shape
    products = sum(np.outer(factors.users[:, one], factors.items[:, one]) for one in range(count))
    assert np.array_equal(factors.offset + products, whole_table(model, shape[0], shape))


@pytest.mark.parametrize("name", ["avg", "nlpmf", "sgllorma", "spllorma"])
def test_other_classes_have_no_factors(original, problem, name):
    assert original.fit(problem, runnable(original, SHORTENED.get(name, name)), 1).factors() is None


@pytest.mark.parametrize("name", PREAS)
def test_every_algorithm_ends_at_a_size_where_ujmp_uses_threads(run, name):
    large = problem_of(synthetic(users=110, items=120, ratings=2500, seed=1).split(0.9, seed=1))
    assert np.isfinite(run(SHORTENED.get(name, name), on=large).predictions).all()
    assert run_threads() == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name in PREAS if name != "spllorma"])
def test_with_nothing_held_out_any_pair_is_predicted(original, name):
    ratings = synthetic(users=25, items=30, ratings=300, seed=1).matrix
    train = ratings.where((ratings.users != 1) & (ratings.items != 2))  # so that one of each has no rating
    problem = Problem(train, train.where(train.users < 0), 1, 5)
    model = original.fit(problem, runnable(original, SHORTENED.get(name, name)), 1)
    assert np.isfinite(whole_table(model, 3, train.shape)).all()
    assert len(model.predict(problem.held_out).values) == 0


def test_each_similarity_and_default_voting_changes_the_result(run):
    texts = [f"userbased:k=5,similarity={name}{vote}" for name in SIMILARITIES for vote in ("", ",default_vote=3")]
    assert len({run(text).metrics["mae"] for text in texts}) == len(texts)


@pytest.mark.parametrize("text", ["userbased", "regsvd", "nmf", "random"])
def test_filling_the_matrix_directly_equals_reading_the_arff(run, monkeypatch, text):
    read = run(text)
    monkeypatch.setattr(handover, "fits_arff", lambda values: False)
    filled = run(text)
    assert np.array_equal(read.predictions, filled.predictions)
    assert read.metrics == filled.metrics


@pytest.mark.parametrize("text", ["sgllorma", "spllorma", "nlpmf", "npca", "itembased", "rank"])
def test_a_long_run_can_be_stopped(run, original, text):
    runnable(original, text)
    large = problem_of(synthetic(users=600, items=900, ratings=60_000).split(0.5))
    stop = stop_once_running(1.5)
    with pytest.raises(CancelledError):
        run(text, on=large, stop=stop)
    for worker in list(jvm._running):
        worker.join(30)
    assert run_threads() == []
    assert run("const").predictions[0] == 3


def test_a_missing_arff_does_not_end_the_process(run, monkeypatch):
    monkeypatch.setattr(handover, "write_prea_files", lambda *_: None)
    with pytest.raises(EngineError, match=r"end the process with status 0\. PREA printed: No such file"):
        run("avg")


def test_ratings_that_the_reader_drops_are_noticed(run, monkeypatch):
    write = handover.write_prea_files

    def write_floats(train, test, arff, split):
        write(train, test, arff, split)
        arff.write_text(arff.read_text().replace(" 5,", " 5.0,"))

    monkeypatch.setattr(handover, "write_prea_files", write_floats)
    with pytest.raises(EngineError, match="ratings, not 1500"):
        run("avg")


def test_rising_ratings_do_not_spoil_the_scale(run):
    assert run("const", on=grid([[1, 3, 0]], [[0, 0, 5]])).metrics["mae"] == 2


@pytest.mark.parametrize("name", ["userbased", "itembased"])
def test_the_default_k_works_on_toy_data(run, name):
    toy = grid([[1, 2, 5, 0], [1, 3, 5, 4], [2, 1, 4, 5]], [[0, 0, 0, 4], [0] * 4, [0] * 4])
    assert run(name, on=toy).predictions.tolist() == run(f"{name}:k=3", on=toy).predictions.tolist()


def test_a_diverged_fit_has_no_metrics(original, small):
    result = score_as_prea(small.split(seed=1), "regsvd:rate=5,rounds=5", original, 1)
    assert result.status == "undefined"
    assert np.isnan(result.ndcg)


def test_a_diverged_llorma_has_none_either(run):
    with pytest.raises(Undefined, match="diverged"):
        run("spllorma:rank=2,rate=50,rounds=5,models=3,threads=1,width=2")


def test_a_prediction_of_zero_is_no_result(run):
    with pytest.raises(Undefined, match="exactly 0"):
        run("const:value=0")


def test_an_empty_training_set_runs(original, small):
    split = small.hold_out(np.ones(len(small.matrix), bool))
    assert score_as_prea(split, "userbased", original, 1).predicted.tolist() == [3] * len(small.matrix)
    assert "training set is empty" in score_as_prea(split, "avg", original, 1).reason


def test_a_user_without_training_ratings_gets_what_prea_gives(run):
    cold = grid([[8, 9], [0, 0]], [[0, 0], [7, 0]], high=10)
    assert run("useravg", on=cold).predictions.tolist() == [5]  # not 5.5
    assert run("regsvd", on=cold).predictions[0] < 1


def test_users_without_test_ratings_count_in_the_ranking_metrics(run):
    metrics = run("itemavg", on=grid([[0, 0], [1, 2]], [[1, 2], [0, 0]])).metrics
    assert (metrics["mae"], metrics["ndcg"], metrics["kendall"]) == (0, 0.5, metrics["spearman"])
    assert np.isnan(metrics["hlu"])  # no test rating is above the midpoint


def test_thousands_of_tied_predictions_do_not_overflow_the_stack(run, original):
    if original.installation.version == "1.2":
        pytest.skip("1.2 compares every pair of a user's test ratings, which takes minutes")
    count = 20_000
    test = Matrix.of(np.zeros(count), np.arange(count), np.full(count, 4), (1, count))
    assert run("const", on=Problem(test.where(test.items < 0), test, 1, 5)).metrics["mae"] == 1


@pytest.mark.parametrize(("stretch", "shift"), [(0.5, 0), (4.5, -12.5)])
def test_fractional_and_negative_scales_are_mapped(original, small, stretch, shift):
    moved = load(small.ratings.assign(rating=small.ratings["rating"] * stretch + shift))
    plain = load(small.ratings)
    results = [score_as_prea(data.split(seed=1), "userbased", original, 1) for data in (plain, moved)]
    assert results[1].mae == pytest.approx(results[0].mae * stretch)


@pytest.mark.parametrize("locale", ["de-DE", "tr-TR", "ar-EG"])
def test_the_locale_changes_nothing(run, locale):
    expected = run("pmf")
    locales = jvm.java_class("java.util.Locale")
    before = locales.getDefault()
    locales.setDefault(locales.forLanguageTag(locale))
    try:
        found = run("pmf")
        assert locales.getDefault().toLanguageTag() == locale
    finally:
        locales.setDefault(before)
    assert (found.metrics, found.rounds) == (expected.metrics, expected.rounds)


def test_preas_own_split_of_movielens(original, shared):
    folder = shared / "data" / "prea"
    split = load(folder / "movieLens_100K.arff", split_file=folder / "movieLens_100K_split.txt").split()
    results = [score_as_prea(split, "userbased", engine, 0) for engine in (original, BuiltinEngine())]
    assert [(round(result.mae, 4), round(result.rmse, 4)) for result in results] == [(0.7258, 0.9305)] * 2
    assert results[0].metrics == pytest.approx(results[1].metrics, abs=1e-6)


@pytest.mark.parametrize("text", ["random", "regsvd:rounds=10", "nmf", "pmf:rounds=10"])
@pytest.mark.parametrize("training", ["half", "sparse", "forged"])
def test_the_engines_agree_seed_for_seed_on_movielens(run, shared, training, text):
    reference = reference_problem(shared, training)
    built_in = fit_and_predict(BuiltinEngine(), reference, as_prea(text), 7, None)
    assert np.abs(run(text, on=reference, seed=7).predictions - built_in.predictions).max() < 1e-6
