"""Files that could be misread give the right ratings, or say what mends them. All their values are invented."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import preabridge as pb
from tests.data.layouts import names_by_item, write, zipped

CASES = Path(__file__).parent / "cases"
RIGHT = [  # ratings, users, items and the mean
    ("wide-pivot.csv", {"layout": "wide", "missing": 0}, (12, 4, 4, 3)),
    ("own-and-average-rating.csv", {"columns": "user_id,anime_id,user_rating"}, (None, None, None, 7.25)),
    ("missing-as-99.csv", {"missing": 99}, (16, 4, None, -0.25)),
    ("amazon-item-first.csv", {"columns": "2,1,3"}, (12, 6, 2, None)),
    ("numpy-savetxt.txt", {}, (3, 2, 2, 4)),
    ("spaces-and-tab.txt", {}, (3, 2, 2, 3)),
    ("netflix-layout.txt", {}, (4, 3, 2, 3.5)),
    ("matrix-market.mtx", {}, (4, 2, 3, 3)),
    ("trailing-comma.arff", {}, (3, 2, 2, 4)),
]
REFUSED = {
    "wide-pivot.csv": "add --layout wide",
    "own-and-average-rating.csv": "'user_rating', 'rating'. .* --columns",
    "header-in-the-middle.csv": r"(?s)line 3: .*3 \| customer,movie,4",
    "backslash-quote.csv": r'''4 \| "2";"0000000036\\"";"9"''',
}
DOUBTED = {
    "missing-as-99.csv": "the rating 99 .* --missing 99",
    "index-no-header.csv": "each of the 12 users has one rating. .* --columns",
    "amazon-item-first.csv": "column 1 was taken for the user .* --columns 2,1,3",
}


def doubts(source, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        pb.load(source, **options)
    return "\n".join(str(one.message) for one in caught)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "options", "right"), RIGHT)
def test_the_right_ratings_are_read_quietly(name, options, right):
    ratings = pb.load(CASES / name, **options).ratings
    found = len(ratings), ratings["user"].nunique(), ratings["item"].nunique(), ratings["rating"].mean()
    assert [one for one, wanted in zip(found, right, strict=True) if wanted] == pytest.approx([*filter(None, right)])


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_mend_or_shows_the_line(name):
    with pytest.raises(pb.InputError, match=REFUSED[name]):
        pb.load(CASES / name)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", DOUBTED)
def test_a_doubt_names_the_mend(name):
    with pytest.warns(UserWarning, match=DOUBTED[name]):
        pb.load(CASES / name)


@pytest.mark.filterwarnings("error")
def test_a_zip_of_two_tables_is_refused_with_a_path_that_works(tmp_path):
    write(tmp_path / "set" / "set_ratings.dat", "user\titem\trating\n1\t1\t4\n2\t1\t2\n")
    write(tmp_path / "set" / "set_info.dat", "item\tname\tgenre\n1\tOne\tDrama\n")
    archive = zipped(tmp_path / "set", tmp_path / "two-tables.zip", "set/")
    with pytest.raises(pb.InputError, match=r"as in .*two-tables\.zip/set/set_ratings\.dat"):
        pb.load(archive)
    assert pb.load(archive / "set" / "set_ratings.dat").ratings["rating"].tolist() == [4, 2]


def test_recboles_names_may_have_several_words():
    assert set().union(*names_by_item(pb.load(CASES / "recbole-shop")).values()) == {
        "Home & Garden",
        "Pots",
        "Small Pans",
    }


@pytest.mark.parametrize("slip", [55, 45, 0, -1, 99, -999, 6, 3.3])
def test_one_slip_among_thousands_is_pointed_out_in_any_format(slip, tmp_path):
    ratings = pb.load("demo").ratings.astype({"rating": float})
    ratings.loc[7000, "rating"] = slip
    ratings.to_parquet(path := tmp_path / "ratings.parquet")
    for source in (ratings, path):
        assert f"--missing {slip}" in doubts(source)
    assert pb.load(path, missing=slip).scale == pb.load("demo").scale


@pytest.mark.parametrize(
    "draw",
    [
        lambda random, size: random.integers(0, 2, size),
        lambda random, size: random.choice([-1, 1], size),
        lambda random, size: random.integers(-2, 3, size),
        lambda random, size: random.integers(0, 11, size),
        lambda random, size: random.integers(1, 11, size) / 2,
        lambda random, size: random.integers(0, 101, size),
        lambda random, size: random.choice([1, 2, 3, 4, 5], size, p=[0.01, 0.02, 0.07, 0.3, 0.6]),
        lambda random, size: random.uniform(-10, 10, size).round(2),
        lambda random, size: np.ceil(random.lognormal(3, 1.5, size)),
    ],
)
def test_clean_ratings_of_any_usual_kind_stay_quiet(draw, small):
    assert not doubts(small.ratings.assign(rating=draw(np.random.default_rng(0), len(small.ratings))))


@pytest.mark.parametrize("name", ["ml-100k", "ml-latest-small"])
def test_movielens_stays_quiet(name, movielens):
    assert not doubts(movielens(name)) + doubts(pb.load(movielens(name)).ratings)


def test_the_items_means_are_not_taken_for_ratings_in_silence(small):
    ratings = small.ratings
    assert "the items' means" in doubts(ratings.assign(rating=ratings.groupby("item")["rating"].transform("mean")))


def test_text_may_stand_for_no_rating(tmp_path):
    path = write(tmp_path / "ratings.csv", "user,item,rating\n1,1,4\n1,2,skip\n2,1,\n2,2,2\n")
    with pytest.raises(pb.InputError, match="--missing skip"):
        pb.load(path)
    assert pb.load(path, missing=["skip", "nan"]).ratings["rating"].tolist() == [4, 2]


def test_a_wide_table_may_have_a_row_for_each_item():
    wide = pd.DataFrame({"item": ["Heat", "Up"], "Ana": [4, 5], "Bo": [None, 2]})
    assert pb.load(wide, layout="wide").ratings.to_numpy().tolist() == [
        ["Ana", "Heat", 4],
        ["Ana", "Up", 5],
        ["Bo", "Up", 2],
    ]


def test_a_large_scale_keeps_preas_numbers_with_a_note_and_can_be_rescaled(small):
    stars = pb.evaluate(small.split(), "regsvd")
    percent = small.ratings.assign(rating=20 * small.ratings["rating"])
    as_given, rescaled = (pb.evaluate(pb.load(percent, rescale=rescale).split(), "regsvd") for rescale in (False, True))
    assert "--rescale" in " ".join(as_given.notes)
    assert rescaled.mae == pytest.approx(20 * stars.mae)
    assert as_given.mae != pytest.approx(rescaled.mae)


def test_a_rescaled_model_is_still_so_once_saved(small, tmp_path):
    model = pb.fit(pb.load(small.ratings.assign(rating=20 * small.ratings["rating"]), rescale=True), "regsvd")
    model.save(tmp_path / "model")
    again = pb.load_model(tmp_path / "model")
    assert again.predict([1, 2], [3, 4]).tolist() == model.predict([1, 2], [3, 4]).tolist()
    assert again.recommend_for({1: 100, 2: 20}).equals(model.recommend_for({1: 100, 2: 20}))


def test_no_note_maps_a_scale_onto_itself(small):
    halves = small.ratings.assign(rating=(small.ratings["rating"] + 0.5).replace(5.5, 1).replace(4.5, 5))
    assert not any("mapped" in note for note in pb.evaluate(pb.load(halves).split(), "regsvd").notes)
