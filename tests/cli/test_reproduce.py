import pandas as pd


def test_the_thesis_reproduces_on_movielens(cli, movielens, tmp_path):
    done = cli("reproduce", "--data", movielens("ml-100k"), "--out", tmp_path)
    assert done.status == 0
    holds = pd.read_csv(tmp_path / "claims.csv", index_col="claim")["holds"]
    assert holds.dtype == bool
    assert holds.index[~holds].tolist() == [7, 17, 21]  # docs/thesis.md explains these
    assert done.out.count("DIFFERS") == (~holds).sum()
    assert (tmp_path / "report.html").is_file()
    assert len(list(tmp_path.glob("figures/*.png"))) == len(list(tmp_path.glob("figures/*.svg"))) > 4
