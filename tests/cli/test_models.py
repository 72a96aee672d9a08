"""The commands fit, predict, recommend and tune, and the metrics of evaluate."""

import io
import json
import sys

import pandas as pd
import pytest

import preabridge as pb


@pytest.fixture
def ratings(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small.ratings.to_csv("ratings.csv", index=False)
    return "ratings.csv"


def table_of(done):
    assert done.status == 0, done.err
    return pd.read_csv(
        io.StringIO(done.out),
        converters=dict.fromkeys(["score", "prediction", "mae"], lambda text: float(text or "nan")),
    )


def test_a_model_is_fitted_once_and_then_asked(cli, ratings, tmp_path):
    done = cli("fit", ratings, "--algorithm", "pmf:factors=3", "--seed", 2, "--out", "models/m")
    assert (done.status, done.out) == (0, "")
    assert "pmf:factors=3 (engine: builtin; mended)" in done.err
    model = pb.fit(pb.load(ratings), "pmf:factors=3", seed=2)
    assert table_of(cli("recommend", "models/m")).equals(model.recommend())
    assert table_of(cli("recommend", "models/m", "--user", 7, "--user", 3, "-n", 2)).equals(model.recommend([7, 3], 2))
    (tmp_path / "pairs.csv").write_text("item;user\n5;9\n1;2\n5;9\n")
    expected = {"user": [9, 2, 9], "item": [5, 1, 5], "prediction": model.predict([9, 2, 9], [5, 1, 5]).tolist()}
    assert table_of(cli("predict", "models/m", "pairs.csv")).to_dict("list") == expected


def test_an_unknown_id_is_named_unless_the_fall_back_is_asked_for(cli, ratings, tmp_path):
    cli("fit", ratings, "--algorithm", "const:value=9", "--out", "m")
    (tmp_path / "pairs.csv").write_text("1,1\n=2+2,1\n")
    for command in (("predict", "m", "pairs.csv"), ("recommend", "m", "--user", 1, "--user", "=2+2", "-n", 1)):
        refused = cli(*command)
        assert (refused.status, refused.out) == (2, "")
        assert "no user '=2+2'" in refused.err
        table = table_of(cli(*command, "--fallback", "--clamp"))
        assert (table["user"].tolist(), table.iloc[0, -1]) == (["1", "'=2+2"], 5)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (("fit", "ratings.csv", "--algorithm", "avg", "--out", "./ratings.csv"), "is an input"),
        (("fit", "ratings.csv", "--algorithm", "avg", "--out", "."), "Name a file"),
        (("recommend", "ratings.csv"), "is not a model"),
        (("recommend", "nothing"), "no model file"),
        (("tune", "ratings.csv", "--algorithm", "regsvd", "--vary", "factors=2,rate=1"), "one parameter"),
        (("evaluate", "ratings.csv", "--algorithm", "ease", "--predictions", "p.csv"), "no predictions to write"),
        (("run", "--data", "demo", "--metric", "hit@1"), "--blind"),
    ],
)
def test_a_mistake_gets_a_message_and_costs_nothing(cli, ratings, tmp_path, command, said):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = cli(*command)
    assert (done.status, done.out) == (2, "")
    assert said in done.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_tune(cli, ratings):
    command = (
        "tune",
        ratings,
        "--algorithm",
        "userbased",
        "--vary",
        "k=1, 30",
        "--vary",
        "similarity=cosine",
        "--metric",
        "mae",
    )
    tuned = pb.tune(pb.load(ratings), "userbased", {"k": [1, 30], "similarity": ["cosine"]}, metric="mae")
    shown = ["k", "similarity", "mae", "algorithm", "engine"]
    assert table_of(cli(*command, "--format", "csv"))[shown].equals(tuned.table[shown])
    printed = cli(*command).out
    assert printed.endswith(f": {tuned.best}\n")
    assert f"{tuned.table['mae'][0]:.4f}" in printed


def test_evaluate_takes_metrics(cli, ratings):
    done = cli(
        "evaluate",
        ratings,
        "--algorithm",
        "regsvd",
        "--metric",
        "recall@5",
        "--metric",
        "rmse",
        "--relevant-from",
        3,
        "--json",
    )
    (row,) = json.loads(done.out)
    expected = pb.evaluate(pb.load(ratings), "regsvd", metrics=["recall@5", "rmse"], relevant_from=3).metrics
    assert dict(list(row.items())[2:4]) == expected


def test_escape_codes_in_ids_reach_a_file_but_no_terminal(cli, tmp_path, monkeypatch):
    frame = pd.DataFrame({"user": ["a", "a", "b"], "item": ["x", "\x1b[2J", "x"], "rating": [1, 5, 3]})
    model = pb.fit(pb.load(frame), "popular").save(tmp_path / "model")
    assert "\x1b[2J" in cli("recommend", model).out
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)
    assert "\\x1b[2J" in cli("recommend", model).out
