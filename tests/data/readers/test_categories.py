import pandas as pd
import pytest

from preabridge.data.load import load
from preabridge.data.readers import categories
from preabridge.errors import InputError
from tests.data.layouts import names_by_item, write

RATINGS = pd.DataFrame({"user": [1, 1, 2], "item": [1, 2, 3], "rating": [1, 5, 3]})
MEANT = {1: {"Comedy", "War"}, 2: {"Comedy"}, 3: set(), 4: {"Film Noir"}}
FLAGS = "1,1,0\n1,0,0\n0,0,0\n0,0,1\n"
WITH_IDS = "1,1,1,0\n2,1,0,0\n3,0,0,0\n4,0,0,1\n"
FORMS = {
    "joined": "item,categories\n1,Comedy|War\n2,Comedy\n3,\n4,Film Noir\n",
    "joined, no header": "1\tComedy | War\n2\tComedy\n3\t(no genres listed)\n4\tFilm Noir\n",
    "unknown header": "peli;tipo\n1;Comedy|War\n2;Comedy\n3;\n4;Film Noir\n",
    "other order": "Genres,Year,ID\nComedy|War,1990,1\nComedy,1990,2\n,1990,3\nFilm Noir,1950,4\n",
    "titles, no header": "1,A,Comedy|War\n2,B,Comedy\n3,C,\n4,D,Film Noir\n",
    "title above": "Genres, by hand\nitem,genres\n1,Comedy|War\n2,Comedy\n3,\n4,Film Noir\n",
    "long": "item,category\n1,Comedy\n2,Comedy\n1,War\n3,\n4,Film Noir\n1,War\n",
    "numbered": "item,genre1,genre2\n1,Comedy,War\n2,Comedy,\n3,,\n4,Film Noir,\n",
    "lists": "item,genres\n1,\"['Comedy', 'War']\"\n2,['Comedy']\n3,[]\n4,['Film Noir']\n",
    "one stray semicolon": "item,genres\n1,Comedy|War\n2,Comedy;\n3,\n4,Film Noir\n",
    "matrix": "item,Comedy,War,Film Noir\n" + WITH_IDS,
    "matrix, no ids": "Comedy,War,Film Noir\n" + FLAGS,
    "matrix, titles and blanks": "id,title,Comedy,War,Film Noir,None\n1,A,1,TRUE,,0\n2,B,1,,,0\n3,C,,,,0\n4,D,,,1,0\n",
}
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    return lambda text, ratings=RATINGS: load(ratings, categories=write(tmp_path / "c.csv", text))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_categories(read, form):
    data = read(FORMS[form])
    assert names_by_item(data) == MEANT
    assert len(data.categories) == 3


@pytest.mark.parametrize("text", [FLAGS, WITH_IDS, "0,1,2\n" + FLAGS])
def test_a_matrix_needs_no_names(read, text):
    assert read(text).content_hash == read(FORMS["joined"]).content_hash


def test_rows_count_from_0_if_items_do(read):
    data = read(FORMS["matrix, no ids"], RATINGS.assign(item=[0, 1, 2]))
    assert names_by_item(data) == {item - 1: names for item, names in MEANT.items()}


def test_python_objects_give_the_same_categories():
    joined = pd.Series({item: "|".join(names) for item, names in MEANT.items()})
    for given in (
        MEANT,
        {str(item): sorted(names) or None for item, names in MEANT.items()},
        joined,
        joined.to_frame("kind"),
        joined.rename_axis("item").reset_index(name="genres").iloc[::-1],
        joined.str.get_dummies(),
        joined.str.get_dummies().astype(bool).rename_axis("movieId"),
    ):
        assert names_by_item(load(RATINGS, categories=given)) == MEANT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('item,genres\n1,"Comedy, War"\n2,Comedy\n3,\n4,Film Noir\n', "took ',' to separate"),
        ("item,genres\n1,Comedy|War\n2,COMEDY\n3,\n4,Film Noir\n", "took the categories 'COMEDY' for 'Comedy'"),
    ],
)
def test_likely_meanings_are_said_aloud(read, text, message):
    with pytest.warns(UserWarning, match=message):
        assert names_by_item(read(text)) == MEANT


def test_a_comma_inside_one_name_stays(read):
    assert names_by_item(read('item,genres\n1,"Film, TV"\n2,Books\n3,Books\n'))[1] == {"Film, TV"}


def test_a_row_that_is_no_item_is_pointed_out(read):
    with pytest.raises(InputError, match="'Total' is a summary"):
        read(FORMS["joined"] + "Total,4\n")
    with pytest.warns(UserWarning, match="adds '5X'"):
        assert read(FORMS["joined"] + "5X,War\n").item_ids.tolist() == ["1", "2", "3", "4", "5X"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,genres\n1,War\n03,War\n", "lacks 2 of the rated items: '2', '3'"),
        ("item,A,B,C\n" + WITH_IDS.replace("2,1,0", "2,2,0"), "line 3: .* 0 and 1, not '2'"),
        (FLAGS.replace("1,0,0", "x,0,0"), "line 2: .* 0 and 1, not 'x'"),
        (FLAGS.replace("1,0,0", "1,,0"), "line 2: a cell is empty"),
        ("item,A,A,C\n" + WITH_IDS, "several columns called 'A'"),
        ("1,War,Comedy\n2,War,Drama\n3,Noir,Drama\n", "does not say where the categories are"),
        ("item,genres\n1,War\n,War\n", "line 3: the item is missing"),
        ("item,genres\n", "names no category"),
    ],
)
def test_broken_categories_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("form", ["joined", "matrix"])
def test_the_limit_on_categories(read, form, monkeypatch):
    monkeypatch.setattr(categories, "MOST_CATEGORIES", 2)
    with pytest.raises(InputError, match="The limits are 2 categories"):
        read(FORMS[form])
