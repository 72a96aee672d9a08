import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import preabridge as pb
from preabridge.privacy.attacks import attack_in, attacks_in, run_attack
from preabridge.results.columns import Columns
from tests.privacy.cases import in_groups

EXAMPLE = f"{Path(__file__).parents[3] / 'examples' / 'own_attack.py'}:favourite"


def giving(published, truth, value):
    return value


@pytest.fixture(scope="module")
def pooled(small):
    return in_groups(small.split(), np.arange(60) // 3)


def test_the_example_finds_more_in_clean_ratings_than_in_pooled_ones(pooled):
    attack = pickle.loads(pickle.dumps(attack_in(EXAMPLE)))
    clean, hidden = (run_attack(attack, one, 0) for one in (pb.perturb(pooled.original, "none", seed=0), pooled))
    assert clean["attack_favourite_rate"] > 0.7 > hidden["attack_favourite_rate"]


def test_it_is_given_the_published_ratings_and_the_truth_and_can_spoil_neither(small, pooled):
    def look(published, truth):
        pd.testing.assert_frame_equal(published, pooled.split.train)
        pd.testing.assert_frame_equal(truth.ratings, pooled.original.train)
        assert truth.attributes.loc[7, "group"] == small.user_attributes["group"].iloc[6]
        tags = truth.categories.loc[truth.ratings.query("user == 7")["item"]].sum()
        assert truth.profiles.loc[7].tolist() == pytest.approx((tags / tags.sum()).tolist())
        assert truth.folds.groupby(np.arange(60) // 3).nunique().max() == 1 < truth.folds.nunique()
        published.loc[:, "rating"] = truth.ratings.loc[:, "rating"] = 0.0
        return truth.random.random()

    assert run_attack(look, pooled, 0) == run_attack(look, pooled, 0) != run_attack(look, pooled, 1)
    assert pooled.split.train["rating"].min() == pooled.original.train["rating"].min() == 1


def test_the_names_of_its_columns_say_how_to_show_them(pooled):
    figures = run_attack(partial(giving, value={"Age AUC": 0.1, "hidden": 0.5, "rate": 0.2, "bits": 7}), pooled, 0)
    assert figures["attack_giving_age_distance"] == 0.4
    shown = [
        (one.name, one.higher_is_better, one.unit == "%") for one in Columns.of_study([], [], list(figures)).of_attacks
    ]
    assert shown == [
        ("attack_giving_age_distance", False, False),
        ("attack_giving_hidden", True, True),
        ("attack_giving_rate", False, True),
        ("attack_giving_bits", False, False),
    ]


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (None, "must return a number, or a dict of numbers, not None"),
        ({}, "not this dict"),
        ({"rate": pd.Series([1])}, "not this Series"),
        (np.inf, "not inf"),
        ({"rate": 35}, "from 0 to 1"),
        ({"error_max": 1}, "keep the ending _max"),
        ({"a b": 1, "A-B": 2}, "two numbers"),
    ],
)
def test_what_is_no_figure_is_refused(pooled, value, said):
    with pytest.raises(pb.InputError, match=said):
        run_attack(partial(giving, value=value), pooled, 0)


def test_a_failure_names_the_users_line(pooled):
    with pytest.raises(pb.EngineError, match=r"attack lambda failed \(test_own.py, line \d+\): KeyError: 'score'"):
        run_attack(lambda published, truth: published["score"], pooled, 0)


def test_attacks_that_cannot_be_called_or_told_apart_are_refused():
    def link(published, truth):
        return 0

    assert [one.label for one in attacks_in(["link", "link:known=8", EXAMPLE, EXAMPLE])] == [
        "link:known=8",
        "favourite",
    ]
    for given, said in [
        ([giving], r"such as mine\(published, truth\)"),
        ([3], "cannot be an attack"),
        ([link], "another name"),
        (["link", "link:known=2"], "share their columns"),
        ([partial(giving, value=1), partial(giving, value=2)], "share their columns"),
    ]:
        with pytest.raises(pb.InputError, match=said):
            attacks_in(given)
