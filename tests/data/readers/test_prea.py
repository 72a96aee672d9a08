import pytest

from preabridge.data.load import load
from preabridge.errors import InputError
from tests.data.layouts import triples, write


def header(*names, kind="NUMERIC"):
    declared = "".join(f"@ATTRIBUTE '{name}' {kind}\n" for name in names)
    return f"@RELATION r\n@ATTRIBUTE UserId NUMERIC\n{declared}@DATA\n"


RATE, DATE = ["Rate for A", "Rate for A", "Rate for O\\'C"], ["Date for A", "Date for A", "Date for C"]
HEADER = header(*RATE, *DATE)
ROWS = "{0 77, 1 5, 2 3, 4 881250949, 5 881250949}\n{0 9, 2 1}\n"
MEANT = [(9, 2, 1), (77, 1, 5), (77, 2, 3)]
VARIANTS = {
    "clean": HEADER + ROWS,
    "floats": HEADER + "{ 0 77.0,1 5.0,2 3.0 }\n{ 0 9.0,2 1.0 }\n",
    "lower case": (HEADER + ROWS).lower(),
    "mark and CRLF": "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n"),
    "spacing": HEADER.replace("E ", "E\t") + " {0\t77, 1  5 , 2 3} \n   \n{0 9,2 1, 3 ?}\n",
    "comments": "% @DATA\n% @ATTRIBUTE x NUMERIC\n" + HEADER + "% note\n" + ROWS.replace("}", "} % note"),
    "dense": HEADER + "77,5,3,?,881250949,881250949,?\n9,?,1,?,?,?,?\n",
    "dense with zeros": HEADER + "77,5,3,0,0,0,0\n9,0,1,0,0,0,0\n",
    "dense and sparse": HEADER + "77,5,3,?,?,?,?\n{0 9, 2 1}\n",
    "one-digit dates": HEADER + "{0 77, 1 5, 2 3, 4 1, 5 1}\n{0 9, 2 1, 5 1}\n",
    "dates known by their values": header(*"abcdef") + ROWS,
    "dates unnamed and unused": header(*"abcdef") + "{0 77, 1 5, 2 3}\n{0 9, 2 1}\n",
    "no date columns": header(*RATE) + "{0 77, 1 5, 2 3}\n{0 9, 2 1}\n",
    "an empty row": HEADER + "{}\n" + ROWS + "{ }\n",
    "the same cell twice": HEADER + ROWS.replace("2 1", "2 1, 2 1"),
    "end mark": HEADER + ROWS + "TT_EOF\nanything\n",
}
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def loaded(tmp_path):
    def read(text, split=None, **options):
        split_file = None if split is None else write(tmp_path / "split.txt", split)
        return load(write(tmp_path / "r.arff", text), split_file=split_file, **options)

    return read


@pytest.mark.parametrize("variant", VARIANTS)
def test_reads_what_the_user_means(loaded, variant):
    data = loaded(VARIANTS[variant])
    assert (triples(data), data.matrix.shape, data.given_test) == (MEANT, (2, 3), None)


def test_ratings_that_prea_would_drop_are_kept(loaded):
    assert loaded(HEADER + "{0 1, 1 4.5, 2 10, 3 -1}\n{0 2, 1 0}\n").matrix.values.tolist() == [4.5, 10, -1, 0]
    assert triples(loaded(header(*"abc", kind="INTEGER") + "1,0,?,2.5\n")) == [(1, 1, 0), (1, 3, 2.5)]


def test_an_even_number_of_columns_may_all_be_items(loaded):
    assert loaded(header(*"abcd") + "{0 1, 1 5, 4 3}\n").matrix.shape == (1, 4)
    assert loaded(header("item1", "item2", "item3", "item4") + "{0 1, 1 5, 2 3}\n").matrix.shape == (1, 4)


def test_rows_without_ids_or_ratings(loaded):
    assert loaded(HEADER + "{1 5}\n{0 1, 1 3}\n").user_ids.tolist() == [0, 1]
    assert loaded(HEADER + "{0 1, 1 5}\n{}\n{0 3, 1 3}\n{0 4}\n").user_ids.tolist() == [1, 2, 3, 4]


def test_an_arff_file_with_a_row_for_each_rating(loaded):
    text = "@relation r\n@attribute user string\n@attribute item numeric\n@attribute rating real\n@data\n"
    assert triples(loaded(text + "77,1,5\n77,2,3\n9,2,1\n")) == MEANT


