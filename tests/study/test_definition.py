from dataclasses import replace

import numpy as np
import pytest

import preabridge as pb
from preabridge.api import ARGUMENTS
from preabridge.study.plan import Plan
from preabridge.study.study_file import study_arguments
from preabridge.study.sweep import Sweep
from preabridge.thesis.experiments import PUBLISHED, WHOLE_GRID


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rho": [0.1, 30]}, "rho must be a fraction from 0 to 1"),
        ({"sigma": [-0.1]}, "sigma must be a fraction"),
        ({"percentage": [50]}, "percentage must be a fraction"),
        ({"rho": "0.1,0.3"}, "rho must be a fraction"),
        ({"mechanisms": ["optimal-supression"]}, "Did you mean 'optimal-suppression'"),
        ({"mechanisms": []}, "mechanisms is empty"),
        ({"algorithms": ["userbase"]}, "Did you mean 'userbased'"),
        ({"algorithms": ["sgllorma:width=0"]}, "width must be above 0"),
        ({"mechanisms": "OSTA", "forge_by": "most-votes"}, "Did you mean 'most-voted'"),
        ({"engine": "buitin"}, "Did you mean 'builtin'"),
        ({"attacks": ["detec"]}, "Did you mean 'detect'"),
        ({"mechanism": "OSTA"}, "Did you mean 'mechanisms'"),
        ({"sweeps": [{"sigmas": [0.1]}]}, "Did you mean 'sigma'"),
        ({"sweeps": ["OSTA"]}, "list of tables"),
        ({"repeats": 0}, "repeats must be a whole number"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"train_ratio": 1}, "train_ratio must be between"),
        ({"mechanisms": "OFSTA", "rho": np.linspace(0, 1, 2000), "sigma": np.linspace(0, 1, 2000)}, "limit is 250,000"),
        ({"scale": (0, 5), "keep_files": True}, "whole ratings"),
    ],
)
def test_a_mistake_is_refused_before_any_work(small, arguments, message):
    with pytest.raises(pb.InputError, match=message):
        pb.Study(small, **arguments)


def test_a_definition_is_checked_before_any_data_is_read():
    with pytest.raises(pb.InputError, match="Did you mean 'detect'"):
        pb.Study("no such file.csv", attacks="detec")


def test_a_study_needs_categories(small):
    with pytest.raises(pb.InputError, match="--categories"):
        pb.Study(replace(small, categories=None))


def test_a_given_test_set_excludes_a_ratio(small):
    with pytest.raises(pb.InputError, match="its own test set"):
        pb.Study(replace(small, given_test=small.matrix.values > 3), train_ratio=0.8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mechanisms": "OSTA", "rho": 0.3}, r"takes rho \(--rho\): it would have no effect on optimal-suppression"),
        ({"mechanisms": "OSTA", "vary": {"rho": 0.3}}, "takes rho"),
        ({"mechanisms": "blurme", "forge_by": "random"}, r"takes forge_by \(--forge-by\).* on blurme"),
        ({"mechanisms": "blurme", "forged_values": "predicted"}, "takes forged_values"),
        ({"mechanisms": "blurme", "rank_on": "train"}, "takes rank_on"),
        ({"mechanisms": "OFTA:rho=0.3", "rho": [0.3, 0.5]}, "rho is given twice"),
        ({"mechanisms": "OFTA:rho=0.3", "vary": {"rho": 0.5}}, "rho is given twice"),
        ({"mechanisms": ["OFTA:rho=0.3", "OSTA"], "rho": 0.5}, "rho is given twice"),
        ({"mechanisms": "OFTA:forge_by=most-voted", "forge_by": "random"}, "forge_by is given twice"),
        ({"mechanisms": "OFTA:rank_on=train", "rank_on": "all"}, "rank_on is given twice"),
        ({"vary": {"rank_on": ["all", "train"]}}, "cannot vary"),
        ({"rho": 0.5, "sweeps": [{"rho": 0.1}, {"rho": 0.2}]}, "Every sweep sets its own rho"),
        ({"algorithms": "pmf", "sweeps": [{"algorithms": "nmf"}]}, "Every sweep sets its own algorithms"),
        ({"vary": {"k": 5}, "sweeps": [{"vary": {"k": 7}}]}, "Every sweep sets its own k"),
        ({"rho": 0.5, "sweeps": [{"rho": 0.1}, {"mechanisms": "OSTA"}]}, "the sweeps that take it takes rho"),
        ({"sweeps": [{"mechanisms": "OFTA"}, {"mechanisms": "OSTA", "rho": 0.1}]}, "of sweep 2 takes rho"),
        ({"sweeps": [{"algorithms": "pmf", "vary": {"k": 7}}, {}]}, "of sweep 1 leaves 'k' open"),
    ],
)
def test_nothing_that_is_given_is_dropped(small, arguments, message):
    with pytest.raises(pb.InputError, match=message):
        pb.Study(small, **arguments)


@pytest.mark.parametrize(
    ("arguments", "cells"),
    [
        ({"mechanisms": ["OFTA:rho=0.3", "RFTA"], "rho": 0.5}, 3),
        ({"mechanisms": "OFTA:rho=0.3", "rho": 0.3}, 2),
        ({"mechanisms": "laplace:epsilon=4", "rho": 0, "rank_on": "all"}, 2),  # as in a report's study file
        ({"rho": 0.5, "sweeps": [{"mechanisms": "OFTA", "rho": 0.1}, {"mechanisms": "RFTA"}]}, 3),
    ],
)
def test_a_value_need_only_be_run_somewhere(small, arguments, cells):
    assert f": {cells} cells" in repr(pb.Study(small, repeats=1, **arguments))


@pytest.mark.parametrize(
    ("sweeps", "evaluations"),
    [(PUBLISHED, 3 * (5 + 7 * 30 + 100)), (WHOLE_GRID, 3 * 5 * (1 + 4 * 30 + 9 * 100))],
)
def test_the_thesis_computes_each_distinct_cell_once(sweeps, evaluations):
    plan = Plan([Sweep.of(sweep, {}) for sweep in sweeps], repeats=3)
    assert sum(len(cell.algorithms) for cell in plan.cells()) == evaluations


def test_paths_in_a_file_are_relative_to_it_and_overrides_reach_its_sweeps(tmp_path):
    file = tmp_path / "study.toml"
    file.write_bytes(
        b'\xef\xbb\xbfdata = "a.csv"\r\ncategories = "b.csv"\r\n[[sweeps]]\r\nrho = [0.1]\r\nsigma = [0.2]\r\n'
    )
    assert study_arguments(file, {"rho": [0.5]}, ARGUMENTS) == {
        "data": tmp_path / "a.csv",
        "categories": tmp_path / "b.csv",
        "rho": [0.5],
        "sweeps": [{"sigma": [0.2]}],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('data = "demo"\nrepeat = 2', "Did you mean 'repeats'"),
        ('data = "demo"\nrho = [0.1', "not a study file"),
        ('format = 2\ndata = "demo"', "later preabridge"),
        ("data = 5", "must be text"),
        ("repeats = 2", "needs data"),
    ],
)
def test_a_broken_study_file_names_its_fault(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(pb.InputError, match=message):
        pb.Study.from_file(tmp_path / "study.toml")
