"""Small files that would unpack into a great deal, and cells that are no text."""

import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest

from preabridge.data import load as loading
from preabridge.data.load import load
from preabridge.errors import InputError
from preabridge.tabular import file, sheet
from preabridge.tabular.table import read_table
from tests.data.layouts import triples, write

HEADER, ROWS = ("user", "item", "rating"), [(1, 10, 4), (1, 20, 3), (2, 10, 2)]
FRAME = pd.DataFrame(ROWS, columns=HEADER)


@pytest.fixture
def book(tmp_path):
    def saved(cells):
        made = openpyxl.Workbook()
        for row in HEADER, *ROWS:
            made.active.append(row)
        for name, value in cells.items():
            made.active[name] = value
        made.save(tmp_path / "r.xlsx")
        return tmp_path / "r.xlsx"

    return saved


@pytest.fixture
def json_lines(tmp_path):
    def saved(**cells):
        rows = FRAME.to_dict("records")
        rows[1] |= cells
        return write(tmp_path / "r.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))

    return saved


def test_a_space_in_a_far_cell_changes_nothing(book):
    assert triples(load(book({"XFD100000": " "}))) == ROWS


def test_a_word_in_a_far_cell_is_named_by_its_row(book):
    with pytest.raises(InputError, match="row 100000: "):
        load(book({"XFD100000": "x"}))


@pytest.mark.parametrize(
    "cells",
    [{"XFD5": " ", "XFD6": " "}, {"A9000": " "}, {"XFD1": "note"}],
    ids=["empty cells", "empty rows", "a header that widens every row"],
)
def test_the_limit_on_a_workbooks_cells_counts_the_empty_ones(cells, book, monkeypatch):
    monkeypatch.setattr(file, "MOST_BYTES", 30_000)
    with pytest.raises(InputError, match="spans more than 30,000 cells"):
        load(book(cells))


def test_a_text_that_many_cells_share_counts_each_time(book, monkeypatch):
    path = book({f"D{row}": "x" * 30_000 for row in range(1, 60)})
    monkeypatch.setattr(zipfile.ZipFile, "infolist", lambda _: [])  # so that the size of its parts does not show it
    monkeypatch.setattr(file, "MOST_BYTES", 10**6)
    with pytest.raises(InputError, match="spans more than 1,000,000 cells and characters"):
        load(path)


def test_an_error_in_a_workbook_is_no_id(book):
    with pytest.raises(InputError, match="row 3: the item is missing"):
        load(book({"B3": "#N/A"}))


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [(sheet, "MOST_ROWS", "more rows than the limit"), (file, "PACKING_MATTERS_FROM", "the limit is 200 times")],
)
def test_parquet_is_measured_before_it_is_read(module, limit, message, tmp_path, monkeypatch):
    pd.DataFrame(np.ones((10**6, 3), np.int8), columns=HEADER).to_parquet(tmp_path / "r.parquet")
    monkeypatch.setattr(module, limit, 10**5)
    monkeypatch.delattr(pyarrow.parquet, "read_table")
    with pytest.raises(InputError, match=message):
        load(tmp_path / "r.parquet")


def test_too_little_memory_is_a_message(monkeypatch):
    monkeypatch.setattr(loading, "assembled", lambda *_: np.empty(2**60, np.int8))
    with pytest.raises(InputError, match="too little memory"):
        load(FRAME)


@pytest.mark.parametrize("cell", ["a\ud800", "a\0b", [1, 2], [[1], "a"], {"$oid": "5f"}], ids=ascii)
@pytest.mark.parametrize("role", ["user", "item"])
def test_an_id_is_text_or_a_number(role, cell, json_lines):
    for source in json_lines(**{role: cell}), FRAME.assign(**{role: pd.Series([1, cell, 2], dtype=object)}):
        with pytest.raises(InputError, match=f"(line 2|row 1): the {role} .* is neither plain text nor a number"):
            load(source)


def test_other_cells_may_hold_anything_and_can_be_written_out(json_lines):
    path = json_lines(**{"note": "half \ud83d", "\ud800": {"a": [1]}})
    assert triples(load(path)) == ROWS
    assert b"half \\ud83d" in read_table(path).to_csv().encode()


def test_lists_that_are_nested_very_deeply_are_refused(tmp_path):
    for depth in 600, 5000:
        path = write(tmp_path / "r.jsonl", f'{{"user": {"[" * depth}{"]" * depth}, "item": 1, "rating": 2}}')
        with pytest.raises(InputError, match=r"nested too deeply|not whole JSON|neither plain text"):
            load(path)


def test_binary_ids_are_their_text_and_other_bytes_are_refused(tmp_path):
    FRAME.assign(user=[b"a", b"a", "é".encode()]).to_parquet(tmp_path / "r.parquet")
    assert load(tmp_path / "r.parquet").user_ids.tolist() == ["a", "é"]
    for packed in b"\xff\xfe", b"\t\0\0\0":
        FRAME.assign(user=[b"a", b"a", packed]).to_parquet(tmp_path / "r.parquet")
        with pytest.raises(InputError, match=r"row 2: the user .* is neither plain text nor a number"):
            load(tmp_path / "r.parquet")
