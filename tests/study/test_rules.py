"""A study says by which rules it ran, and never mixes two rules, two revisions, or numbers that an upgrade moved."""

import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import preabridge as pb
from preabridge.privacy.mechanisms import MECHANISMS
from preabridge.report.origins import rerun_of, revised_since
from preabridge.results.findings import findings
from preabridge.study import versions
from tests.study.studies import assert_same_numbers, snapshot

ALGORITHMS = ["regsvd:rounds=3", "pmf:mended=false", "itemavg:mended=true", "popular"]


def run(data, folder, mechanisms="OSTA", algorithms="itemavg", extend=False, **more):
    study = pb.Study(data, mechanisms, algorithms, **{"sigma": 0.5, "repeats": 1} | more)
    return study.run(folder, report=False, progress=False, extend=extend)


def execute(folder, *statement):
    with closing(sqlite3.connect(folder / "study.sqlite")) as store, store:
        return store.execute(*statement).fetchone()


def assert_refused(folder, message, running):
    before = snapshot(folder)
    with pytest.raises(pb.InputError, match=message):
        running()
    assert {path: found for path, found in snapshot(folder).items() if path.name != ".lock"}.items() <= before.items()


@pytest.mark.parametrize("as_prea", [False, True])
def test_a_study_gives_the_numbers_of_compare_and_says_which_are_mended(small, tmp_path, as_prea):
    results = run(small, tmp_path, algorithms=ALGORITHMS, as_prea=as_prea)
    metrics = ["rmse", "ndcg", "kendall", "ndcg@10"]
    expected = pb.compare(small, ALGORITHMS, train_ratio=0.5, metrics=metrics, as_prea=as_prea)
    pd.testing.assert_frame_equal(results.table.head(4)[metrics], expected[metrics])
    written = (pd.read_csv(tmp_path / name, dtype={"mended": "boolean"}) for name in ("results.csv", "summary.csv"))
    for table in (*written, results.compare(by="algorithm")):
        assert table["mended"].head(4).tolist() == [not as_prea, False, True, pd.NA]
    assert "not mended" in pb.format_comparison(results.compare(), "latex")


@pytest.mark.parametrize(("as_prea", "rank_on"), [(False, "train"), (True, "all")])
def test_selectors_see_test_ratings_only_as_prea(small, tmp_path, as_prea, rank_on):
    risk = run(small, tmp_path, suppress_by="least-voted", as_prea=as_prea).table["realised_risk_reduction"][1]
    each = {
        name: pb.perturb(small.split(), "OSTA", sigma=0.5, suppress_by="least-voted", rank_on=name, seed=0).summary
        for name in ("train", "all")
    }
    assert [name for name, summary in each.items() if summary["realised_risk_reduction"] == risk] == [rank_on]


@pytest.mark.parametrize(("as_prea", "way"), [(False, "without"), (True, "with")])
def test_a_folder_keeps_its_rules(small, tmp_path, as_prea, way):
    run(small, tmp_path, as_prea=as_prea)
    message = rf"differs in: rules .* run it {way} --as-prea"
    assert_refused(tmp_path, message, lambda: run(small, tmp_path, as_prea=not as_prea, extend=True))


@pytest.mark.parametrize("as_prea", [False, True])
def test_the_reports_study_file_repeats_the_study(small, tmp_path, as_prea):
    study = {"mechanisms": ["OSTA", "laplace:epsilon=4"], "suppress_by": "least-voted", "as_prea": as_prea}
    first = run(small, tmp_path / "first", **study)
    (tmp_path / "study.toml").write_text(rerun_of(first).study_file)
    again = pb.Study.from_file(tmp_path / "study.toml", data=small).run(tmp_path, report=False, progress=False)
    assert dict(again.table[["cell", "rmse"]].to_numpy()) == dict(first.table[["cell", "rmse"]].to_numpy())
    assert again.info["rules"] == first.info["rules"]


