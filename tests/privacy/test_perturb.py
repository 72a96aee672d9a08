import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import preabridge as pb
from preabridge.data.categories import Categories
from preabridge.data.dataset import Split
from preabridge.errors import InputError
from preabridge.privacy.perturb import apply, perturb
from preabridge.privacy.selectors import SELECTORS
from preabridge.privacy.values import FORGED_VALUES
from tests.privacy.cases import BY_CATEGORY, assert_same, pairs, setting_of, split_of, thesis_example


def test_the_result_is_in_the_users_ids_and_leaves_the_test_set_alone(small):
    data = replace(small, user_ids=np.array([f"u{number:02}" for number in range(60)], object))
    split = data.split()
    result = perturb(split, "optimal-both", rho=0.3, sigma=0.2)
    assert result.split.test_matrix is split.test_matrix
    assert result.split.data is data
    assert result.users["user"].tolist() == data.user_ids.tolist()
    assert len(result.suppressed.merge(split.train)) == result.summary["suppressed"] > 0
    assert len(result.forged.merge(result.split.train)) == result.summary["forged"] > 0
    assert result.forged.merge(data.ratings, on=["user", "item"]).empty
    assert result.summary["changed_share"] == (len(result.forged) + len(result.suppressed)) / len(split.train)


@pytest.mark.parametrize("mechanism", BY_CATEGORY)
def test_only_the_first_users_perturb_and_only_they_are_averaged(small, mechanism):
    split = small.split()
    everybody = apply(split, setting_of(mechanism, 0.4, 0.3), 0)
    some = apply(split, setting_of(mechanism, 0.4, 0.3, percentage=0.175), 0)  # 10.5 users, so 11
    first, rest = some.users[:11], some.users[11:]
    assert first.equals(everybody.users[:11])
    assert not rest[["perturbed", "forged", "suppressed"]].any(axis=None)
    assert rest["promised_risk"].equals(rest["risk_before"])
    assert some.summary["risk_reduction"] == pytest.approx((1 - first["promised_risk"] / first["risk_before"]).mean())
    assert some.summary["users_worse_off"] == (first["realised_risk"] > first["risk_before"] + 1e-12).mean()


def test_users_left_with_nothing_are_counted_and_as_a_majority_leave_no_mean():
    summary = perturb(thesis_example(), "RSTA", sigma=0.8).summary
    assert summary["users_emptied"] == 3
    assert np.isnan([summary["realised_risk_reduction"], summary["users_worse_off"]]).all()

    four = {1: 1, 2: 1, 3: 1, 4: 1}
    split = split_of(["10"] * 4 + ["01"], [four, four, {5: 1}], [{}, {}, {}])
    summary = perturb(split, "RSTA", sigma=0.5).summary
    assert (summary["users_emptied"], summary["realised_risk_reduction"]) == (1, 0)


def test_users_with_no_risk_or_no_ratings_are_left_out_of_the_means():
    split = split_of(["10", "01", "10", "01"], [{1: 1}, {2: 1}, {1: 1, 2: 1}, {}], [{}, {}, {}, {1: 1}])
    result = perturb(split, "OFTA", rho=1)
    np.testing.assert_equal(result.by_user["risk_before"], [1, 1, 0, np.nan])
    assert result.summary["realised_risk_reduction"] == 1
    assert result.summary["users_emptied"] == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mechanism", BY_CATEGORY)
def test_an_empty_training_set_stays_empty(mechanism):
    split = split_of(["10", "01"], [{}, {}], [{1: 1}, {2: 5}])
    summary = apply(split, setting_of(mechanism, 1, 1, forge_by="plausible", forged_values="plausible"), 0).summary
    assert summary["train_ratings"] == 0
    assert np.isnan(summary["risk_reduction"])


@pytest.mark.parametrize("mechanism", ["optimal-forgery", "direct-forgery"])
def test_the_uniform_target_raises_entropy_further(small, mechanism):
    def entropy(target):
        published = perturb(small.split(), mechanism, rho=0.5, target=target).split
        return np.log2(6) - perturb(published, "none", target="uniform").by_user["risk_before"].mean()

    assert entropy("uniform") > entropy("population")


