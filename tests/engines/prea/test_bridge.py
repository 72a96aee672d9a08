"""The loader and the facade, against stand-in classes: these need no PREA."""

import pickle
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.interface import Undefined
from preabridge.engines.prea import handover
from preabridge.engines.prea.engine import PreaEngine
from preabridge.errors import EngineError
from tests.engines.prea.support import grid, run_threads, stand_in_for, stop_once_running
from tests.engines.support import as_prea, score_as_prea


def test_predictions_come_back_in_the_order_of_the_test_ratings(behave, problem):
    expected = 1000 * (problem.held_out.users + 1) + problem.held_out.items + 1
    assert behave("cells").predictions.tolist() == expected.tolist()


def test_each_metric_comes_from_its_getter(behave):
    assert behave("plain").metrics == {
        "mae": 1,
        "rmse": 2,
        "asymm": 3,
        "hlu": 4,
        "ndcg": 5,
        "kendall": 6,
        "spearman": 7,
    }


def test_avgp_is_computed_from_the_predictions_of_a_version_without_it(behave, stand_in, small):
    behave("plain")
    result = score_as_prea(small.split(seed=1), "avg", PreaEngine.find(stand_in), 0)
    assert (result.engine, result.mae) == ("prea", 1)
    assert 0 < result.avgp < 1


def test_the_scale_is_ours_and_not_the_range_of_the_ratings(behave, problem):
    assert behave("scale", on=replace(problem, low=1, high=9)).predictions[0] == 901


@pytest.mark.parametrize("ratings", [(1, 3, 5), (1.5, 2.25, 4), (10, 40, 100)])
def test_ratings_arrive_whole_whether_or_not_an_arff_can_hold_them(behave, ratings):
    problem = grid([[*ratings, 0], [0, 0, 0, 0]], [[0, 0, 0, 2], [2, 0, 0, 0]], high=100)
    assert behave("sum", on=problem).predictions.tolist() == [sum(ratings)] * 2


def test_more_users_than_the_reader_has_room_for_do_not_go_through_it(behave, problem, monkeypatch):
    monkeypatch.setattr(handover, "MOST_USERS", problem.train.shape[0] - 1)
    monkeypatch.delattr(handover, "write_prea_files")
    assert behave("sum").predictions[0] == problem.train.values.sum()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda arff, split: arff.unlink(), "end the process with status 0. PREA printed: no file"),
        (lambda arff, split: arff.write_text(arff.read_text().replace(" 5,", " 5.0,")), r"\d ratings, not 1500"),
        (lambda arff, split: arff.write_text(arff.read_text().replace(" 5,", " 4,")), "loaded other ratings"),
        (lambda arff, split: arff.write_text(arff.read_text() + "{0 61}\n"), "loaded 61 users, not 60"),
        (lambda arff, split: split.write_text(split.read_text() * 2), "loaded 0 test ratings"),
    ],
)
def test_whatever_was_not_loaded_as_given_is_an_error(behave, monkeypatch, damage, message):
    write = handover.write_prea_files

    def write_and_damage(train, test, arff, split):
        write(train, test, arff, split)
        damage(arff, split)

    monkeypatch.setattr(handover, "write_prea_files", write_and_damage)
    with pytest.raises(EngineError, match=message):
        behave("plain")


def test_patched_code_computes_what_unpatched_code_does(behave, stand_in):
    url = jvm.java_class("java.net.URL")
    plain = jvm.java_class("java.net.URLClassLoader")(url[:]([url(f"{stand_in.as_uri()}/")]))
    expected = plain.loadClass("prea.recommender.Bytecode").getMethod("checksum").invoke(None)
    assert behave("bytecode").predictions[0] == expected


@pytest.mark.parametrize("seed", [0, 1, 2**63 - 1])
def test_draws_come_from_one_stream_with_the_seed(behave, seed):
    random = jvm.java_class("java.util.Random")
    stream = random(seed)
    assert behave("uniform", seed).predictions[0] == stream.nextDouble() + 10 * stream.nextDouble()
    stream = random(seed)
    first, second = (random(stream.nextLong()).nextGaussian() for _ in range(2))
    assert behave("gaussian", seed).predictions[0] == first + 10 * second


def test_draws_in_threads_repeat_by_seed(behave):
    results = [behave("draw-in-threads", seed).predictions[0] for seed in (1, 1, 1, 2)]
    assert results[0] == results[1] == results[2] != results[3]


def test_parallel_runs_share_no_statics_and_no_stream(behave):
    serial = [behave("draw-in-threads", seed).predictions[0] for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda seed: behave("draw-in-threads", seed).predictions[0], range(4))) == serial
        assert list(pool.map(lambda _: behave("count-fits").predictions[0], range(4))) == [1] * 4


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        ("exit", "tried to end the process with status 7"),
        ("fail", "IllegalStateException: broken, in prea.recommender.Model.buildModel. PREA printed: last words"),
        ("fail-in-thread", "ArithmeticException"),
        ("exhaust", "ran out of memory.*PREABRIDGE_HEAP"),
    ],
)
def test_a_failure_is_a_python_exception_and_the_next_run_works(behave, capfd, behaviour, message):
    with pytest.raises(EngineError, match=message) as caught:
        behave(behaviour)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert capfd.readouterr() == ("", "")
    assert behave("plain").predictions[0] == 3


def test_an_endless_loop_is_stopped_and_the_next_run_works(behave):
    stop = stop_once_running(0.2)
    with pytest.raises(CancelledError):
        behave("spin", stop=stop)
    assert run_threads() == []
    assert behave("plain").predictions[0] == 3


