import csv
import io

import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st

from preabridge.tabular.spreadsheet import FORMULA_STARTS, csv_text, unguarded


@given(st.lists(st.text("a=+'\"\r\n,", min_size=1), min_size=1, max_size=5))
@example(["a\r=2+2", "'=q", "''@", "'", "a\r\nb"])
def test_any_text_stays_one_cell_is_no_formula_and_comes_back(texts):
    written = csv_text(pd.DataFrame({texts[0]: texts, "number": -1}))
    rows = list(csv.reader(io.StringIO(written, newline="")))
    assert [number for _, number in rows] == ["number", *["-1"] * len(texts)]
    assert not any(cell.startswith(FORMULA_STARTS) for cell, _ in rows)
    assert [unguarded(cell) for cell, _ in rows] == [texts[0], *texts]
    assert written.endswith(",-1\n")