def with_other_test_values(split):
    test = split.test_matrix.with_values(6 - split.test_matrix.values)
    train = split.train_matrix.with_values(split.train_matrix.values.copy())  # a new object, so nothing is cached
    return Split(replace(split.data, matrix=train.union(test)), train, test)


@pytest.mark.parametrize("forged_values", FORGED_VALUES)
@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize(("mechanism", "rank_on"), [("direct-both", "all"), ("optimal-both", "train")])
def test_no_test_value_is_seen(small, mechanism, rank_on, selector, forged_values):
    setting = setting_of(mechanism, 0.3, 0.1, selector, selector, forged_values, rank_on=rank_on)
    split = small.split()
    assert_same(apply(split, setting, 0), apply(with_other_test_values(split), setting, 0))


def test_the_thesis_ranking_does_see_test_values(small):
    split, setting = small.split(), setting_of("OFTA", 0.3, forge_by="most-popular")
    first, second = (apply(each, setting, 0).forged_matrix for each in (split, with_other_test_values(split)))
    assert pairs(first) != pairs(second)


@pytest.mark.parametrize("mechanism", ["optimal-both", "direct-both"])
def test_the_order_of_categories_decides_no_tie(small, mechanism):
    backwards = Categories(small.categories.names[::-1], small.categories.flags[:, ::-1].copy())
    first, second = (
        perturb(data.split(), mechanism, rho=0.4, sigma=0.2, forge_by="most-voted", target="uniform")
        for data in (small, replace(small, categories=backwards))
    )
    assert first.split.train.equals(second.split.train)


def test_threads_change_nothing_and_the_seed_does(small):
    settings = [setting_of(mechanism, 0.3, 0.2, forge_by=by) for mechanism in BY_CATEGORY for by in SELECTORS]
    shared_split = small.split()
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda setting: apply(shared_split, setting, 5), settings))
    for setting, result in zip(settings, together, strict=True):
        assert_same(result, apply(small.split(), setting, 5))
    assert not apply(shared_split, settings[0], 6).suppressed.equals(together[0].suppressed)


def test_caches_go_with_their_split(small):
    split = small.split()
    for selector in SELECTORS:
        apply(split, setting_of("optimal-both", 0.3, 0.2, selector, selector, "plausible"), 0)
    references = weakref.ref(split), weakref.ref(split.train_matrix)
    del split
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_mistakes_are_named(small):
    with pytest.raises(InputError, match="takes no rho"):
        perturb(small.split(), "OSTA", rho=0.3)
    with pytest.raises(InputError, match="takes no sigma"):
        perturb(small.split(), "direct-forgery", sigma=0.3)
    with pytest.raises(InputError, match=r"data\.split"):
        perturb(small.ratings, "OSTA", sigma=0.3)
    with pytest.raises(InputError, match="need item categories"):
        perturb(replace(small, categories=None).split(), "OSTA", sigma=0.3)
    with pytest.raises(InputError, match="seed must be"):
        perturb(small.split(), "OSTA", seed=-1)


def test_a_data_set_is_perturbed_whole_unless_it_came_with_a_test_set(small):
    result = perturb(small, "direct-both", rho=0.2, sigma=0.2)
    assert result.summary["original_ratings"] == len(small.ratings)
    assert result.split.test.empty and len(result.forged) and len(result.suppressed)
    with_test = replace(small, given_test=small.matrix.items % 2 == 0)
    assert_same(perturb(with_test, "OFTA", rho=0.3), perturb(with_test.split(), "OFTA", rho=0.3))


def test_a_copy_gives_a_studys_numbers_by_default_and_when_both_rank_on_all(small, tmp_path):
    options, errors = {"forge_by": "most-voted", "rho": 0.3}, []
    for number, ranking in enumerate([{}, {"rank_on": "all"}]):
        study = pb.Study(small, "OFTA", "itemavg", repeats=1, **options, **ranking)
        cell = study.run(tmp_path / str(number), report=False, progress=False).table.iloc[-1]
        copy = perturb(small.split(), "OFTA", seed=0, **options, **ranking)
        assert copy.summary["realised_risk_reduction"] == cell["realised_risk_reduction"]
        assert pb.evaluate(copy.split, "itemavg").rmse == cell["rmse"]
        errors.append(cell["rmse"])
    assert errors[0] != errors[1]
