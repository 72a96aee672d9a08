import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from preabridge.data import download
from preabridge.data.load import load
from preabridge.data.scale import Scale
from preabridge.data.synthetic import synthetic
from preabridge.errors import InputError, MissingFileError
from tests.data import layouts
from tests.data.layouts import names_by_item, triples, write

FRAME = pd.DataFrame({"user": [7, 7, 8], "item": ["a", "b", "a"], "rating": [1, 5, 3]})
MEANT = [(7, "a", 1), (7, "b", 5), (8, "a", 3)]
pytestmark = pytest.mark.filterwarnings("error")


def test_demo_is_the_synthetic_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo").mkdir()
    assert load("demo").fingerprint == synthetic().fingerprint


def test_a_name_is_fetched_unless_a_path_has_it(small, tmp_path, monkeypatch):
    cached = layouts.zipped(layouts.movielens_100k(small, tmp_path / "cache"), tmp_path / "a.zip", "ml-100k/")
    monkeypatch.setattr(download, "fetch", {"ml-100k": cached}.__getitem__)
    monkeypatch.chdir(tmp_path)
    assert load("ml-100k").fingerprint == small.fingerprint
    write(tmp_path / "ml-100k" / "u.data", "1\t1\t3\t9\n")
    assert triples(load("ml-100k")) == [(1, 1, 3)]


def test_an_unknown_source_suggests_the_nearest(tmp_path):
    with pytest.raises(MissingFileError, match="Did you mean 'ml-100k'"):
        load("ml100k")
    write(tmp_path / "ratings.csv", "")
    with pytest.raises(MissingFileError, match=r"Did you mean '.*ratings\.csv'"):
        load(tmp_path / "rating.csv")
    with pytest.raises(MissingFileError, match=r"no file .*absent\.csv"):
        load(FRAME, categories=tmp_path / "absent.csv")
    with pytest.raises(InputError, match="Cannot load a list"):
        load(MEANT)


def test_dataframes_as_users_hold_them():
    before = FRAME.copy()
    for frame in (
        FRAME,
        FRAME.astype(str),
        FRAME.astype("category"),
        FRAME.convert_dtypes(),
        FRAME.astype({"user": float}),
        FRAME.iloc[::-1, ::-1],
        FRAME.set_index(["user", "item"]),
        pd.DataFrame(MEANT),
    ):
        assert triples(load(frame)) == MEANT
    assert FRAME.equals(before)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rating": [1, np.nan, 3]}, "row 1: the rating is missing or NaN"),
        ({"rating": [1, 2, np.inf]}, "row 2: the rating 'inf'"),
        ({"user": [7, None, 8]}, "row 1: the user is missing"),
        ({"user": [1.0, 2.0**60, 3.0]}, "row 1: .* rounded number"),
    ],
)
def test_a_broken_dataframe_names_its_row(change, message):
    with pytest.raises(InputError, match=message):
        load(FRAME.assign(**change))


def test_ratings_in_a_dataframe_keep_every_bit():
    values = np.random.default_rng(0).normal(size=3) * [1e-9, 1, 1e6]
    assert load(FRAME.assign(rating=values)).matrix.values.tolist() == values.tolist()


def test_a_sparse_matrix_keeps_its_stored_zeros():
    matrix = sparse.coo_array((np.float32([0, 3.1, 5]), ([0, 0, 3], [1, 2, 2])), shape=(5, 4))
    for given in (matrix, sparse.csr_matrix(matrix), matrix.tocsc()):
        assert triples(load(given)) == [(0, 1, 0), (0, 2, 3.1), (3, 2, 5)]
    flags = pd.DataFrame({"x": [1, 0, 0, 1], "y": [0, 1, 1, 0]})
    assert names_by_item(load(matrix, categories=flags)) == {0: {"x"}, 1: {"y"}, 2: {"y"}, 3: {"x"}}
    with pytest.raises(InputError, match=r"cell \[0 1\]: the rating nan"):
        load(sparse.csr_array([[1, np.nan]]))