def test_threads_left_behind_are_stopped(behave, capfd):
    assert behave("leave-thread").predictions[0] == 3
    assert run_threads() == []
    assert capfd.readouterr() == ("", "")


def test_deep_recursion_has_room(behave):
    assert behave("recurse").predictions[0] == 200_000


def test_output_becomes_a_note(behave, capfd):
    assert behave("plain").notes == ()
    assert behave("print").notes == ("PREA printed: to out / to err",)
    assert len(behave("flood").notes[0]) < 10_000
    assert capfd.readouterr() == ("", "")


def test_rounds_are_counted(behave):
    outcome = behave("print-rounds", name="pmf")
    assert (outcome.rounds, outcome.notes) == (3, ())
    assert behave("plain").rounds is None


def test_the_jvms_settings_are_out_of_a_runs_reach(behave):
    behave("meddle")
    assert jvm.java_class("java.lang.System").getProperty("stand.in") is None
    assert str(jvm.java_class("java.util.Locale").getDefault().toString()) != "ko_KR"


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [("zero", "0 or missing"), ("other-cells", "0 or missing"), ("extra-cell", r"made \d+ predictions for")],
)
def test_predictions_that_do_not_match_the_test_ratings_are_no_result(behave, behaviour, message):
    with pytest.raises(Undefined, match=message):
        behave(behaviour)


def test_nan_predictions_leave_no_plausible_metric(behave, stand_in, small):
    behave("nan")
    result = score_as_prea(small.split(seed=1), "avg", PreaEngine.find(stand_in), 0)
    assert result.status == "undefined"
    assert np.isnan(list(result.metrics.values())).all()


def test_a_failed_llorma_is_not_passed_off_as_a_result(behave, problem):
    assert "100% of the predictions are nearly the same" in behave("plain", name="sgllorma").notes[0]
    assert behave("cells", name="sgllorma").notes == ()
    with pytest.raises(Undefined, match="diverged"):
        behave("print-nan-marks", name="sgllorma")
    assert "became NaN" in behave("print-nan-marks", name="sgllorma", on=replace(problem, high=9)).notes[0]


def test_the_classes_of_finished_runs_are_unloaded(behave):
    classes = jvm.java_class("java.lang.management.ManagementFactory").getClassLoadingMXBean()

    def loaded_after(runs):
        for _ in range(runs):
            behave("leave-thread")
            with pytest.raises(EngineError):
                behave("fail")
        jvm.java_class("java.lang.System").gc()
        return classes.getLoadedClassCount()

    before = loaded_after(2)
    assert loaded_after(20) - before < 80  # a run defines eight or more, so leaking would add 320


def test_a_model_keeps_its_classes_until_its_python_object_goes(behave, stand_in, problem):
    behave("cells")
    classes = jvm.java_class("java.lang.management.ManagementFactory").getClassLoadingMXBean()

    def loaded():
        jvm.java_class("java.lang.System").gc()
        return classes.getLoadedClassCount()

    models = [PreaEngine.find(stand_in).fit(problem, as_prea("avg"), 0) for _ in range(20)]
    pair = Matrix.of([2], [4], [np.nan], problem.train.shape)
    assert [model.predict(pair).values.tolist() for model in models] == [[3005]] * 20
    while_alive = loaded()
    del models
    assert while_alive - loaded() >= 20 * 5  # each has the five classes that it ran, at the least


def test_a_model_still_predicts_after_a_prediction_was_stopped(stand_in, problem, monkeypatch):
    stand_in_for(monkeypatch, "avg", "spin-on-many")
    model, stop = PreaEngine.find(stand_in).fit(problem, as_prea("avg"), 0), threading.Event()
    stop.set()
    with pytest.raises(CancelledError):
        model.predict(problem.held_out, stop)
    assert model.predict(Matrix.of([0], [0], [1], problem.train.shape)).values.tolist() == [3]


def test_factors_come_by_our_indices_and_are_fetched_once(stand_in, monkeypatch):
    stand_in_for(monkeypatch, "avg", "", "Factorised")
    model = PreaEngine.find(stand_in).fit(grid([[1, 2, 0], [3, 0, 0]], [[0, 0, 4], [0] * 3]), as_prea("avg"), 0)
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: model.factors(), range(4))
    assert all(other is first for other in others)
    assert first.users.tolist() == [[10, 11], [20, 21]]
    assert first.items.tolist() == [[-10, -11], [-20, -21], [-30, -31]]
    assert first.offset == 0.5


@pytest.mark.parametrize("class_name", ["Model", "Factorised$Otherwise"])
def test_a_class_that_does_not_predict_from_factors_gives_none(stand_in, problem, monkeypatch, class_name):
    stand_in_for(monkeypatch, "avg", "", class_name)
    assert PreaEngine.find(stand_in).fit(problem, as_prea("avg"), 0).factors() is None


def test_with_nothing_held_out_a_failed_llorma_is_still_noticed(stand_in, problem, monkeypatch):
    engine, whole = PreaEngine.find(stand_in), replace(problem, held_out=problem.train.where(problem.train.users < 0))
    stand_in_for(monkeypatch, "sgllorma", "print-nan-marks")
    with pytest.raises(Undefined, match="diverged"):
        engine.fit(whole, as_prea("sgllorma"), 0).predict(problem.held_out)
    with pytest.raises(Undefined, match="only the pairs held out"):
        engine.fit(whole, as_prea("spllorma"), 0)
