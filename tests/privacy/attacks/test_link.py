import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preabridge.data.dataset import Split
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.privacy.attacks import run_attack
from preabridge.privacy.attacks.link import chances, drawn_from_each
from preabridge.privacy.perturb import perturb
from tests.privacy.cases import in_groups, pairs, publishing, random_split


def linked(result, text="link"):
    return run_attack(text, result, 0)["link_rate"]


def as_dicts(ratings):
    rows = [{} for _ in range(ratings.shape[0])]
    for user, item, value in zip(ratings.users, ratings.items, ratings.values, strict=True):
        rows[user][item] = value
    return rows


@given(seed=st.integers(0, 10_000), pooled=st.booleans())
def test_it_agrees_with_scoring_every_row_for_every_user(seed, pooled):
    split = random_split(seed, users=8)
    result = (
        in_groups(split, np.arange(8) // 2) if pooled else publishing(split, random_split(seed + 1, 8).train_matrix)
    )
    rows, found = as_dicts(result.split.train_matrix), []
    raters = [sum(item in row for row in rows) for item in range(14)]
    for user, known in enumerate(as_dicts(split.train_matrix)):
        scores = [
            math.fsum(math.exp(-abs(row[i] - known[i]) / 1.5) / math.log(1 + raters[i]) for i in known if i in row)
            for row in rows
        ]
        best = [other for other in range(8) if math.isclose(scores[other], max(scores))]
        found += [(user in best) / len(best)] if known else []
    assert linked(result, "link:known=14") == pytest.approx(np.mean(found))


def test_the_attacker_knows_that_many_real_ratings_drawn_evenly():
    real, random = random_split(1).train_matrix, np.random.default_rng(0)
    draws = [drawn_from_each(real, 3, random) for _ in range(40)]
    assert all(drawn.user_counts.tolist() == np.minimum(real.user_counts, 3).tolist() for drawn in draws)
    assert set().union(*map(pairs, draws)) == pairs(real)


def test_knowing_more_links_more_but_no_more_than_one_in_a_group(small):
    clean = perturb(small.split(), "none", seed=0)
    assert linked(clean, "link:known=1") < 0.7 < 0.95 < linked(clean) == linked(clean, "link: known = 8")
    assert 0.2 < linked(in_groups(small.split(), np.arange(60) // 3)) <= 1 / 3


def test_the_unit_of_the_scale_does_not_matter(small):
    result = in_groups(small.split(), np.arange(60) // 3)
    data = replace(small, scale=Scale(20.0, 100.0))
    real, published = (one.train_matrix for one in (result.original, result.split))
    split = Split(data, real.with_values(real.values * 20), result.split.test_matrix)
    assert linked(publishing(split, published.with_values(published.values * 20)), "link:known=2") == pytest.approx(
        linked(result, "link:known=2")
    )


def test_memory_does_not_grow_with_users_times_users():
    users = np.arange(20_000)
    ratings, sought = Matrix.of(users, users % 4, np.ones(20_000), (20_000, 4)), users[:300].astype(np.int32)
    tracemalloc.start()
    found, (_, peak) = chances(ratings, sought, ratings.rows(sought), 1.5), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert set(found) == {1 / 5_000}
    assert peak < 300 * 5_000 * 8 / 4
