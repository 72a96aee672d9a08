"""Users' own Java recommenders, on the stand-in for PREA and, where PREA_HOME is set, on the original."""

import json
import os
import pickle
import runpy
import shutil
from concurrent.futures import CancelledError
from pathlib import Path

import numpy as np
import pytest

from preabridge.api import Study
from preabridge.data.load import load
from preabridge.data.matrix import Matrix
from preabridge.data.synthetic import synthetic
from preabridge.engines.choice import open_engine
from preabridge.engines.prea import own_class
from preabridge.errors import EngineError, InputError
from preabridge.evaluation.compare import compare, evaluate
from preabridge.models.choice import recommender, recommenders
from preabridge.models.fitting import fit as fit_and_keep
from preabridge.models.java import JavaModel
from tests.engines.prea.support import STAND_IN_SOURCES, compile_java, compile_stand_in, run_threads, stop_once_running
from tests.engines.support import whole_table

EXAMPLES = Path(__file__).parents[2] / "examples"
EXAMPLE = EXAMPLES / "lab" / "Biases.java"
SOURCES = STAND_IN_SOURCES.with_name("own")
SPLIT = synthetic(users=12, items=15, ratings=80, seed=2).split(0.7, seed=2)
SHAPE = SPLIT.train_matrix.shape

pytestmark = pytest.mark.filterwarnings("ignore:.*own version of PREA's prea.recommender.CustomRecommender")


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return compile_stand_in(tmp_path_factory.mktemp("stand-in") / "classes")


@pytest.fixture(scope="module")
def classes(stand_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "classes"
    return compile_java([*SOURCES.glob("*.java"), EXAMPLE], folder, "-cp", stand_in, release=8)


@pytest.fixture
def copied(classes, tmp_path):
    return shutil.copytree(classes, tmp_path / "classes")


@pytest.fixture
def engine(stand_in):
    return open_engine("builtin", stand_in)


@pytest.fixture
def fit(classes, engine):
    def fitted(*arguments, seed=0, stop=None, name="lab.Mine", classpath=classes):
        return JavaModel(name, *arguments, classpath=classpath).fit(SPLIT, engine, seed, stop)

    return fitted


@pytest.fixture
def value(fit):
    return lambda *arguments, **options: fit(*arguments, **options).predict(SPLIT.test_matrix).values[0]


def jar_of(folder, *inside):
    return shutil.make_archive(str(folder.parent / "-".join(["all", *inside])), "zip", folder, *inside)


def line_of(comment):
    lines = (SOURCES / "Mine.java").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if comment in line)


def check_the_example(classpath, prea, data):
    split = data.split(0.7, seed=1)
    ours = evaluate(split, JavaModel("lab.Biases", 5, classpath=classpath), prea=prea)
    in_python = evaluate(split, runpy.run_path(str(EXAMPLES / "own_model.py"))["Biases"](5))
    assert ours.predicted == pytest.approx(in_python.predicted)
    assert (ours.engine, ours.mae) == ("prea", pytest.approx(in_python.mae))


@pytest.mark.parametrize(("stretch", "shift"), [(1, 0), (4.5, -12.5)])
def test_the_example_equals_its_python_twin_on_any_scale(classes, stand_in, small, stretch, shift):
    check_the_example(classes, stand_in, load(small.ratings.assign(rating=small.ratings["rating"] * stretch + shift)))


def test_one_table_holds_rows_of_both_engines(classes, stand_in):
    table = compare(SPLIT, {"ours": "avg", "mine": JavaModel("lab.Mine", classpath=classes)}, prea=stand_in)
    assert table[["algorithm", "engine"]].to_numpy().tolist() == [["ours", "builtin"], ["mine", "prea"]]


def test_it_names_the_copy_that_runs_it_or_says_that_it_needs_one(classes, stand_in, engine, monkeypatch):
    model = JavaModel("lab.Mine", classpath=classes)
    assert model.engine_details(engine) == open_engine("prea", stand_in).identity()
    monkeypatch.delenv("PREA_HOME", raising=False)
    with pytest.raises(EngineError, match=r"lab\.Mine runs only on the original PREA.*--prea"):
        model.check(open_engine("builtin"))


def test_text_names_it_and_its_arguments(classes):
    model = JavaModel("lab.Mine", np.int64(10), 0.5, True, 'a, "b" (ñ)', classpath=classes)
    assert model.label == r'java:lab.Mine(10, 0.5, true, "a, \"b\" (ñ)")'
    assert recommender(model.label, classpath=classes) == model
    first, second = recommenders([model, model])
    assert (second.label, second.identity, second.arguments) == (f"{first.label} (2)", first.identity, first.arguments)
    assert recommenders({"mine": " java:lab.Mine "}, classes)[0].class_name == "lab.Mine"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((), 3),
        (("scale",), 501),
        ((7,), 107),
        ((7.0,), 207),
        ((2**40,), 200 + 2**40),
        ((10, 0.5, True, "@test"), 15.5),
    ],
)
def test_arguments_choose_the_constructor(value, arguments, expected):
    assert value(*arguments) == expected


