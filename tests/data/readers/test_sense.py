"""Files that could be misread give the right ratings, or say what mends them. All their values are invented."""

import warnings
from pathlib import Path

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
    "missing-as-99.csv": "line 3: the rating 99 .* --missing 99.* --scale -9.25 99",
    "index-no-header.csv": "more than one of its 4 columns could hold the rating. .* --columns",
    "amazon-item-first.csv": "may as well hold the items .* --columns 2,1,3",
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


@pytest.mark.parametrize("name", ["ml-100k", "ml-latest-small"])
def test_movielens_stays_quiet(name, movielens):
    assert not doubts(movielens(name)) + doubts(pb.load(movielens(name)).ratings)


def test_the_items_means_are_not_taken_for_ratings_in_silence(small):
    ratings = small.ratings
    means = ratings.assign(rating=ratings.groupby("item")["rating"].transform("mean"))
    with pytest.raises(pb.InputError, match=r"the items' means.* --columns"):
        pb.load(means)
    assert "the items' means" in doubts(means, columns="user,item,rating")


def test_one_rating_a_user_is_refused_only_where_the_columns_were_guessed(tmp_path):
    rows = "".join(f"{row},{row % 3},{row % 5 + 1}\n" for row in range(12))
    with pytest.raises(pb.InputError, match=r"each of the 12 users has one rating.* --columns"):
        pb.load(write(tmp_path / "bare.csv", rows))
    assert "one rating" in doubts(tmp_path / "bare.csv", columns="1,2,3")
    assert "one rating" in doubts(write(tmp_path / "named.csv", f"user,item,rating\n{rows}"))


def test_of_two_columns_named_like_a_rating_neither_is_guessed():
    both = pd.DataFrame({"user": [1, 2], "item": [1, 1], "rating": [3.5, 3.5], "stars": [2, 5]})
    with pytest.raises(pb.InputError, match=r"'rating', 'stars'.* --columns"):
        pb.load(both)
    assert pb.load(both, columns="user,item,stars").ratings["rating"].tolist() == [2, 5]


def test_a_wide_table_that_starts_with_a_number_needs_a_scale_which_shows_any_ids(tmp_path):
    with_ids = write(tmp_path / "ids.csv", "0,11,12\n1,4,5\n2,3,\n")
    with pytest.raises(pb.InputError, match=r"starts with a number.* --scale"):
        pb.load(with_ids, layout="wide")
    with pytest.raises(pb.InputError, match="outside the scale"):
        pb.load(with_ids, layout="wide", scale=(1, 5))
    bare = pb.load(write(tmp_path / "bare.csv", "4,5\n3,\n"), layout="wide", scale=(1, 5))
    assert bare.ratings.to_numpy().tolist() == [[1, 1, 4], [1, 2, 5], [2, 1, 3]]


def test_a_table_that_goes_on_over_several_sheets_is_not_read_in_part(small, tmp_path):
    def workbook(name, second):
        with pd.ExcelWriter(tmp_path / name) as book:
            small.ratings[::2].to_excel(book, sheet_name="one", index=False)
            second.to_excel(book, sheet_name="two", index=False)
        return tmp_path / name

    with pytest.raises(pb.InputError, match="the sheets 'one', 'two' start alike"):
        pb.load(workbook("halves.xlsx", small.ratings[1::2]))
    assert "and not 'two'" in doubts(workbook("notes.xlsx", pd.DataFrame({"note": ["synthetic"]})))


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


def test_a_large_scale_needs_rescale_only_with_preas_numbers(small):
    percent = small.ratings.assign(rating=20 * small.ratings["rating"])
    as_given, rescaled = (pb.load(percent, rescale=rescale).split() for rescale in (False, True))
    assert pb.evaluate(as_given, "regsvd").mae == pytest.approx(20 * pb.evaluate(small.split(), "regsvd").mae)
    stars, large, mapped = (pb.evaluate(split, "regsvd:mended=false") for split in (small.split(), as_given, rescaled))
    assert "--rescale" in " ".join(large.notes)
    assert mapped.mae == pytest.approx(20 * stars.mae)
    assert large.mae != pytest.approx(mapped.mae)


def test_a_rescaled_model_is_still_so_once_saved(small, tmp_path):
    model = pb.fit(pb.load(small.ratings.assign(rating=20 * small.ratings["rating"]), rescale=True), "regsvd")
    model.save(tmp_path / "model")
    again = pb.load_model(tmp_path / "model")
    assert again.predict([1, 2], [3, 4]).tolist() == model.predict([1, 2], [3, 4]).tolist()
    assert again.recommend_for({1: 100, 2: 20}).equals(model.recommend_for({1: 100, 2: 20}))


def test_no_note_maps_a_scale_onto_itself(small):
    halves = small.ratings.assign(rating=(small.ratings["rating"] + 0.5).replace(5.5, 1).replace(4.5, 5))
    assert not any("mapped" in note for note in pb.evaluate(pb.load(halves).split(), "regsvd").notes)
