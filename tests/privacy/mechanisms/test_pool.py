from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import preabridge as pb
from preabridge.data.dataset import Split
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.privacy.attacks import run_attack
from preabridge.privacy.identical import guaranteed_hidden, identical_rows
from preabridge.privacy.pooling import groups as grouping
from preabridge.privacy.pooling.tastes import RatingFactors
from tests.privacy.cases import assert_same, in_groups, pairs, random_split, split_of


def pool(split, size=3, **options):
    return pb.perturb(split, "pool", size=size, **{"seed": 0} | options)


def rows_of(hidden):
    return identical_rows(hidden.split.train_matrix)


def guarantee(hidden):
    return guaranteed_hidden(hidden.original, hidden.split.train_matrix, hidden.by_user["perturbed"])


@given(st.integers(0, 999), st.integers(2, 5), st.integers(0, 9), st.sampled_from([0, 0.04, 0.35]), st.booleans())
def test_every_row_is_shared_and_holds_only_items_of_those_who_share_it(seed, size, spare, train_share, blind):
    split = random_split(seed, users=size + spare, train_share=train_share)
    hidden = pool(split, size, blind=blind, seed=seed)
    rows, published = rows_of(hidden), hidden.split.train_matrix
    assert np.bincount(rows).min() >= size
    assert {(rows[user], item) for user, item in pairs(published)} <= {
        (rows[user], item) for user, item in pairs(split.train_matrix)
    }
    assert ((published.values >= 1) & (published.values <= 5)).all()
    assert blind or not pairs(published) & pairs(split.test_matrix)


def test_users_whose_profiles_cancel_out_are_put_together():
    flags = ["10"] * 3 + ["01"] * 3
    first, second = {1: 3, 2: 3, 3: 3}, {4: 3, 5: 3, 6: 3}
    assert guarantee(pool(split_of(flags, [first, first, second, second], [{}] * 4), 2)) == pytest.approx(1)


def test_it_guarantees_more_than_groups_drawn_by_lot_and_more_as_groups_grow(small):
    split = small.split()
    by_lot = guarantee(in_groups(split, np.arange(60) % 15))
    assert by_lot < guarantee(pool(split, 3)) < guarantee(pool(split, 5))


@pytest.mark.parametrize("seed", range(3))
def test_the_search_ends_where_no_swap_of_two_users_is_cheaper(seed):
    points = np.random.default_rng(seed).normal(size=(23, 4))

    def cost(groups):
        return sum(np.square(points[groups == group].mean(axis=0)).sum() for group in groups)

    found = grouping.cheapest_groups(points @ points.T, 3)
    for one, other in combinations(range(23), 2):
        swapped = found.copy()
        swapped[[one, other]] = found[[other, one]]
        assert cost(swapped) > cost(found) - 1e-9


def test_blocks_make_whole_groups_of_their_own(small, monkeypatch):
    monkeypatch.setattr(grouping, "BLOCK_USERS", 17)
    assert set(np.bincount(rows_of(pool(small.split())))) <= {3, 4}


@pytest.mark.parametrize("idle", [1, 2, 7])
def test_a_user_with_no_ratings_takes_no_seat_of_one_who_has_some(small, idle):
    split = small.split()
    train = split.train_matrix
    rows = rows_of(pool(Split(small, train.where(train.users >= idle), split.test_matrix)))
    assert np.unique(rows[idle:], return_counts=True)[1].min() >= 3
    assert np.bincount(rows).min() >= 3


def test_without_categories_rows_are_still_shared(small):
    hidden = pool(replace(small, categories=None).split())
    assert np.bincount(rows_of(hidden)).min() == 3
    assert run_attack("link", hidden, 0)["link_rate"] <= 1 / 3


def test_blind_it_publishes_the_same_whatever_is_tested(small):
    split = small.split()
    other = Split(small, split.train_matrix, split.test_matrix.where(split.test_matrix.items % 2 == 0))
    assert_same(pool(split, blind=True), pool(other, blind=True))


def test_another_scale_gives_the_same_rows_on_that_scale(small):
    halved = replace(small, matrix=small.matrix.with_values(small.matrix.values / 2), scale=Scale(0.5, 2.5, 0.5))
    whole, half = (pool(data).split.train_matrix for data in (small, halved))
    assert pairs(whole) == pairs(half)
    assert half.values == pytest.approx(whole.values / 2)


def test_too_few_users_for_one_group_are_refused(small):
    with pytest.raises(pb.InputError, match="a group of 5 from the 3 of 60 users"):
        pool(small, 5, percentage=0.05)


def test_tastes_come_near_planted_ones_and_their_distance_is_the_gap_between_predictions():
    random = np.random.default_rng(0)
    truth = random.normal(size=(120, 2)) @ random.normal(size=(2, 80)) + random.normal(size=(120, 1))
    noisy, rated = truth + random.normal(0, 0.5, truth.shape), random.random(truth.shape) < 0.4
    ratings = Matrix.of(*rated.nonzero(), noisy[rated], truth.shape)
    tastes = RatingFactors.of(ratings, random)
    predicted = tastes.item_means + tastes.users @ tastes.items.T
    assert np.sqrt(np.square(predicted - truth)[~rated].mean()) < 0.5
    gap = np.average(np.square(predicted[0] - predicted[1]), weights=ratings.item_counts)
    assert np.square(tastes.users[0] - tastes.users[1]).sum() == pytest.approx(gap / 0.5**2, rel=0.2)


def test_ratings_that_are_all_alike_are_published_so(small):
    likes = replace(small, matrix=small.matrix.with_values(np.full(len(small.matrix), 4.0)))
    assert set(pool(likes).split.train_matrix.values) == {4}


def test_thinning_gives_better_local_lists_than_all_of_a_groups_items(movielens):
    split = pb.load(movielens("ml-100k")).split(0.5, 101)
    hidden = pool(split, blind=True)
    unthinned = replace(hidden.split, train_matrix=in_groups(split, rows_of(hidden)).split.train_matrix)
    thin, whole = (
        pb.evaluate(one, "puresvd:factors=12", metrics="ndcg@10", serve="local").metrics["ndcg@10"]
        for one in (hidden.split, unthinned)
    )
    assert thin > 1.1 * whole
    assert guarantee(hidden) > 0.8