def test_the_command_takes_the_flag_and_names_the_rules(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("preabridge.api._draw", lambda *_: None)
    command = ("run", "--data", "demo", "--mechanism", "RSTA", "--sigma", 0.5, "--repeats", 1, "--algorithm", "avg")
    said = cli(*command, "--algorithm", "avg:mended=false", "--out", tmp_path / "a").out
    assert "Rules: mended" in said
    assert "; not mended: avg:mended=false" in said
    assert "Rules: as-prea" in cli(*command, "--as-prea", "--out", tmp_path / "b").out


class TestRevisions:
    BOTH = ("laplace:epsilon=4", "OSTA")

    @pytest.fixture
    def stored(self, small, tmp_path, monkeypatch):
        results = run(small, tmp_path, self.BOTH, repeats=2)
        laplace = MECHANISMS["laplace"]
        monkeypatch.setattr(type(laplace), "revision", laplace.revision + 1)
        return results

    def test_the_rest_of_the_study_may_resume_and_grow(self, small, tmp_path, stored):
        execute(tmp_path, "DELETE FROM cells WHERE key LIKE 'optimal%'")
        assert_same_numbers(run(small, tmp_path, self.BOTH, repeats=2), stored)
        grown = run(small, tmp_path, self.BOTH, repeats=2, sigma=[0.2, 0.5], extend=True)
        assert grown.info["revisions"] == stored.info["revisions"]
        assert "laplace are of another revision" in findings(grown, revised_since(grown))[0]

    @pytest.mark.parametrize(
        "gain", [{"repeats": 3}, {"algorithms": ["itemavg", "avg"]}, {"attacks": "link"}, {"metrics": "ndcg@5"}]
    )
    def test_the_mechanism_gains_nothing(self, small, tmp_path, stored, gain):
        larger = {"repeats": 2, "extend": True} | gain
        assert_refused(tmp_path, "of the mechanism laplace", lambda: run(small, tmp_path, self.BOTH, **larger))

    def test_a_parameter_that_it_has_lost_makes_no_other_study(self, small, tmp_path, stored):
        points = json.loads(execute(tmp_path, "SELECT json FROM facts WHERE name = 'points'")[0])
        points = [one | {"forged_values": "uniform"} if one["mechanism"] == "laplace" else one for one in points]
        execute(tmp_path, "UPDATE facts SET json = ? WHERE name = 'points'", (json.dumps(points),))
        assert run(small, tmp_path, self.BOTH, repeats=2).table["seconds"].equals(stored.table["seconds"])

    def test_it_resumes_only_where_it_has_no_cell_yet(self, small, tmp_path, stored):
        execute(tmp_path, "DELETE FROM cells WHERE key LIKE 'laplace%' AND repeat = 2")
        assert_refused(tmp_path, "of the mechanism laplace", lambda: run(small, tmp_path, self.BOTH, repeats=2))
        execute(tmp_path, "DELETE FROM cells WHERE key LIKE 'laplace%'")
        revisions = run(small, tmp_path, self.BOTH, repeats=2).info["revisions"]
        assert revisions["laplace"] == stored.info["revisions"]["laplace"] + 1


class TestUpgrades:
    @pytest.fixture
    def whole(self, small, tmp_path, monkeypatch):
        results = run(small, tmp_path, repeats=2, attacks="link")
        upgraded = {**versions.installed(), "numpy": "99"}
        monkeypatch.setattr(versions, "installed", lambda: upgraded)
        return results

    def resumed(self, data, folder):
        execute(folder, "DELETE FROM cells WHERE repeat = 2")
        return lambda: run(data, folder, repeats=2, attacks="link")

    def test_one_that_moves_no_number_is_recorded(self, small, tmp_path, whole):
        with pytest.warns(UserWarning, match="other versions of numpy"):
            resumed = self.resumed(small, tmp_path)()
        assert_same_numbers(resumed, whole)
        assert resumed.info["versions"][-1]["numpy"] == "99"

    @pytest.mark.parametrize(
        ("column", "cell", "figure"),
        [("scores", "none", "rmse"), ("measures", "optimal%", "suppressed"), ("measures", "optimal%", "link_rate")],
    )
    def test_one_that_moves_a_number_is_refused(self, small, tmp_path, whole, column, cell, figure):
        where = f"WHERE repeat = 1 AND key LIKE '{cell}'"
        stored = json.loads(execute(tmp_path, f"SELECT {column} FROM cells {where}")[0])
        stored.get("itemavg", stored)[figure] += 1
        execute(tmp_path, f"UPDATE cells SET {column} = ? {where}", (json.dumps(stored),))
        assert run(small, tmp_path, repeats=2, attacks="link").missing_cells == 0  # with nothing left, none is mixed
        assert_refused(tmp_path, f"versions of numpy .* other numbers: {figure}", self.resumed(small, tmp_path))
