import pandas as pd
import pytest

from preabridge.data.load import load
from preabridge.errors import InputError
from tests.data import layouts
from tests.data.layouts import write

RATINGS = pd.DataFrame({"user": 1, "item": [10, 2, 3], "rating": [1, 2, 3]})


@pytest.mark.parametrize(
    ("layout", "title"),
    [
        (layouts.movielens_100k, '"Misérables, Les (1995)'),
        (layouts.movielens_dat, '"Café: a, b (1995)'),
        (layouts.movielens_csv, "Café, Le (1995)"),
        (layouts.recbole, "Café, Le"),
    ],
)
def test_layouts_bring_their_titles(layout, title, small, tmp_path):
    assert load(layout(small, tmp_path)).item_titles.tolist() == [title] * len(small.item_ids)


MOVIES = "10::Voilà::Drama\n2::Été::War\n3::::War\n"


@pytest.mark.parametrize(
    ("rating", "beside", "saved", "options"),
    [
        (5, "readme", "latin-1", {}),
        (4.5, "readme", "utf-8", {}),
        (5, "tags.dat", "utf-8", {}),
        (9, "readme", "utf-8", {"scale": (0, 10)}),
        (5, "readme", "utf-8", {"encoding": "utf-8"}),
    ],
    ids=["1M", "10M", "10M without half stars", "not MovieLens", "named"],
)
def test_movies_dat_is_in_its_layouts_encoding(rating, beside, saved, options, tmp_path):
    write(tmp_path / "ratings.dat", f"1::2::1::9\n1::3::{rating}::9\n")
    write(tmp_path / "movies.dat", MOVIES, saved)
    write(tmp_path / beside, "")
    assert load(tmp_path, **options).item_titles.tolist() == ["Été", "", "Voilà"]


def test_movies_dat_for_other_ratings_is_latin_1_only_beside_1ms_users(tmp_path):
    movies = write(tmp_path / "movies.dat", MOVIES)
    assert load(RATINGS, categories=movies).item_titles.tolist() == ["Été", "", "Voilà"]
    write(movies, MOVIES, "latin-1")
    with pytest.raises(InputError, match=r"not UTF-8 text.* --encoding"):
        load(RATINGS, categories=movies)
    write(tmp_path / "users.dat", "")
    assert load(RATINGS, categories=movies).item_titles.tolist() == ["Été", "", "Voilà"]


@pytest.mark.parametrize(
    "text",
    [
        "item,title,genres\n10,Up,a|b\n2,1917,a\n3,,b\n",
        "Genre,Name,Movie ID\na,Up,10\nb,Up,10\na,1917,2\nb,,3\n",
        "item,title,a,b\n10,Up,1,1\n2,1917,1,0\n3,,0,1\n",
    ],
)
def test_a_table_of_categories_may_have_titles(text, tmp_path):
    path = write(tmp_path / "c.csv", text)
    for table in (path, pd.read_csv(path)):
        data = load(RATINGS, categories=table)
        assert data.item_titles.tolist() == ["1917", "", "Up"]
    assert load(data, categories={2: "x", 3: "x", 10: "y", 1: "z"}).item_titles.tolist() == ["", "1917", "", "Up"]


@pytest.mark.parametrize("text", ["item,genres\n10,a\n2,a\n3,b\n", "item,Title,Plot\n10,1,0\n2,0,1\n3,1,1\n"])
def test_a_table_without_titles_gives_none(text, tmp_path):
    assert load(RATINGS, categories=write(tmp_path / "c.csv", text)).item_titles is None


@pytest.mark.parametrize(
    ("rows", "titles"), [("2,Heat\n99,Unrated\n", ["Heat", "", ""]), ("2,Heat\n3,a,b\n2,c\n", None)]
)
def test_titles_without_categories_add_no_item_and_refuse_nothing(rows, titles, tmp_path):
    RATINGS.to_csv(tmp_path / "ratings.csv", index=False)
    write(tmp_path / "movies.csv", "movieId,title\n" + rows)
    data = load(tmp_path)
    assert data.fingerprint == load(RATINGS).fingerprint
    assert (None if data.item_titles is None else data.item_titles.tolist()) == titles
