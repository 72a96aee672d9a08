"""Metrics of lists after perturbing, and the blind cells that they need."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import preabridge as pb
from tests.evaluation.test_lists import by_trec_eval
from tests.study.studies import run

LISTS = {
    "mechanisms": "optimal-both",
    "algorithms": ["ease", "itemavg"],
    "metrics": ["ndcg@10", "hit@3"],
    "blind": True,
}


@pytest.fixture(scope="module")
def split(small):
    return small.split(seed=5)


@pytest.fixture(scope="module")
def blind(split):
    return pb.perturb(split, "optimal-both", rho=0.3, sigma=0.4, blind=True, seed=5)


def pairs(table):
    return set(zip(table["user"], table["item"], strict=True))


@pytest.mark.parametrize("mechanism", ["optimal-forgery", "random-forgery", "direct-forgery"])
@pytest.mark.parametrize("selector", ["most-voted", "plausible"])
def test_a_blind_mechanism_cannot_tell_one_test_set_from_another(split, mechanism, selector):
    other = pb.Split(split.data, split.train, split.test[::7])
    setting = {"rho": 0.5, "forge_by": selector, "blind": True, "seed": 0}
    first, second = (pb.perturb(one, mechanism, **setting) for one in (split, other))
    assert first.split.train.equals(second.split.train)
    assert pairs(first.forged) & pairs(split.test)


def test_lists_leave_out_real_and_published_items(split, blind):
    lists = pb.fit(blind.split, "popular", as_prea=True).recommend(n=80)  # so that no tie goes by lot
    lists = lists[[pair not in pairs(split.train) for pair in zip(lists["user"], lists["item"], strict=True)]]
    relevant = split.test.query("rating >= 4").groupby("user")["item"].agg(list)
    expected = by_trec_eval(lists.groupby("user")["item"].agg(list), relevant, 10)[0].mean()
    assert pb.evaluate(blind.split, "popular", as_prea=True).metrics["ndcg@10"] == pytest.approx(expected)


def test_a_pair_that_is_published_and_tested_is_scored_on_its_real_rating(split, blind):
    means = blind.split.train.groupby("user")["rating"].mean()
    errors = split.test["rating"] - split.test["user"].map(means)
    assert pb.evaluate(blind.split, "useravg").mae == pytest.approx(errors.abs().mean())


@pytest.mark.parametrize("algorithm", ["userbased", "regsvd:rounds=5", "random"])
def test_the_engines_agree_on_a_blind_copy(prea_home, blind, algorithm):
    ours, theirs = (pb.evaluate(blind.split, algorithm, engine=engine, as_prea=True) for engine in ("builtin", "prea"))
    assert ours.metrics == pytest.approx(theirs.metrics)


def test_forgery_that_saw_the_test_set_makes_no_lists(small, split, blind, tmp_path):
    seeing = pb.perturb(split, "optimal-forgery", rho=0.3).split
    for shunning in (seeing, pb.perturb(seeing, "random-suppression", sigma=0.1, blind=True).split):
        with pytest.raises(pb.InputError, match="--blind"):
            pb.evaluate(shunning, "ease")
    with pytest.raises(pb.InputError, match="--blind"):
        pb.Study(small, "optimal-forgery", metrics="ndcg@10")
    assert pb.evaluate(pb.perturb(split, "optimal-suppression", sigma=0.3).split, "ease").status == "ok"
    with pytest.raises(pb.InputError, match="both trained on and tested"):
        pb.export(blind.split, tmp_path, "arff")


def test_a_study_has_their_columns_losses_and_figures(small, blind, tmp_path):
    results = run(small, tmp_path, **LISTS)
    rows = results.table.query("repeat == 1 and algorithm == 'ease'")
    clean, hidden = rows.iloc[0], rows.iloc[-1]
    assert hidden["ndcg@10"] == pb.evaluate(blind.split, "ease").metrics["ndcg@10"]
    assert hidden["ndcg@10_loss"] == pytest.approx(1 - hidden["ndcg@10"] / clean["ndcg@10"])
    assert np.isnan(hidden["rmse"]) and hidden["status"] == "ok"
    assert pd.read_csv(tmp_path / "summary.csv")["hit@3_loss_max"].notna().all()
    assert set(results.best_for_all(10)["algorithm"]) == {"itemavg"}
    page = pb.write_report(results).read_text(encoding="utf-8")
    assert all(text in page for text in ("Unperturbed, nDCG@10 is", "Hit@3 loss", "The lists of ease"))
    assert not list((tmp_path / "figures").glob("loss-ease*"))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"metrics": "ndcg@10"}, "metrics"),
        ({"relevant_from": 5}, "relevant_from"),
        ({"blind": False}, "blind"),
        ({"serve": "local"}, "serve"),
    ],
)
def test_a_folder_holds_one_choice_of_them(small, tmp_path, change, named):
    arguments = LISTS | {"algorithms": "ease", "mechanisms": "random-suppression", "rho": None, "repeats": 1}
    run(small, tmp_path, **arguments)
    run(small, tmp_path, **arguments | {"metrics": ["hit@3", "rmse", "ndcg@10"], "relevant_from": 4})
    with pytest.raises(pb.InputError, match=f"differs in: {named} "):
        run(small, tmp_path, **arguments | change)


def test_a_study_may_serve_its_lists_locally(small, blind, tmp_path):
    table = run(small, tmp_path, **LISTS | {"algorithms": "ease", "repeats": 1, "serve": "local"}).table
    served = [pb.evaluate(blind.split, "ease", serve=serve).metrics["ndcg@10"] for serve in ("local", "server")]
    assert table["ndcg@10"].iloc[-1] == served[0] != served[1]


def test_a_study_by_time_notices_other_times(small, tmp_path):
    arguments = {"mechanisms": "random-suppression", "algorithms": "avg", "rho": None, "repeats": 1}
    for by in ("random", "time"):
        run(small, tmp_path / by, split_by=by, **arguments)
    reversed_times = replace(small, times=small.times[::-1].copy())
    assert run(reversed_times, tmp_path / "random", **arguments).missing_cells == 0
    with pytest.raises(pb.InputError, match="differs in: times"):
        run(reversed_times, tmp_path / "time", split_by="time", **arguments)
