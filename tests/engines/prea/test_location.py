import pickle
import shutil
import zipfile

import pytest

from preabridge.engines.prea import engine as engine_module
from preabridge.engines.prea.engine import PreaEngine
from preabridge.errors import EngineError, InputError
from tests.engines.prea.support import PREAS, STAND_IN_SOURCES, stand_in_for
from tests.engines.support import as_prea, fit_and_predict

METRICS_FILE = "prea/util/EvaluationMetrics.class"


def put(path, content=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def jar_of(path, files):
    with zipfile.ZipFile(put(path), "w") as jar:
        for name, content in files.items():
            jar.writestr(name, content)
    return path


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.class")}


@pytest.fixture
def runs(problem, monkeypatch):
    stand_in_for(monkeypatch, "avg", "sum")
    engine_module._toolkit.cache_clear()
    return lambda engine: (
        fit_and_predict(engine, problem, as_prea("avg"), 0, None).predictions[0] == problem.train.values.sum()
    )


@pytest.mark.parametrize("named", ["", "prea", "prea/build/classes", "packed", "packed/dist/prea.jar"])
def test_every_layout_gives_the_same_copy(stand_in, tmp_path, runs, named):
    root = tmp_path / "año 名 #1"
    shutil.copytree(stand_in, root / "prea/build/classes")
    jar_of(root / "packed/dist/prea.jar", files_in(stand_in))
    engine = PreaEngine.find(root / named)
    assert engine.identity() == PreaEngine.find(stand_in).identity()
    assert runs(engine)


def test_the_environment_names_the_default(stand_in, monkeypatch, tmp_path):
    monkeypatch.setenv("PREA_HOME", str(stand_in))
    assert PreaEngine.find(None) == PreaEngine.find(stand_in)
    with pytest.raises(EngineError, match="does not exist"):
        PreaEngine.find(tmp_path / "absent")
    monkeypatch.delenv("PREA_HOME")
    with pytest.raises(EngineError, match=r"Compiled classes .* --prea PATH or PREA_HOME"):
        PreaEngine.find(None)


def test_sources_and_other_files_are_told_apart(tmp_path):
    source = (STAND_IN_SOURCES / "EvaluationMetrics.java").read_bytes()
    put(tmp_path / "sources/src/main/java/prea/util/EvaluationMetrics.java", source)
    jar_of(tmp_path / "sources.jar", {"prea/util/EvaluationMetrics.java": source})
    put(tmp_path / "other/broken.jar", b"no zip")
    for name in ("sources", "sources.jar"):
        with pytest.raises(EngineError, match=r"only PREA's sources\. Compiled classes"):
            PreaEngine.find(tmp_path / name)
    for name in ("other", "other/broken.jar"):
        with pytest.raises(EngineError, match="no copy of PREA"):
            PreaEngine.find(tmp_path / name)


def test_versions_are_told_apart_and_never_guessed_between(tmp_path):
    put(tmp_path / "old" / METRICS_FILE, b"getMAE")
    put(tmp_path / "new" / METRICS_FILE, b"getMAE getAveragePrecision")
    old, new = (PreaEngine.find(tmp_path / name) for name in ("old", "new"))
    assert (old.identity()["version"], new.identity()["version"]) == ("1.2", "2.0")
    assert old.identity()["classes"] != new.identity()["classes"]
    with pytest.raises(EngineError, match="different copies"):
        PreaEngine.find(tmp_path)


@pytest.mark.parametrize("named", ["", "build/classes"])
@pytest.mark.parametrize("place", ["", "lib"])
def test_ujmp_is_found_and_its_sources_are_not(tmp_path, named, place):
    put(tmp_path / "build/classes" / METRICS_FILE)
    jar_of(tmp_path / place / "ujmp-1-sources.jar", {"org/ujmp/core/MatrixFactory.java": ""})
    without = PreaEngine.find(tmp_path / named)
    assert without.describe()[3].startswith("Cannot run slopeone, nlpmf, npca: it needs the UJMP library")
    with pytest.raises(InputError, match="UJMP"):
        without.check(as_prea("slopeone"))

    ujmp = jar_of(tmp_path / place / "ujmp-1.jar", {"org/ujmp/core/MatrixFactory.class": ""})
    assert PreaEngine.find(tmp_path / named).describe()[1:] == [f"UJMP: {ujmp}", f"Can run: {', '.join(PREAS)}"]


def test_the_edited_sgllorma_is_refused(tmp_path):
    put(tmp_path / METRICS_FILE)
    put(tmp_path / "prea/recommender/llorma/SingletonGlobalLLORMA.class", b"drugSim")
    with pytest.raises(InputError, match="edited"):
        PreaEngine.find(tmp_path).check(as_prea("sgllorma"))


def test_a_worker_needs_the_same_classes_at_the_same_path(stand_in, tmp_path, runs):
    classes = shutil.copytree(stand_in, tmp_path / "classes")
    sent = pickle.dumps(PreaEngine.find(classes))
    assert runs(pickle.loads(sent))
    assert files_in(classes) == files_in(stand_in)

    engine_module._toolkit.cache_clear()  # as in another process
    put(classes / "prea/Added.class")
    with pytest.raises(EngineError, match="differ from those that this run began with"):
        runs(pickle.loads(sent))
    shutil.rmtree(classes)
    with pytest.raises(EngineError, match=r"is missing\. Every worker needs"):
        runs(pickle.loads(sent))
