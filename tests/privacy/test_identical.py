"""The guarantee, against its definition worked out user by user."""

import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

import preabridge as pb
from preabridge.data.matrix import Matrix
from preabridge.privacy.identical import guaranteed_hidden, identical_rows
from tests.privacy.cases import random_split
from tests.released.observe import HERE


def test_rows_are_identical_in_items_and_values():
    ratings = Matrix.of([0, 1, 2, 4, 6, 6], [1, 1, 1, 2, 1, 2], [0.0, 3.0, -0.0, 0.0, 0.0, 0.0], (7, 3))
    assert identical_rows(ratings).tolist() == [0, 1, 0, 2, 3, 2, 4]


@given(st.integers(0, 10_000))
def test_the_guess_is_the_mean_profile_of_those_who_publish_alike(seed):
    split, random = random_split(seed, users=9), np.random.default_rng(seed)
    row, judged = random.integers(4, size=9), random.random(9) < 0.8
    rated = np.zeros(split.train_matrix.shape)
    rated[split.train_matrix.users, split.train_matrix.items] = 1
    counts = rated @ split.data.categories.flags
    shares = {user: counts[user] / counts[user].sum() for user in range(9) if judged[user] and counts[user].any()}
    means = {user: np.mean([q for other, q in shares.items() if row[other] == row[user]], axis=0) for user in shares}
    told = sum(entropy(q, counts.sum(axis=0)) for q in shares.values())
    expected = sum(entropy(q, means[user]) for user, q in shares.items()) / told if told > 1e-9 else math.nan
    published = Matrix.of(range(9), row, np.ones(9), rated.shape)
    assert guaranteed_hidden(split, published, judged) == pytest.approx(expected, nan_ok=True)


def test_without_categories_there_is_no_figure(small):
    split = replace(small, categories=None).split()
    assert math.isnan(guaranteed_hidden(split, split.train_matrix, np.ones(60, bool)))


def test_every_cell_has_it_and_publishing_nothing_hides_nearly_all(small, tmp_path):
    study = pb.Study(small, "random-suppression", "const", sigma=[0.2, 1], repeats=1)
    clean, thinned, emptied = study.run(tmp_path, report=False, progress=False).table["guaranteed_hidden"]
    assert clean == thinned == 0
    assert 0.95 < emptied <= 1


def test_a_study_stored_without_it_has_an_empty_column(tmp_path):
    shutil.copy(HERE / "stopped-study.sqlite", tmp_path / "study.sqlite")
    assert pb.Results(tmp_path).summary["guaranteed_hidden"].isna().all()
