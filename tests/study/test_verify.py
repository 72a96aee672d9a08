from types import SimpleNamespace

import pandas as pd
import pytest

import preabridge as pb
from preabridge import api
from preabridge.engines.choice import BuiltinEngine
from preabridge.engines.interface import Predictions, Undefined
from preabridge.evaluation.metrics import METRICS
from preabridge.results.verification import verdict
from tests.study.studies import run


class StandIn:
    """Plays the original, with a fault of our choosing."""

    name = "prea"

    def __init__(self, shift):
        self.shift = shift

    def identity(self):
        return {"version": "stand-in"}

    def check(self, algorithm):
        return []

    def fit(self, problem, algorithm, seed, stop):
        if self.shift is None:
            raise Undefined("it would hang")
        model = algorithm.fit(problem, seed, stop)

        def predict(*asked):
            return Predictions(model.predict(*asked).values + self.shift)

        return SimpleNamespace(predict=predict, rounds=None, fit_seconds=0)


def original_is(monkeypatch, stand_in):
    monkeypatch.setattr(api, "open_engine", lambda name, _: stand_in if name == "prea" else BuiltinEngine())


def test_equal_numbers_pass(small, tmp_path, monkeypatch):
    original_is(monkeypatch, StandIn(0))
    rows = run(small, tmp_path, {"verify": 3}, as_prea=True).verification
    assert rows["as_stored"].all()
    assert "does not verify" not in verdict(rows)
    assert len(rows) == 3 * 3 * len(METRICS)
    assert len(rows[["repeat", "cell"]].drop_duplicates()) == 3
    assert (rows["difference"] == 0).all()


@pytest.mark.parametrize(("as_prea", "again"), [(False, ["regsvd", "pmf:mended=true"]), (True, ["pmf:mended=true"])])
def test_what_is_mended_is_verified_as_prea_computes_it(small, tmp_path, monkeypatch, as_prea, again):
    original_is(monkeypatch, StandIn(0))
    study = {"mechanisms": "optimal-suppression", "rho": None, "repeats": 1}
    results = run(small, tmp_path, {"verify": 2}, algorithms=["regsvd", "pmf:mended=true"], as_prea=as_prea, **study)
    preas = run(small, tmp_path / "prea", algorithms=["regsvd", "pmf"], as_prea=True, **study).table
    for metric in ("rmse", "ndcg"):
        assert set(results.verification.query("metric == @metric")["ours"]) == set(preas[metric])
    assert f"for {' and '.join(sorted(again))} both engines computed" in verdict(results.verification)


@pytest.mark.parametrize("shift", [0.01, None])
def test_other_numbers_fail_and_are_kept(small, tmp_path, monkeypatch, shift):
    original_is(monkeypatch, StandIn(shift))
    with pytest.raises(pb.VerificationError, match="FAILED on 2 cells"):
        run(small, tmp_path, {"verify": 2})
    assert not pd.read_csv(tmp_path / "verification.csv")["passed"].all()


def test_the_command_fails_and_the_report_says_so(cli, tmp_path, monkeypatch):
    original_is(monkeypatch, StandIn(0.01))
    done = cli(
        "run", "--data", "demo", "--mechanism", "OSTA", "--sigma", 0.5, "--repeats", 1, "--verify", 1, "--out", tmp_path
    )
    assert done.status == 1
    assert "Largest difference" in done.err
    assert "stand-in" in (tmp_path / "report.html").read_text()


def test_a_missing_original_is_refused_before_any_work(small, tmp_path, monkeypatch):
    monkeypatch.delenv("PREA_HOME", raising=False)
    with pytest.raises(pb.PreabridgeError, match="PREA_HOME"):
        run(small, tmp_path / "out", {"verify": 1})
    assert not (tmp_path / "out").exists()


def test_the_original_confirms_every_cell(small, tmp_path, prea_home):
    algorithms = ["userbased", "itembased", "regsvd", "nmf", "pmf"]
    rows = run(small, tmp_path, {"verify": 100}, algorithms=algorithms, sigma=[0.4, 0.9, 1], repeats=1).verification
    assert rows["cell"].nunique() == 9
    assert rows["passed"].all()


def test_a_study_on_the_original_gives_the_built_in_table(small, tmp_path, prea_home):
    ours, original = (
        run(small, tmp_path / engine, engine=engine, as_prea=engine != "prea").table for engine in ("builtin", "prea")
    )
    assert set(original["engine"]) == {"prea"}
    pd.testing.assert_frame_equal(ours[list(METRICS)], original[list(METRICS)], rtol=0, atol=1e-6)
