"""Ratings on any scale, through `evaluate`, on both engines."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from preabridge.data.scale import Scale
from preabridge.evaluation.compare import evaluate
from preabridge.evaluation.metrics import METRICS

SCALES = {
    "half stars": Scale(0.5, 5, 0.5),
    "1 to 10": Scale(1, 10),
    "0 to 4": Scale(0, 4),
    "-10 to 10": Scale(-10, 10),
    "-5 to -1": Scale(-5, -1),
}


@pytest.fixture(params=["builtin", "prea"])
def engine(request):
    if request.param == "prea":
        request.getfixturevalue("prea_home")
    return request.param


def stretched(values, scale):
    return scale.minimum + (values - 1) / 4 * (scale.maximum - scale.minimum)


def on_scale(data, scale, jitter=0.5):
    """The same tastes, on every step of another scale."""
    noise = np.random.default_rng(0).uniform(-jitter, jitter, len(data.matrix))
    values = scale.nearest_step(stretched(data.matrix.values + noise, scale))
    return replace(data, matrix=data.matrix.with_values(values), scale=scale)


@pytest.mark.parametrize("name", SCALES)
def test_command_scores_on_the_users_scale_and_says_when_it_mapped(cli, small, tmp_path, engine, name):
    split = on_scale(small, SCALES[name]).split(0.8)
    split.train.to_csv(tmp_path / "train.csv", index=False)
    split.test.to_csv(tmp_path / "test.csv", index=False)
    finished = cli(
        *("evaluate", tmp_path / "train.csv", "--test", tmp_path / "test.csv", "--engine", engine, "--json"),
        *("--algorithm", "useravg", "--algorithm", "userbased", "--algorithm", "avg"),
        *("--predictions", tmp_path / "predictions.csv"),
    )
    rows = {row["algorithm"]: row for row in json.loads(finished.out)}
    predicted = pd.read_csv(tmp_path / "predictions.csv").query("algorithm == 'useravg'")

    expected = split.test["user"].map(split.train.groupby("user")["rating"].mean())
    errors = expected - split.test["rating"]
    assert predicted["rating"].tolist() == split.test["rating"].tolist()
    assert predicted["prediction"].tolist() == pytest.approx(expected.tolist())
    assert rows["useravg"]["mae"] == pytest.approx(errors.abs().mean())
    assert rows["useravg"]["rmse"] == pytest.approx(np.sqrt((errors**2).mean()))
    assert rows["userbased"]["mae"] < rows["avg"]["mae"]
    for row in rows.values():
        assert row["engine"] == engine
        assert all(0 <= row[metric] <= 1 for metric in ("hlu", "ndcg", "kendall", "spearman", "avgp"))
        assert any("mapped" in note for note in row["notes"]) == (name != "1 to 10")


@pytest.mark.parametrize("algorithm", ["userbased", "itembased", "regsvd"])
@pytest.mark.parametrize("name", ["0 to 4", "-10 to 10"])
def test_shifting_and_stretching_the_ratings_does_the_same_to_the_predictions(small, engine, name, algorithm):
    plain = evaluate(small, algorithm, engine=engine)
    moved = evaluate(on_scale(small, SCALES[name], jitter=0), algorithm, engine=engine)
    np.testing.assert_allclose(moved.predicted, stretched(plain.predicted, SCALES[name]), atol=1e-9)


@pytest.mark.parametrize("name", SCALES)
def test_engines_agree(prea_home, small, name):
    data = on_scale(small, SCALES[name])
    ours, theirs = (evaluate(data, "itembased", as_prea=True, engine=engine) for engine in ("builtin", "prea"))
    np.testing.assert_allclose(ours.predicted, theirs.predicted, atol=1e-8)
    assert ours.metrics == pytest.approx(theirs.metrics, abs=0.005)


@pytest.mark.parametrize("value", [0, -2.5])
def test_a_constant_is_on_the_users_scale_and_may_be_zero(small, engine, value):
    score = evaluate(on_scale(small, SCALES["-10 to 10"]), f"const:value={value}", engine=engine)
    assert score.status == "ok"
    assert score.mae == pytest.approx((score.split.test["rating"] - value).abs().mean())


@pytest.mark.parametrize("name", SCALES)
def test_an_own_model_gets_the_ratings_unmapped_and_a_perfect_one_scores_best(small, name):
    data = on_scale(small, SCALES[name])
    truth = data.ratings.set_index(["user", "item"])["rating"]

    class Oracle:
        def fit(self, train):
            assert train["rating"].tolist() == truth[zip(train["user"], train["item"], strict=True)].tolist()

        def predict(self, users, items):
            return truth[zip(users, items, strict=True)]

    score = evaluate(data, Oracle)
    assert (score.mae, score.rmse, score.asymm, score.notes) == (0, 0, 0, ())
    assert (score.hlu, score.ndcg, score.avgp) == pytest.approx((1, 1, 1))


def test_divergence_is_undefined_in_every_metric(small, engine):
    score = evaluate(small, "regsvd:rate=5", engine=engine)
    assert score.status == "undefined"
    assert score.reason
    assert np.isnan([getattr(score, name) for name in METRICS]).all()
