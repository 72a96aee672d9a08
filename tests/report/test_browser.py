"""The page in Chromium: on a phone, on a desk and on paper."""

import itertools
import subprocess

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from preabridge.report import page
from preabridge.report.numbers import Table
from tests.report.browser import LAYOUT, RIGHT_MARGIN, measured, needs_chromium, needs_poppler, printed
from tests.report.stores import attacked

pytestmark = needs_chromium

WIDE = pd.DataFrame(
    {"Setting": ["a setting " * 8], **{f"puresvd:factors={n} loss": [f"+1,0{n}.00%"] for n in range(10, 24)}}
)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """With the first of each kind of figure, a failed check, and a table that is wider than any page."""
    check = {"repeat": 1, "cell": "none", "algorithm": "a", "metric": "mae", "ours": 1.0, "tolerance": 1e-4}
    checks = [check | {"original": 1.5, "difference": 0.5, "passed": False, "as_stored": True, "prea": "1.2"}]
    results = attacked(tmp_path_factory.mktemp("study"), repeats=2, wobble=0.001, verification=checks)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "MOST_FIGURES", 1)
        patch.setattr(page.tables, "caveats", lambda _: [Table("Wide", WIDE, "builtin", 1, folded=True)])
        return page.write_report(results)


@pytest.fixture(scope="module")
def screens(report, tmp_path_factory):
    return measured(report, [390, 1280], LAYOUT, tmp_path_factory.mktemp("screens"))


@pytest.fixture(scope="module")
def paper(report, tmp_path_factory):
    return printed(report, tmp_path_factory.mktemp("paper"))


def test_a_phone_hides_nothing_and_shows_every_panel_large_enough_to_read(screens):
    phone = screens[390]
    assert phone["hidden"] == []
    assert len(phone["figures"]) == len(screens[1280]["figures"]) > 5
    assert min(figure["scale"] for figure in phone["figures"]) > 0.75  # 8 points are then 11 pixels
    assert phone["figures"][0]["pictures"] >= 3  # the overview's key, and a panel for each attack


def test_a_desk_shows_each_figure_once_and_the_page_fetches_nothing(screens):
    assert {figure["pictures"] for figure in screens[1280]["figures"]} == {1}
    assert screens[1280]["hidden"] == screens[1280]["fetched"] == []


def pages_with(words, phrase):
    texts, wanted = [word.text for word in words], phrase.split()
    return [word.page for place, word in enumerate(words) if texts[place : place + len(wanted)] == wanted]


@needs_poppler
def test_paper_has_the_folded_tables_and_every_column(paper):
    _, words = paper
    assert pages_with(words, "The settings on the frontier of RMSE.")
    assert all(pages_with(words, cell) for cell in WIDE.iloc[0, 1:])
    assert max(word.box[2] for word in words) < RIGHT_MARGIN
    heights = [word.box[3] - word.box[1] for word in words if word.text == WIDE.iloc[0, 1]]
    assert min(heights) > 7.4  # Chromium would shrink the whole page to fit one that overflowed


@needs_poppler
def test_on_paper_a_heading_is_with_its_first_figure(paper, screens):
    _, words = paper
    firsts = screens[1280]["firsts"]
    assert len(firsts) > 5
    assert [one for one in firsts if pages_with(words, one[1])[0] not in pages_with(words, one[0])] == []


@needs_poppler
def test_on_paper_no_is_black(paper, tmp_path):
    pdf, words = paper
    no = next(word for before, word in itertools.pairwise(words) if (before.text, word.text) == ("mae", "no"))
    sheet = ["-f", str(no.page), "-l", str(no.page), "-r", "288", "-gray", "-singlefile"]
    subprocess.run(["pdftoppm", *sheet, pdf, tmp_path / "sheet"], check=True)
    ink = np.asarray(Image.open(tmp_path / "sheet.pgm").crop([4 * edge for edge in no.box]))
    assert (ink < 30).mean() > 0.1
    assert (ink > 225).mean() > 0.4
