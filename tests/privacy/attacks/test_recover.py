from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import entropy

from preabridge.data.load import load
from preabridge.privacy.attacks import guessing, rows, run_attack
from preabridge.privacy.attacks.rows import Rows
from preabridge.privacy.identical import guaranteed_hidden, identical_rows
from preabridge.privacy.perturb import perturb
from preabridge.privacy.profiles import category_counts, normalise
from preabridge.support.threads import one_openmp_thread
from tests.privacy.cases import in_groups, publishing, random_split


def hidden(result):
    return run_attack("recover", result, 0)["recover_hidden"]


def guaranteed(result):
    return guaranteed_hidden(result.original, result.split.train_matrix, result.by_user["perturbed"])


@pytest.fixture
def few_trees(monkeypatch):
    monkeypatch.setitem(guessing.TREES, "max_iter", 3)


@pytest.mark.parametrize("percentage", [1, 0.6])
def test_the_figure_is_the_definition_worked_out_user_by_user(small, monkeypatch, few_trees, percentage):
    """So the guarantee is a bound on real guesses, and not only on the formula that adds it in."""
    split, guess, made = small.split(), guessing.guessed_profiles, []
    monkeypatch.setattr(guessing, "guessed_profiles", lambda *given: made.append(guess(*given)) or made[0])
    result, users = in_groups(split, np.arange(60) % 25), round(60 * percentage)
    result.by_user["perturbed"][users:] = False
    found, counts = hidden(result), category_counts(split.train_matrix, small.categories).toarray()
    guesses = made[0][identical_rows(result.split.train_matrix)]
    missed, told = (entropy(counts, other, axis=1)[:users].sum() for other in (guesses, counts.sum(axis=0)[None]))
    assert found == pytest.approx(missed / told)
    assert 0 < guaranteed(result) < found < 1


def test_an_attacker_who_knew_the_answers_would_just_reach_the_guarantee(small, monkeypatch):
    monkeypatch.setattr(guessing, "guessed_profiles", lambda rows, _: rows.profiles)
    result = in_groups(small.split(), np.arange(60) // 3)
    assert hidden(result) == pytest.approx(guaranteed(result))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(8))
def test_it_never_beats_the_guarantee(seed, few_trees, monkeypatch):
    """With users who have no profile, from one distinct row upwards, and on a sample of the rows."""
    monkeypatch.setattr(rows, "MOST_ROWS", 5)
    result = in_groups(random_split(seed, users=12, train_share=0.2), np.arange(12) % (seed + 1))
    assert 0 < guaranteed(result) <= hidden(result) <= 1


def test_a_guess_does_not_depend_on_the_truth_about_its_row(small, few_trees):
    result = perturb(small.split(), "direct-both", rho=0.3, sigma=0.3, seed=0)
    known = Rows.of(result.original, result.split.train_matrix, np.ones(60, bool), np.random.default_rng(0))
    realness = np.where(known.published.users == 0, 1 - known.realness, known.realness)
    other = replace(known, profiles=np.vstack([known.profiles[0, ::-1], known.profiles[1:]]), realness=realness)
    with one_openmp_thread():
        before, after = (guessing.guessed_profiles(one, np.random.default_rng(0)) for one in (known, other))
    assert before[0].tolist() == after[0].tolist()
    assert before.tolist() != after.tolist()
    assert before == pytest.approx(normalise(before))


def test_clean_ratings_hide_nothing_and_other_peoples_hide_all(small):
    split = small.split()
    assert hidden(perturb(split, "none", seed=0)) < 0.03
    assert hidden(publishing(split, split.train_matrix.rows(np.roll(np.arange(60), 1)))) > 0.95
    assert hidden(perturb(split, "random-suppression", sigma=1, seed=0)) == 1


def test_on_movielens_it_undoes_direct_forgery(movielens):
    result = perturb(load(movielens("ml-100k")).split(), "direct-forgery", rho=0.3, forged_values="predicted", seed=0)
    assert hidden(result) <= 0.12 < 0.85 <= result.summary["realised_risk_reduction"]
