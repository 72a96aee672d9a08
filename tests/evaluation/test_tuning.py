import numpy as np
import pandas as pd
import pytest

import preabridge as pb
from preabridge.support.seeds import derive

GRID = {"k": [2, 20, 2], "similarity": ["pearson", "cosine"]}


@pytest.fixture(scope="module")
def split(small):
    return small.split(0.8, seed=1)


def figures(split, *arguments, **options):
    return pb.tune(split, *arguments, progress=False, **options).table.drop(columns="seconds")


def test_each_setting_is_scored_once_on_a_part_of_the_training_ratings(split, capsys):
    tuned = pb.tune(split, "userbased", GRID, seed=4)
    inner = split.training_data().split(0.8, derive(4, "validation"))
    assert tuned.table[list(GRID)].to_numpy().tolist() == [
        [2, "pearson"],
        [2, "cosine"],
        [20, "pearson"],
        [20, "cosine"],
    ]
    expected = pb.compare(inner, tuned.table["algorithm"].tolist(), seed=4).set_index("algorithm")["rmse"]
    assert tuned.table["rmse"].tolist() == expected.tolist()
    assert tuned.best == expected.idxmin()
    assert "4 of 4 settings" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{}, {"metric": "ndcg@5"}, {"split_by": "time"}])
def test_neither_the_test_set_nor_the_jobs_move_a_figure(split, options):
    other = pb.Split(split.data, split.train, split.test[::3].assign(rating=1))
    arguments = "regsvd:rounds=10", {"factors": np.array([2, 5, 10])}
    assert figures(split, *arguments, jobs=1, **options).equals(figures(other, *arguments, jobs=3, **options))


@pytest.mark.parametrize("options", [{}, {"train_ratio": 0.7, "split_by": "cutoff"}])
def test_a_data_set_is_first_split_as_compare_splits_it(small, options):
    by = options.get("split_by", "random")
    split = small.split(options.get("train_ratio"), 2, by=by)
    assert figures(small, "userbased", GRID, seed=2, **options).equals(
        figures(split, "userbased", GRID, seed=2, split_by=by)
    )


def test_what_only_ranks_is_tuned_for_the_highest_ndcg(split):
    tuned = pb.tune(split, "puresvd", {"factors": [50, 2, 60]}, progress=False)
    assert tuned.table["status"].tolist() == ["ok", "ok", "undefined"]
    assert (tuned.metric, tuned.best) == ("ndcg@10", "puresvd:factors=2")
    assert tuned.table["ndcg@10"][1] > tuned.table["ndcg@10"][0]


@pytest.mark.parametrize(
    ("algorithm", "grid", "options", "said"),
    [
        ("regsvd", {"factor": [1]}, {}, "Did you mean 'factors'"),
        ("regsvd", {"factors": [5, 0]}, {}, "must be a whole number"),
        ("regsvd", {"factors": []}, {}, "at least one value"),
        ("regsvd", {}, {}, "values to try"),
        ("regsvd:factors=2", {"factors": [5]}, {}, "both fixed"),
        ("regsvd", {"factors": range(1, 200), "rounds": range(1, 200)}, {}, "the limit is 10,000"),
        ("regsvd", {"rate": [5, 6]}, {}, "No setting has a result.*diverged"),
        ("regsvd", {"factors": 5}, {"metric": "mae,rmse"}, "one metric"),
        ("regsvd", {"factors": 5}, {"validation": 0}, "between 0 and 1"),
        ("ease", {"regulariser": [5]}, {"metric": "rmse"}, "predicts no ratings"),
        (pd.DataFrame, {"k": [1]}, {}, "by name"),
    ],
)
def test_a_wrong_grid_is_refused(split, algorithm, grid, options, said):
    with pytest.raises(pb.InputError, match=said):
        figures(split, algorithm, grid, **options)