def test_a_dataset_is_returned_as_it_is_unless_options_are_given(small):
    assert load(small) is small
    assert load(small, duplicates="last").fingerprint == small.fingerprint
    wider = load(small, scale=(0, 10), first_users=5)
    assert (wider.scale, wider.matrix.shape) == (Scale(0, 10, 1), (5, 80))
    assert triples(wider) == [row for row in triples(small) if row[0] <= 5]
    assert names_by_item(wider) == names_by_item(small)
    assert wider.user_attributes["group"].tolist() == small.user_attributes["group"].tolist()[:5]
    assert pickle.loads(pickle.dumps(wider)).fingerprint == wider.fingerprint


def test_ids_match_across_files_whatever_their_type(tmp_path):
    test = write(tmp_path / "test.csv", '"8","b",2\n"9","c",4\n')
    data = load(FRAME, test=test)
    assert data.user_ids.tolist() == [7, 8, 9]
    assert data.split().test.to_numpy().tolist() == [[8, "b", 2], [9, "c", 4]]
    assert load(data, scale=(1, 9)).given_test.tolist() == data.given_test.tolist()


def test_test_ids_that_match_nothing_are_pointed_out():
    with pytest.raises(InputError, match="no user has a training rating, and '007' is '7' there"):
        load(FRAME, test=FRAME.assign(user=["007", "007", "008"]))
    with pytest.raises(InputError, match="no user and no item has a training rating"):
        load(FRAME, test=FRAME.assign(user=FRAME["item"], item=FRAME["user"]))
    with pytest.warns(UserWarning, match="test DataFrame: no user has a training rating"):
        assert load(FRAME, test=FRAME.assign(user=[1, 1, 2])).user_ids.tolist() == [1, 2, 7, 8]


def test_a_training_file_may_be_empty_but_not_a_test_file(tmp_path):
    empty = write(tmp_path / "empty.csv", "user,item,rating\n")
    split = load(empty, test=FRAME).split()
    assert (len(split.train), len(split.test)) == (0, 3)
    with pytest.raises(InputError, match=r"empty\.csv holds no test ratings"):
        load(FRAME, test=empty)


@pytest.mark.parametrize("duplicates", [None, "last"])
def test_a_pair_in_both_files_is_refused(duplicates):
    with pytest.raises(InputError, match=r"user '8' rated item 'a' already.*both the training and the test"):
        load(FRAME, test=FRAME.tail(1), duplicates=duplicates)


def test_user_attributes_follow_the_users_order(tmp_path):
    people = pd.DataFrame({"Age": [30, 20, 99], "user_id": ["8", "7", "1"]})
    for given in (people, people.set_index("user_id"), write(tmp_path / "u.csv", "User;Age\n8;30\n7;20\n")):
        assert load(FRAME, user_attributes=given).user_attributes.to_dict("list") == {"Age": [20, 30]}
    with pytest.warns(UserWarning, match="lack 1 of the users: '7'"):
        assert load(FRAME, user_attributes=people.head(1)).user_attributes["Age"].isna().tolist() == [True, False]
    broken = {"other users": people.tail(1), "second row": people.iloc[[0, 0]], "called user": people[["Age"]]}
    for message, table in broken.items():
        with pytest.raises(InputError, match=message):
            load(FRAME, user_attributes=table)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (FRAME, {"genres": "top"}, "--genres applies to Yahoo! Music, not to a DataFrame"),
        (FRAME, {"split_file": __file__}, "--split-file applies to ARFF files"),
        (FRAME, {"encoding": "cp1252"}, "--encoding applies to files"),
        ("demo", {"columns": "1,2,3"}, "--columns applies to tables"),
        (FRAME, {"test": FRAME, "split_file": __file__}, "not both"),
        (FRAME, {"duplicates": "lats"}, "Did you mean 'last'"),
        (FRAME, {"first_users": 0}, "1 or more"),
        (FRAME, {"scale": (5, 1)}, "the smaller first"),
        (FRAME, {"scale": (1, float("nan"))}, "two numbers"),
        (FRAME, {"scale": (1, 4)}, "row 1: the rating 5 is outside the scale of 1 to 4"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(source, options, message):
    with pytest.raises(InputError, match=message):
        load(source, **options)
