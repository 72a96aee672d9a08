"""The released commit's signatures, flags and numbers still hold. Later releases may only add to them."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import preabridge as pb
from preabridge.data.synthetic import synthetic
from preabridge.models.divergence import SOME_FAR
from tests.released import observe
from tests.released.observe import HERE, recorded

AVX512_KERNELS = ("SkylakeX", "Cooperlake", "SapphireRapids")  # OpenBLAS's
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD", "VAR_POSITIONAL")


def assert_as_recorded(csv, name):
    """`plausible` meets a tie that rounding breaks, so the release gave two tables, with and without AVX-512."""
    found = pd.read_csv(io.StringIO(csv))
    other = HERE / "numbers" / f"{name}.without-avx512.csv"
    with_avx512 = any(library.get("architecture") in AVX512_KERNELS for library in threadpool_info())
    expected = pd.read_csv(other if other.exists() and not with_avx512 else HERE / "numbers" / f"{name}.csv")
    assert [column for column in found if column in expected] == list(expected)
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(("name", "released"), recorded("signatures").items())
def test_a_call_that_worked_still_works(name, released):
    today = observe.signatures()[name]
    assert (today is None) == (released is None)
    for place, parameter in enumerate(released or []):
        assert parameter == today[place] if parameter[1] in BY_POSITION else parameter in today
    added = [parameter for parameter in today or [] if parameter not in released]
    assert [name for name, kind, default in added if default is None and not kind.startswith("VAR_")] == []


@pytest.mark.parametrize(("command", "released"), recorded("flags").items())
def test_a_command_keeps_its_flags(command, released):
    today = observe.flags()[command]
    assert {flag: today.get(flag) for flag in released} == released
    assert [flag for flag, (*_, required, _) in today.items() if required and flag not in released] == []


def test_the_demo_data_is_the_same_but_for_the_processors_order(monkeypatch):
    """The fingerprint is the release's, under the same full sort."""
    monkeypatch.setattr(np, "argpartition", lambda values, _: np.argsort(values))
    assert synthetic().fingerprint == "ae114ce8c0179a60186dc742af0fdac78187a9b5ff90b0e4bd44687996f3b175"


@pytest.mark.parametrize("name", observe.STUDIES)
def test_a_study_gives_the_same_numbers(name, tmp_path):
    for part, table in observe.study_tables(name, tmp_path).items():
        assert_as_recorded(table.to_csv(index=False), f"{name.replace(' ', '-')}-{part}")


@pytest.mark.filterwarnings("ignore:This study began with other versions")
def test_a_stopped_study_resumes_and_keeps_its_cells(tmp_path):
    shutil.copy(HERE / "stopped-study.sqlite", tmp_path / "study.sqlite")
    stopped = pb.Results(tmp_path)
    assert stopped.missing_cells == 1
    assert_as_recorded(observe.study_tables("attacks", tmp_path)["table"].to_csv(index=False), "attacks-table")
    assert set(stopped.table["seconds"]) < set(pb.Results(tmp_path).table["seconds"])


def test_a_comparison_gives_the_same_numbers_and_tables():
    table = observe.comparison()
    table["notes"] = [tuple(note for note in notes if note != SOME_FAR) for notes in table["notes"]]  # new, for nmf
    assert_as_recorded(pb.format_comparison(table, "csv"), "comparison")
    for form in ("table", "markdown", "latex"):
        assert pb.format_comparison(table, form) == (HERE / "numbers" / f"comparison-{form}.txt").read_text("utf-8")


def test_a_mapped_scale_gives_the_same_numbers():
    assert_as_recorded(pb.format_comparison(observe.half_stars(), "csv"), "half-stars")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("algorithm", "released"), recorded("prea-1.2").items())
def test_the_original_gives_the_same_numbers(prea_home, algorithm, released):
    if "version 1.2" not in pb.compare(observe.data(), "avg", engine="prea")["engine_details"][0]:
        pytest.skip("recorded from PREA 1.2")
    found = observe.on_the_original(algorithm)
    del found["notes"]  # the release had no cautions for these
    assert found == pytest.approx({name: released[name] for name in found}, abs=1e-9)