def test_its_identity_follows_its_class_files_and_not_their_place(classes, copied):
    def identity(classpath, *arguments):
        return JavaModel("lab.Mine", *arguments, classpath=classpath).identity

    before = identity(classes)
    assert identity(copied) == identity(jar_of(copied)) == before != identity(classes, 1) != identity(classes, 1.0)
    tool = copied / "library" / "Tool.class"
    tool.write_bytes(tool.read_bytes().replace(b"odd", b"ODD"))
    assert identity(copied) != before


def test_libraries_and_resources_come_from_the_class_path(copied, value):
    library = Path(jar_of(copied, "library")).rename(copied.parent / "tool.jar")
    shutil.rmtree(copied / "library")
    for classpath in ([copied, library], f"{copied}{os.pathsep}{library}", [copied, copied.parent / "*"]):
        assert value("library", classpath=classpath) == 1
    (copied / "seven.txt").write_text("7")
    assert value("resource", classpath=copied) == value("resource", classpath=jar_of(copied)) == 7
    with pytest.raises(EngineError, match=r"needs the class library\.Tool, which is not on its class path, in lab"):
        value("library", classpath=copied)


def test_a_worker_needs_the_same_classes(copied, engine):
    model = pickle.loads(pickle.dumps(JavaModel("lab.Mine", 7, classpath=copied)))
    assert model.fit(SPLIT, engine, 0).predict(SPLIT.test_matrix).values[0] == 107
    own_class._toolkit.cache_clear()  # as in another process
    (copied / "library" / "Tool.class").unlink()
    with pytest.raises(EngineError, match=r"classes of lab\.Mine .* have changed .* every worker"):
        model.fit(SPLIT, engine, 0)
    shutil.rmtree(copied)
    with pytest.raises(EngineError, match=r"is missing, and lab\.Mine needs it.* every worker"):
        model.fit(SPLIT, engine, 0)


def test_the_template_may_be_edited_in_place(classes, stand_in, engine, value):
    name = "prea.recommender.CustomRecommender"
    assert value(name=name) == 501
    assert JavaModel(name, classpath=[classes, stand_in]).check(engine) == []
    assert JavaModel("lab.Mine", classpath=classes).check(engine) == [
        f"lab.Mine runs with its class path's own version of PREA's {name}."
    ]


def test_its_own_patches_change_no_result(copied, stand_in, value):
    file = "prea/recommender/Bytecode.class"
    (copied / file).write_bytes((stand_in / file).read_bytes().replace(b"Bytecode.java", b"Bytecode.mine"))
    assert value("bytecode", classpath=copied) == value("bytecode")


@pytest.mark.parametrize(
    "source",
    [
        *("Math", "StrictMath", "Random", "Random::new", "SplittableRandom", "ThreadLocalRandom", "shuffle"),
        *("parallel", "fixed-pool", "single-pool", "own-pool"),
    ],
)
def test_draws_repeat_by_seed(value, source):
    assert value(source, seed=1) == value(source, seed=1) != value(source, seed=2)
    assert run_threads() == []


@pytest.mark.parametrize("way", ["System.exit", "Runtime.exit", "Runtime.halt", "Runtime::halt", "caught-exit"])
def test_it_cannot_end_the_process(fit, way):
    with pytest.raises(EngineError, match=r"^lab\.Mine failed while fitting: it tried to end .* 7, in lab\.Mine"):
        fit(way)


@pytest.mark.parametrize("work", ["loop", "recursion", "stream", "wait", "loop-in-pool"])
def test_endless_work_is_stopped(fit, work):
    stop = stop_once_running(0.15)
    with pytest.raises(CancelledError):
        fit(work, stop=stop)
    assert run_threads() == []


def test_it_never_sees_a_test_rating_and_no_dummy_is_measured(fit):
    found = fit("peek").predict(SPLIT.test_matrix)
    assert (set(found.values), found.by_getter, found.notes) == ({1}, {}, ())
    assert fit("validate").predict(SPLIT.test_matrix).notes == ("lab.Mine printed: measured",)


