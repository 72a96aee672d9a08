from pathlib import Path

import pandas as pd
import pytest

import preabridge as pb

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def test_the_demo_study_prints_findings_and_learns_tastes(cli, tmp_path):
    done = cli("run", EXAMPLES / "demo.toml", "--repeats", 1, "--rho", "0.2,0.4", "--sigma", 0.5, "--out", tmp_path)
    assert done.status == 0
    assert str(tmp_path / "report.html") in done.out
    assert "builtin" in done.out
    table = pd.read_csv(tmp_path / "results.csv")
    assert (set(table["rho"]), set(table["sigma"]), set(table["repeat"])) == ({0, 0.2, 0.4}, {0, 0.5}, {1})
    assert set(table["algorithm"]) == {"userbased", "regsvd"}
    unpersonalised = pb.evaluate(pb.load("demo").split(), "itemavg").rmse
    assert (table.query("rho == 0 and sigma == 0")["rmse"] < unpersonalised).all()


def test_a_test_file_is_the_test_set_of_every_repeat(cli, small, tmp_path):
    pb.export(small.split(0.8), tmp_path)
    files = (
        "--data",
        tmp_path / "train.csv",
        "--test",
        tmp_path / "test.csv",
        "--categories",
        tmp_path / "categories.csv",
    )
    done = cli(
        "run", *files, "--scale", 1, 5, "--mechanism", "OFTA", "--rho", 0.3, "--repeats", 2, "--out", tmp_path / "out"
    )
    assert done.status == 0
    table = pb.Results(tmp_path / "out").table
    assert table.query("rho == 0")["mae"].tolist() == [pb.evaluate(small.split(0.8), "userbased").mae] * 2
    assert table.query("rho > 0")["mae"].nunique() == 2


def test_a_failed_cell_gives_status_1_and_the_reason(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Short:\n    def fit(self, train): pass\n    def predict(self, users, items): return [3.0]\n"
    )
    model = f"{tmp_path / 'mine.py'}:Short"
    done = cli(
        "run", "--data", "demo", "--algorithm", model, "--mechanism", "OSTA", "--sigma", 0, "--out", tmp_path / "out"
    )
    assert done.status == 1
    assert "Short returned the wrong length" in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--data", "demo", "--rho", "0.1,1.5"), "from 0 to 1"),
        (("--data", "demo", "--rho", "0.1;0.3"), "commas between"),
        (("--data", "demo", "--mechanism", "optimal-forgey"), "Did you mean 'optimal-forgery'"),
        (("--data", "demo", "--jobs", 0), "jobs must be"),
        (("--data", "absent.csv"), "absent.csv"),
        (("--data", "broken.csv"), "line 3"),
        (("absent.toml",), "absent.toml"),
        ((), "--data"),
    ],
)
def test_a_mistake_gives_a_message_and_makes_no_folder(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("broken.csv").write_text("user,item,rating\n1,1,4\n1,2,four\n2,1,3\n")
    done = cli("run", *arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert not Path("out").exists()


def test_half_stars_and_gaps_in_ids_run_a_whole_study(cli, movielens, tmp_path):
    data = movielens("ml-latest-small")
    done = cli(
        "run", "--data", data, "--mechanism", "OFSTA", "--rho", 0.3, "--sigma", 0.3, "--repeats", 1, "--out", tmp_path
    )
    assert done.status == 0
    table = pb.Results(tmp_path).table
    assert table["mae"].between(0.6, 0.9).all()
    assert table["notes"].str.contains("mapped from 0.5 to 5").all()
