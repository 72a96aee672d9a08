import json

import pandas as pd
import pytest

import preabridge as pb


def test_the_files_hold_what_python_gives(cli, tmp_path):
    flags = ("--mechanism", "OFSTA", "--rho", 0.3, "--sigma", 0.2, "--forge-by", "most-voted", "--seed", 4)
    done = cli("perturb", "demo", *flags, "--train-ratio", 0.5, "--out", tmp_path)
    assert done.status == 0
    assert "not for publishing" in done.err
    hidden = pb.perturb(
        pb.load("demo").split(seed=4), "optimal-both", rho=0.3, sigma=0.2, forge_by="most-voted", seed=4
    )
    from_csv = pb.load(tmp_path / "train.csv", test=tmp_path / "test.csv")
    from_arff = pb.load(next(tmp_path.glob("*.arff")), split_file=next(tmp_path.glob("*_split.txt")))
    for copy in (from_csv.split(), from_arff.split()):
        pd.testing.assert_frame_equal(copy.train, hidden.split.train)
        pd.testing.assert_frame_equal(copy.test, hidden.split.test)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "risks.csv"), hidden.users)
    assert f"{hidden.summary['realised_risk_reduction']:.4f}" in done.out


def test_a_scale_that_prea_would_misread_gets_csv_only(cli, small, tmp_path):
    pb.export(small, tmp_path)
    small.ratings.assign(rating=small.ratings["rating"] / 2).to_csv(tmp_path / "halves.csv", index=False)
    source = (tmp_path / "halves.csv", "--categories", tmp_path / "categories.csv")
    done = cli("perturb", *source, "--mechanism", "RFTA", "--rho", 1, "--train-ratio", 0.5, "--out", tmp_path / "out")
    assert done.status == 0
    assert "No ARFF was written" in done.err
    assert set(pd.read_csv(tmp_path / "out" / "train.csv")["rating"]) == {0.5, 1, 1.5, 2, 2.5}
    assert not list(tmp_path.glob("out/*.arff"))


def test_the_wrong_rate_is_refused(cli, tmp_path):
    done = cli("perturb", "demo", "--mechanism", "OSTA", "--rho", 0.3, "--out", tmp_path / "out")
    assert done.status == 2
    assert "sigma" in done.err
    assert not (tmp_path / "out").exists()


def test_by_default_it_writes_a_secret_copy_in_place_of_whatever_it_wrote_before(cli, tmp_path):
    command = "perturb", "demo", "--mechanism", "laplace:epsilon=1", "--out", tmp_path
    assert (
        cli("perturb", "demo", "--mechanism", "RFTA", "--rho", 0.1, "--train-ratio", 0.8, "--out", tmp_path).status == 0
    )
    copies = []
    for _ in range(2):
        assert "Warning" not in cli(*command).err
        assert {path.name for path in tmp_path.iterdir()} == {"ratings.csv", "categories.csv", "preabridge.json"}
        copies.append(pb.load(tmp_path).ratings)
    assert len(copies[0]) == len(pb.load("demo").ratings)
    assert not copies[0].equals(copies[1])
    assert "laplace epsilon=1" in cli("data", "info", tmp_path).out
    assert "holds perturbed ratings" in cli("evaluate", tmp_path).err
    assert "can undo it" in cli(*command, "--seed", 0).err


@pytest.mark.parametrize("flags", [["RFTA"], ["laplace"], ["RFTA", "--rho", 0.3, "--percentage", 0.5]])
def test_a_copy_that_would_hold_real_rows_is_refused(cli, flags, tmp_path):
    assert cli("perturb", "demo", "--mechanism", *flags, "--out", tmp_path / "out").status == 2
    assert not (tmp_path / "out").exists()


def test_evaluating_the_folder_gives_the_studys_numbers_or_its_refusal(cli, small, tmp_path):
    pb.export(small, real := tmp_path / "real")
    setting = "--mechanism", "optimal-both", "--rho", 0.3, "--sigma", 0.2, "--train-ratio", 0.8, "--seed", 7
    scoring = "--algorithm", "regsvd", "--metric", "ndcg@10", "--metric", "rmse"
    cli("perturb", real, *setting, "--out", tmp_path / "copy")
    assert "--blind" in cli("evaluate", tmp_path / "copy", *scoring).err
    cli("perturb", real, *setting, "--blind", "--out", tmp_path / "copy")
    (row,) = json.loads(cli("evaluate", tmp_path / "copy", *scoring, "--seed", 7, "--json").out)
    same = {"rho": 0.3, "sigma": 0.2, "train_ratio": 0.8, "seed": 7, "blind": True}
    study = pb.Study(small, "optimal-both", "regsvd", metrics="ndcg@10", repeats=1, **same)
    cell = study.run(tmp_path / "study", progress=False).table.query("rho > 0 and sigma > 0")
    assert (row["ndcg@10"], row["rmse"]) == (cell["ndcg@10"].item(), cell["rmse"].item())


@pytest.mark.parametrize(("flags", "ranked_on"), [((), "train"), (("--rank-on", "all"), "all")])
def test_an_experiment_ranks_items_as_a_study_does(cli, tmp_path, flags, ranked_on):
    setting = ("--mechanism", "OFTA", "--rho", 0.3, "--forge-by", "most-voted", *flags)
    experiment = ("--first-users", 40, "--train-ratio", 0.5, "--seed", 0, "--out", tmp_path)
    assert cli("perturb", "demo", *setting, *experiment).status == 0
    split = pb.load("demo", first_users=40).split()
    expected = pb.perturb(split, "OFTA", rho=0.3, forge_by="most-voted", rank_on=ranked_on, seed=0)
    assert pb.load(tmp_path).split().train.equals(expected.split.train)