def test_a_cell_with_two_values_is_an_item_rated_twice(loaded):
    text = HEADER + ROWS.replace("2 1", "2 4, 2 1")
    with pytest.raises(InputError, match="line 11: user '9' rated item '2' already"):
        loaded(text)
    assert triples(loaded(text, duplicates="last")) == MEANT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no @DATA line"),
        (HEADER, "holds no ratings"),
        (HEADER.replace("UserId NUMERIC", "UserId"), "line 2: expected @ATTRIBUTE NAME TYPE"),
        (HEADER + "{0 1, 7 5}\n", "line 10: .* indices below 7"),
        (HEADER + ROWS + "{0 3, 1 5", "line 12: expected"),
        (HEADER + "1,5,3\n", "line 10: expected values"),
        (HEADER + ROWS + "{0 3, 1 NaN}\n", "line 12: the rating 'NaN'"),
        (HEADER + ROWS + "{0 3, 1 ?, 1 4}\n", r"line 12: the rating '\?'"),
        (HEADER + ROWS + "{0 77, 3 2}\n", "line 12: user '77' already has line 10"),
        (header(*"abcd") + "{0 1, 1 5, 3 1}\n{0 2, 2 3, 4 1}\n", "cannot tell the ratings from the dates"),
        (header(*RATE, *DATE[:2]) + ROWS, "cannot tell the ratings from the dates"),
        (HEADER.replace("RELATION r", "RELATION preabridge-ratings-2") + ROWS, "newer preabridge"),
    ],
)
def test_a_broken_file_is_refused(loaded, text, message):
    with pytest.raises(InputError, match=message):
        loaded(text)


@pytest.mark.parametrize("split", ["1\t1\n2\t2\n", "\n2 2\r\n\r\n1 1\r\n\r\n", "user,item\n1,1\n2,2"])
def test_a_split_file_numbers_users_by_row(loaded, split):
    assert loaded(HEADER + ROWS, split).split().test.to_numpy().tolist() == [[9, 2, 1], [77, 1, 5]]


def test_an_empty_row_still_counts_for_the_split_file(loaded):
    assert loaded(HEADER + "{}\n" + ROWS, "3\t2\n").split().test.to_numpy().tolist() == [[9, 2, 1]]


def test_a_repeated_split_line_loses_no_rating(loaded):
    with pytest.warns(UserWarning, match="repeats 1 of its lines"):
        data = loaded(HEADER + ROWS, "1\t1\n1\t1\n")
    assert (triples(data), data.given_test.sum()) == (MEANT, 1)


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ("1\t1\n2\t3\n", "line 2: the user in row 2 has not rated the item in column 3"),
        ("1\t1\n77\t1\n", "line 2: .* users from 1 to 2, not '77'"),
        ("1\t0\n", "line 1: .* items from 1 to 3, not '0'"),
        ("1\t1\t5\n", "two numbers a line"),
        ("\n", "is empty"),
    ],
)
def test_a_broken_split_file_is_refused(loaded, split, message):
    with pytest.raises(InputError, match=message):
        loaded(HEADER + ROWS, split)


def test_an_arff_file_is_known_by_its_content_under_another_name(tmp_path):
    split_file = write(tmp_path / "split.txt", "2\t2\n")
    split = load(write(tmp_path / "r.txt", HEADER + ROWS), split_file=split_file).split()
    assert split.test.to_numpy().tolist() == [[9, 2, 1]]
    with pytest.raises(InputError, match=r"--split-file applies to ARFF files .* not to .*r.txt"):
        load(write(tmp_path / "r.txt", "1,1,3\n1,2,4\n"), split_file=split_file)


def test_a_folder_brings_its_split_file_and_a_named_file_does_not(tmp_path):
    write(tmp_path / "r_split.txt", "2\t2\n")
    assert load(write(tmp_path / "r.arff", HEADER + ROWS)).given_test is None
    assert load(tmp_path).split().test.to_numpy().tolist() == [[9, 2, 1]]


def test_preas_own_files_give_the_split_that_they_name(shared):
    folder = shared / "data" / "prea"
    named = {tuple(map(int, line.split())) for line in (folder / "movieLens_100K_split.txt").read_text().splitlines()}
    test = load(folder).split().test
    assert set(zip(test["user"], test["item"], strict=True)) == named