def test_no_prediction_depends_on_what_else_is_asked(fit):
    everything = whole_table(fit("fickle"), SHAPE[0], SHAPE)
    assert len(np.unique(everything)) == everything.size
    model, random = fit("fickle"), np.random.default_rng(0)
    for share in (0.02, 0.1, 0.5):
        users, items = (random.random(SHAPE) < share).nonzero()
        pairs = Matrix.of(users, items, np.zeros(len(users)), SHAPE)
        assert model.predict(pairs).values.tolist() == everything[users, items].tolist()
    test = SPLIT.test_matrix
    assert model.predict(test).values.tolist() == everything[test.users, test.items].tolist()
    assert model.factors() is None


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        ("fail", rf"fitting: .*Exception: odd, in lab.Mine.built \(Mine.java:{line_of('in fitting')}\).*last words"),
        ("fail-later", rf"predicting: .*Bounds.*, in lab.Mine.predict \(Mine.java:{line_of('in predicting')}\)"),
        ("null", "evaluate returned null"),
        ("echo", "a new one of predictions"),
        ("gaps", r"gave no prediction for \d+ of \d+ pairs"),
    ],
)
def test_a_failure_names_the_users_class(value, behaviour, message):
    with pytest.raises((EngineError, InputError), match=rf"^lab\.Mine .*{message}"):
        value(behaviour)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("java:lab.Mien", "There is no class lab.Mien in .* Did you mean 'lab.Mine'"),
        ("java:Tool", "Did you mean 'library.Tool'"),
        ("java:lab/Mine.java", "no name of a Java class"),
        ("java:", "no name of a Java class"),
        ("java:lab.Mine(k=3)", "Write arguments as in"),
        ("java:lab.Mine(null)", "must be numbers"),
        ("java:library.Tool", "does not implement prea.recommender.Recommender"),
        ("java:lab.Mine$Unfinished", "it is abstract"),
        ("java:lab.Mine(true)", r"no constructor takes .* minimum, then true\. It has .*Mine\(int, int, int, int, int"),
    ],
)
def test_a_class_that_cannot_run_is_refused_beforehand(classes, engine, text, message):
    with pytest.raises(InputError, match=message):
        recommender(text, classpath=classes).check(engine)


def test_a_wrong_class_path_is_explained(classes):
    for classpath, message in [
        (None, "--classpath"),
        (classes / "nowhere", "does not exist"),
        (SOURCES, r"Mine\.java is not compiled"),
        (SOURCES / "Mine.java", "is no jar"),
        (classes / "lab", "the folder that directly holds lab/Mine.class"),
        (classes.parent, "the folder that directly holds lab/Mine.class"),
    ]:
        with pytest.raises(InputError, match=message):
            recommender("java:lab.Mine", classpath=classpath)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda file: file[:6] + (44 + 99).to_bytes(2) + file[8:], "compiled for Java 99, but .* javac --release"),
        (lambda file: file[:100], "class file of lab.Mine is damaged"),
    ],
)
def test_a_class_file_that_java_cannot_load_is_explained(copied, engine, edit, message):
    file = copied / "lab" / "Mine.class"
    file.write_bytes(edit(file.read_bytes()))
    with pytest.raises(InputError, match=message):
        JavaModel("lab.Mine", classpath=copied).check(engine)


def test_the_example_and_the_template_run_on_the_original(prea_home, tmp_path, small):
    preas = open_engine("prea").installation.classes
    check_the_example(compile_java([EXAMPLE], tmp_path, "-cp", preas), prea_home, small)
    template = JavaModel("prea.recommender.CustomRecommender", classpath=preas)
    assert set(evaluate(SPLIT, template).predicted) == {1}  # it clamps an estimate of 0


def test_one_of_preas_classes_gives_the_same_as_a_users_own(prea_home, small):
    split, preas = small.split(0.7, seed=1), open_engine("prea").installation.classes
    own = JavaModel("prea.recommender.matrix.RegularizedSVD", 10, 0.005, 0.1, 0, 9, False, classpath=preas)
    mine, theirs = (evaluate(split, one, engine="prea", seed=3) for one in (own, "regsvd:rounds=9"))
    assert mine.predicted.tolist() == theirs.predicted.tolist()
    assert mine.rmse == pytest.approx(theirs.rmse)


def test_it_is_saved_without_its_code_and_runs_in_commands_and_studies(cli, stand_in, copied, tmp_path):
    places, text, saved = ("--prea", stand_in, "--classpath", copied), "java:lab.Biases(5)", tmp_path / "model"
    data = "demo", "--first-users", 15
    model = fit_and_keep(load("demo", first_users=15), JavaModel("lab.Biases", 5, classpath=copied), prea=stand_in)
    assert cli("fit", *data, "--algorithm", text, "--out", saved, *places).status == 0
    assert "--classpath" in cli("recommend", saved, "--prea", stand_in).err
    done = cli("recommend", saved, "--user", 2, *places)
    assert done.out == model.recommend(2).to_csv(index=False)
    assert "is fitted again" in done.err

    done = cli("evaluate", *data, "--algorithm", "ease", "--baseline", text, "--json", *places)
    mine, ease = json.loads(done.out)
    assert (mine["engine"], ease["engine"], bool(mine["engine_details"]), ease["engine_details"]) == (
        "prea",
        "builtin",
        True,
        "",
    )
    study = Study(
        "demo", "RSTA", [text], sigma=0.5, repeats=1, metrics="ndcg@10", classpath=copied, prea=stand_in, first_users=15
    )
    row = study.run(tmp_path / "out", report=False, progress=False).table.iloc[0]
    assert (row["engine"], row["ndcg@10"]) == ("prea", mine["ndcg@10"])
