import pandas as pd

import preabridge as pb


def test_the_files_hold_what_python_gives(cli, tmp_path):
    flags = ("--mechanism", "OFSTA", "--rho", 0.3, "--sigma", 0.2, "--forge-by", "most-voted", "--seed", 4)
    done = cli("perturb", "demo", *flags, "--out", tmp_path)
    assert done.status == 0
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
    done = cli("perturb", *source, "--mechanism", "RFTA", "--rho", 1, "--out", tmp_path / "out")
    assert done.status == 0
    assert "No ARFF was written" in done.err
    assert set(pd.read_csv(tmp_path / "out" / "train.csv")["rating"]) == {0.5, 1, 1.5, 2, 2.5}
    assert not list(tmp_path.glob("out/*.arff"))


def test_the_wrong_rate_is_refused(cli, tmp_path):
    done = cli("perturb", "demo", "--mechanism", "OSTA", "--rho", 0.3, "--out", tmp_path / "out")
    assert done.status == 2
    assert "sigma" in done.err
    assert not (tmp_path / "out").exists()
