"""Yahoo's data is not public, so these files are generated in its layout."""

import pytest

from preabridge.data.load import load
from preabridge.data.scale import Scale
from preabridge.errors import InputError
from tests.data.layouts import lines, names_by_item, triples, write

HIERARCHY = "0\t0\t1\tUnknown\n1\t1\t1\tRock\n2\t1\t2\tPunk\n3\t2\t3\tClassic\n4\t4\t1\tJazz\n5\t4\t2\tClassic\n"


@pytest.fixture
def yahoo(tmp_path):
    for number, users in enumerate([range(300), range(300, 400)]):
        write(tmp_path / f"train_{number}.txt", lines([(u, s, 2 + s) for u in users for s in (0, 1)], "\t"))
        write(tmp_path / f"test-{number}.txt", lines([(u, 2, 4) for u in users], "\t"))
    write(tmp_path / "song-attributes.txt", lines([(s, 7, 8, g) for s, g in enumerate([0, 2, 3, 5])], "\t"))
    write(tmp_path / "genre-hierarchy.txt", HIERARCHY)
    return tmp_path


def test_training_and_test_files_are_merged_for_the_thesiss_users(yahoo):
    data = load(yahoo)
    assert (data.user_ids.tolist(), len(data.matrix)) == (list(range(356)), 3 * 356)
    assert (data.given_test, data.scale) == (None, Scale(1, 5, 1))


def test_nothing_past_the_first_users_is_read(yahoo):
    write(yahoo / "train_0.txt", "0\t0\t5\n1\t1\t1\n2\t0\t3\nbroken\n")
    write(yahoo / "train_1.txt", "\0")
    assert triples(load(yahoo, first_users=2)) == [(0, 0, 5), (0, 2, 4), (1, 1, 1), (1, 2, 4)]


def test_a_named_file_is_read_with_its_own_test_file(yahoo):
    data = load(yahoo / "train_1.txt", first_users=2)
    assert (data.user_ids.tolist(), len(data.matrix)) == ([300, 301], 6)
    with pytest.warns(UserWarning, match="no item has a training rating"):
        assert load(yahoo / "train_1.txt", test=yahoo / "test-1.txt", first_users=2).given_test.sum() == 2


def test_genres_as_given_or_rolled_up(yahoo):
    assert names_by_item(load(yahoo)) == {0: set(), 1: {"Punk"}, 2: {"Classic (3)"}, 3: {"Classic (5)"}}
    assert names_by_item(load(yahoo, genres="top")) == {0: set(), 1: {"Rock"}, 2: {"Rock"}, 3: {"Jazz"}}


def test_unknown_is_no_genre_with_or_without_the_hierarchy(yahoo):
    assert "Unknown" not in load(yahoo).categories.names
    (yahoo / "genre-hierarchy.txt").unlink()
    assert names_by_item(load(yahoo)) == {0: set(), 1: {"genre 2"}, 2: {"genre 3"}, 3: {"genre 5"}}


def test_the_genres_are_not_read_when_other_categories_are_given(yahoo):
    write(yahoo / "song-attributes.txt", "\0")
    given = {0: {"a"}, 1: {"b"}, 2: {"a"}}
    assert names_by_item(load(yahoo, categories=given)) == given


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("train_0.txt", "1\t0\t3\n0\t0\t3\n", "line 2: user 0 follows user 1"),
        ("genre-hierarchy.txt", HIERARCHY.replace("1\t1\t1", "1\t3\t1"), "leads to no top genre"),
        ("song-attributes.txt", "0\t7\t8\t0\n1\t7\t8\t99\n", "line 2: genre '99' is not in"),
        ("song-attributes.txt", "0\t7\n", "should hold song, album, artist and genre"),
    ],
)
def test_broken_files_are_named(yahoo, name, text, message):
    write(yahoo / name, text)
    with pytest.raises(InputError, match=message):
        load(yahoo, genres="top")
