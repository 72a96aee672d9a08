"""popular, ease, puresvd and ials against their definitions, worked out densely."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import preabridge as pb
from preabridge.engines import choice
from preabridge.engines.algorithms import dense, rankers


@pytest.fixture(params=["ratings", "binary"])
def weights(request):
    return request.param


@pytest.fixture
def rated(small, weights):
    table = np.zeros(small.matrix.shape)
    table[small.matrix.users, small.matrix.items] = 1 if weights == "binary" else (small.matrix.values - 1) / 4
    return table


def assert_scores(data, algorithm, expected, **tolerance):
    lists = pb.fit(data, algorithm).recommend(n=80)
    assert len(lists) == 60 * 80 - len(data.matrix)
    assert lists["score"].to_numpy() == pytest.approx(expected[lists["user"] - 1, lists["item"] - 1], **tolerance)


def test_popular_counts_ratings(small):
    assert_scores(small, "popular", np.tile(small.ratings["item"].value_counts().sort_index(), (60, 1)))


def test_one_star_is_no_liking():
    data = pb.load(Path(__file__).with_name("dislikes-as-likes.csv"))
    assert pb.fit(data, "ease").recommend("me", n=1)["item"].tolist() == ["kept"]
    assert pb.fit(data, "ease:weights=binary").recommend("me", n=1)["item"].tolist() == ["hated"]


@pytest.mark.parametrize("algorithm", ["ease", "puresvd", "ials"])
def test_ratings_that_are_all_the_lowest_still_give_lists(small, algorithm):
    model = pb.fit(pb.load(small.ratings.assign(rating=1), scale=(1, 5)), algorithm)
    assert len(model.recommend(1)) == len(model.recommend_for({1: 1})) == 10


@pytest.mark.parametrize("few_users", [1, 4])
def test_ease_regresses_each_item_on_all_the_others(small, rated, weights, monkeypatch, few_users):
    monkeypatch.setattr(rankers, "FEW_USERS", few_users)
    monkeypatch.setattr(dense, "BLOCK_ITEMS", 32)
    expected = np.empty_like(rated)
    for item in range(80):
        others = np.delete(rated, item, axis=1)
        expected[:, item] = others @ np.linalg.solve(others.T @ others + 7 * np.eye(79), others.T @ rated[:, item])
    assert (expected < 0).any()
    assert_scores(small, f"ease:regulariser=7,weights={weights}", expected)


def test_puresvd_is_the_best_approximation_of_its_rank(small, rated, weights):
    left, strengths, right = np.linalg.svd(rated)
    assert_scores(small, f"puresvd:factors=5,weights={weights}", left[:, :5] * strengths[:5] @ right[:5])


def test_ials_comes_to_rest_where_its_objective_is_flat(small, rated, weights):
    model = pb.fit(small, f"ials:factors=3,alpha=4,regulariser=2,rounds=300,weights={weights}")
    users, items = model.user_factors.to_numpy(), model.item_factors.to_numpy()
    errors = np.where(rated > 0, 4 * rated, 1) * ((rated > 0) - users @ items.T)
    assert errors @ items == pytest.approx(2 * users, abs=0.01)
    assert errors.T @ users == pytest.approx(2 * items, abs=0.01)


@pytest.mark.parametrize("algorithm", ["popular", "ease", "puresvd", "ials"])
def test_with_no_training_ratings_lists_still_have_a_score(small, algorithm):
    split = pb.perturb(small.split(), "random-suppression", sigma=1).split
    assert 0 < pb.evaluate(split, algorithm).metrics["ndcg@10"] < 0.5


def test_ease_refuses_what_will_not_fit_in_memory(small, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=8 * 80 * 80))
    with pytest.raises(pb.EngineError, match=r"ease needs .* for 80 items.*puresvd"):
        pb.fit(small, "ease")


@pytest.mark.skipif(sys.platform != "linux", reason="the limit is Linux's")
def test_under_a_limit_on_the_process_java_starts_and_ease_says_what_it_needs(tmp_path):
    (tmp_path / "wide.csv").write_text("".join(f"{n // 2},{n % 20_000},{n % 5 + 1}\n" for n in range(40_000)))
    command = 'ulimit -v 3000000; "$0" -m preabridge evaluate "$1" --columns 1,2,3 --algorithm avg --algorithm ease'
    threads = {"OPENBLAS_NUM_THREADS": "2"}  # each takes some of the limit
    arguments = ["bash", "-c", command, sys.executable, tmp_path / "wide.csv"]
    done = subprocess.run(arguments, capture_output=True, text=True, env=os.environ | threads)
    assert done.returncode == 2
    assert "ease needs 3.4 GB of memory for 20,000 items" in done.stderr


def test_puresvd_needs_fewer_factors_than_users(small):
    assert "at most 59" in pb.evaluate(small, "puresvd:factors=60").reason


def test_a_missing_library_is_named_before_any_work(small, monkeypatch):
    monkeypatch.setattr(choice, "find_spec", lambda name: None)
    with pytest.raises(pb.InputError, match="pip install implicit"):
        pb.compare(small, ["avg", "ials"])


def test_beside_the_originals_rows_they_are_named_as_ours(prea_home, small):
    table = pb.compare(small, ["itemavg", "ease"], engine="prea")
    assert table["engine"].tolist() == ["prea", "builtin"]
    assert table["engine_details"].str.contains("version").tolist() == [True, False]
