"""Fits that end in nonsense must not pass for results."""

import numpy as np
import pytest

import preabridge as pb
from preabridge.data.synthetic import synthetic
from preabridge.models.divergence import SOME_FAR

STOP_BY_VALIDATION = ["nmf:", "npca:", "sgllorma:models=4,"]


class Off:
    def __init__(self, by, every):
        self.by, self.every = by, every

    def fit(self, train):
        pass

    def predict(self, users, items):
        return 3.0 + self.by * (np.arange(len(users)) % self.every == 0)


@pytest.mark.parametrize(
    ("by", "every", "status", "notes"),
    [(6, 1, "ok", ()), (-7, 1, "ok", ()), (20, 100, "ok", (SOME_FAR,)), (8, 1, "undefined", ()),
     (22, 10, "undefined", ()), (-9, 1, "undefined", ()), (1e200, 10_000, "undefined", ())],
)  # fmt: skip
def test_predictions_far_outside_the_scale(small, by, every, status, notes):
    result = pb.evaluate(small.split(), Off(by, every))
    assert (result.status, result.notes, np.isnan(result.mae)) == (status, notes, status == "undefined")


def test_a_finite_divergence_is_undefined_and_gives_no_model(small):
    result = pb.evaluate(small.split(), "pmf:rate=1e9,mended=false")
    assert result.status == "undefined"
    assert "far outside the scale of 1 to 5" in result.reason
    with pytest.raises(pb.InputError, match="diverged"):
        pb.fit(small, "pmf:rate=1e9,mended=false")


def test_clamping_hides_no_divergence(small):
    assert "far outside the scale" in pb.evaluate(small.split(), "pmf:rate=1e9,rounds=1").reason
    with pytest.raises(pb.InputError, match="diverged"):
        pb.fit(small, "pmf:rate=1e9,rounds=1")


def test_knowing_nothing_on_a_high_scale_is_no_divergence(small):
    split = small.split()
    train, test = (part.assign(rating=part["rating"] + 95) for part in (split.train.iloc[:3], split.test))
    result = pb.evaluate(pb.Split(train, test), "regsvd:rate=0.0001,mended=false")
    assert (result.status, result.mae > 90) == ("ok", True)


@pytest.mark.parametrize("opening", STOP_BY_VALIDATION)
def test_with_no_validation_it_is_cautioned_or_mended(small, opening):
    def run(rounds, mended):
        return pb.evaluate(small.split(), f"{opening}validation=0,rounds={rounds},mended={mended}")

    with pytest.warns(UserWarning, match="after one round"):
        short, long = run(3, "false"), run(4, "false")
    assert short.rmse == long.rmse
    assert "after one round" in " ".join(long.notes)
    first, third, fourth = (run(rounds, "true") for rounds in (1, 3, 4))
    assert first.rmse != third.rmse != fourth.rmse
    assert fourth.rounds in (4, None)
    assert "after one round" not in " ".join(fourth.notes)


@pytest.mark.parametrize("opening", STOP_BY_VALIDATION)
def test_a_share_that_comes_to_no_rating_is_noted(opening):
    split = synthetic(20, 30, 300).split()
    assert "less than one rating" in " ".join(pb.evaluate(split, f"{opening}validation=0.001", as_prea=True).notes)
    assert "less than one rating" not in " ".join(pb.evaluate(split, f"{opening}validation=0.02", as_prea=True).notes)
