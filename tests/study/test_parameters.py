"""The parameters that mechanisms and algorithms declare, crossed by `vary`."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pytest

import preabridge as pb
from preabridge.api import ARGUMENTS
from preabridge.study.study_file import study_arguments


def towards(view, value, pull=1.0):
    return view.train.assign(rating=view.train["rating"] + pull * (value - view.train["rating"]))


def thin(view, sigma, spare=5):
    return view.train[(view.train["rating"] >= spare) | (view.random.random(len(view.train)) >= sigma)]


def run(data, folder, mechanisms, algorithms="avg", **more):
    return pb.Study(data, mechanisms, algorithms, repeats=1, **more).run(folder, report=False, progress=False)


def test_values_are_crossed_beside_the_unperturbed_cell_with_no_categories(small, tmp_path):
    data = replace(small, categories=None)
    table = run(data, tmp_path, towards, vary={"value": [2, 4.5], "pull": [1, 0.5]}).table
    assert table["mechanism"].tolist() == ["none", *["towards"] * 4]
    split, rows = data.split(), table[1:]
    means = split.train["rating"].mean() * (1 - rows["pull"]) + rows["pull"] * rows["value"]
    assert rows["mae"].tolist() == pytest.approx([(split.test["rating"] - mean).abs().mean() for mean in means])
    assert rows["mae_loss"].tolist() == pytest.approx((rows["mae"] / table["mae"][0] - 1).tolist())
    assert table[["risk_reduction", "realised_risk_reduction", "users_worse_off"]].isna().all(axis=None)


def test_a_key_reaches_whoever_has_it_and_has_not_fixed_it(small, tmp_path):
    algorithms = ["userbased", "itembased:k=50", "avg"]
    table = run(small, tmp_path, "OSTA", algorithms, vary={"k": [3, 7], "sigma": 0.5}).table
    assert table["algorithm"].tolist() == ["userbased:k=3", "userbased:k=7", "itembased", "avg"] * 2
    assert table["sigma"].tolist() == [0] * 4 + [0.5] * 4
    assert table["rmse"][1] == pb.evaluate(small.split(), "userbased:k=7").rmse


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vary": {"kk": [1]}}, "leaves 'kk' open"),
        ({"vary": {"k": [1]}, "algorithms": "userbased:k=5"}, "leaves 'k' open"),
        ({"vary": {"k": [0.5]}}, "k of userbased must be a whole number"),
        ({"vary": {"k": []}}, "at least one value of k"),
        ({"vary": {"k": range(1, 2000)}}, "the limit"),
        ({"vary": "k=1,2"}, "by parameter"),
        ({"vary": {"rho": [0.1]}, "rho": 0.2}, "rho is given twice"),
        ({"epsilon": [1]}, "go in vary"),
        ({"vary": {"algorithms": ["pmf"]}}, "List the algorithms on their own"),
        ({"mechanisms": towards}, "needs a value of value"),
        ({"mechanisms": towards, "vary": {"value": [[1, 2]]}}, "a number or text"),
        ({"mechanisms": lambda view, rounds: None, "vary": {"rounds": 1}}, "cannot be called 'rounds'"),
    ],
)
def test_a_mistake_is_refused_before_any_work(small, arguments, message):
    with pytest.raises(pb.InputError, match=message):
        pb.Study(small, **arguments)


def test_lists_need_blindness_only_after_a_mechanism_that_forges(small):
    def forger(view):
        return view.train

    assert "2 cells" in repr(pb.Study(small, forger, metrics="ndcg@10", repeats=1))
    forger.forges = True
    with pytest.raises(pb.InputError, match="--blind"):
        pb.Study(small, forger, metrics="ndcg@10")


def test_other_attributes_make_another_study_but_a_store_from_before_them_resumes(small, tmp_path):
    assert "spare" not in run(small, tmp_path, thin, sigma=0.5).table
    other = replace(small, user_attributes=small.user_attributes[::-1].set_axis(small.user_attributes.index))
    with pytest.raises(pb.InputError, match="differs in: attributes"):
        run(other, tmp_path, thin, sigma=0.5)
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as store, store:
        identity = json.loads(store.execute("SELECT json FROM facts WHERE name = 'identity'").fetchone()[0])
        del identity["attributes"]
        store.execute("UPDATE facts SET json = ? WHERE name = 'identity'", (json.dumps(identity),))
    assert run(small, tmp_path, thin, sigma=0.5).missing_cells == 0


def test_an_override_replaces_one_key_of_a_files_vary(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text('data = "demo"\nrho = 0.1\nvary = {k = [1], a = [2]}\n[[sweeps]]\nvary = {k = [3], b = [4]}\n')
    assert study_arguments(file, {"vary": {"k": [9], "rho": [0.2]}}, ARGUMENTS) == {
        "data": "demo",
        "vary": {"a": [2], "k": [9], "rho": [0.2]},
        "sweeps": [{"vary": {"b": [4]}}],
    }


def test_the_command_takes_them_typed(cli, tmp_path):
    study = ("run", "--data", "demo", "--first-users", 30, "--repeats", 1, "--algorithm", "avg", "--out", tmp_path)
    assert "one parameter and its values" in cli(*study, "--vary", "value").err
    assert cli(*study, "--mechanism", f"{__name__}:towards:pull=0.5", "--vary", "value=1, 2.5").status == 0
    assert pd.read_csv(tmp_path / "results.csv")[["value", "pull"]][1:].to_numpy().tolist() == [[1, 0.5], [2.5, 0.5]]


def counting(factor):
    def seen(published, truth):
        return {"share": factor * len(published) / len(truth.ratings)}

    return seen


def test_a_users_attack_fills_its_column_and_an_edit_makes_another_study(small, tmp_path):
    table = run(small, tmp_path, "RSTA", sigma=0.5, attacks=counting(1)).table
    assert table["attack_seen_share"].tolist() == (table["train_ratings"] / table["original_ratings"]).tolist()
    assert run(small, tmp_path, "RSTA", sigma=0.5, attacks=counting(1)).missing_cells == 0
    with pytest.raises(pb.InputError, match="differs in: attacks"):
        run(small, tmp_path, "RSTA", sigma=0.5, attacks=counting(2))
