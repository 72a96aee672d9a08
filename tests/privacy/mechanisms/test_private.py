"""The two private mechanisms' distributions, against their epsilon."""

import math
from dataclasses import replace
from decimal import MIN_EMIN, Decimal, localcontext

import numpy as np
import pytest
from scipy import stats

import preabridge as pb
from preabridge.data.dataset import Dataset
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.privacy.exact import GRAIN
from preabridge.privacy.mechanisms.private import Flip, flip_levels, flip_spread, laplace_levels, laplace_spread
from tests.privacy.cases import assert_same, pairs, split_of

COPIES = 100_000
EPSILONS = [0.001, 0.1, 1, 4, 8, 30, 36.8, 100, 746, 1e6, 1e308]
SCALES = [Scale(0.5, 5, 0.5), Scale(-10, 10, 0.01), Scale(0, 1, 1e-6), Scale(1, 1e9), Scale(0, 2e-6, 1e-6)]


def everybody_rates(values, items=None, copies=COPIES):
    """Many users with the same row, so that one run is many draws."""
    users, columns = np.divmod(np.arange(copies * len(values)), len(values))
    shape = (copies, items or len(values))
    matrix = Matrix.of(users, columns, np.array(values)[columns], shape)
    return Dataset("copies", matrix, np.arange(shape[0]), np.arange(shape[1]), Scale(1.0, 5.0))


@pytest.mark.parametrize("epsilon", [0.5, 2])
def test_laplace_is_noise_drawn_again_until_on_the_scale(epsilon):
    real = [1, 2, 5]
    noisy = pb.perturb(everybody_rates(real), "laplace", epsilon=epsilon, seed=0).split.train_matrix.values
    for value, published in zip(real, noisy.reshape(-1, 3).T, strict=True):
        drawn = stats.laplace(value, 4 / epsilon).rvs(3 * COPIES, random_state=0)
        assert stats.ks_2samp(published, drawn[(drawn >= 1) & (drawn <= 5)]).pvalue > 0.001
    assert set(noisy) == {thousandths / 1000 for thousandths in range(1000, 5001)}


@pytest.mark.parametrize("epsilon", EPSILONS)
def test_the_exact_law_of_laplace_is_within_its_epsilon_and_wastes_none(epsilon):
    top = 12
    with localcontext(prec=60, Emin=MIN_EMIN):
        rate = Decimal(GRAIN) / laplace_spread(epsilon, top)
        logs = np.array([[-rate * abs(shown - real) for shown in range(top + 1)] for real in range(top + 1)])
        logs -= np.array([[sum(map(Decimal.exp, row)).ln()] for row in logs])
        loss = np.ptp(logs, axis=0).max()
    assert 0.99 * min(epsilon, 1000) < loss <= Decimal(epsilon)


@pytest.mark.parametrize("levels", [2, 5, 11])
@pytest.mark.parametrize("epsilon", EPSILONS)
def test_the_exact_law_of_flip_is_within_its_epsilon_and_wastes_none(epsilon, levels):
    with localcontext(prec=60):
        kept = (-Decimal(GRAIN) / flip_spread(epsilon, levels)).exp()
        other = (1 - kept) / (levels + 1)
        loss = ((kept + other) / other).ln()
    assert 0.99 * min(epsilon, 32) < loss <= Decimal(epsilon)


@pytest.mark.parametrize("scale", SCALES, ids=str)
@pytest.mark.parametrize("epsilon", [0.001, 30, 1e300])
@pytest.mark.parametrize(("name", "levels_of"), [("laplace", laplace_levels), ("flip", flip_levels)])
def test_only_levels_of_the_scale_are_published_bit_for_bit(name, levels_of, epsilon, scale):
    real = np.append(np.random.default_rng(0).uniform(scale.minimum, scale.maximum, 20), [scale.minimum, scale.maximum])
    data, levels = replace(everybody_rates(real, copies=20), scale=scale), levels_of(scale)
    shown = pb.perturb(data, name, epsilon=epsilon, seed=0).split.train_matrix.values
    assert np.isin(shown.view(np.int64), levels.view(np.int64)).all()
    assert scale.minimum <= levels.min() < levels.max() <= scale.maximum
    if epsilon == 1e300:
        assert np.abs(shown - data.matrix.values).max() <= np.diff(levels).max() / 2


@pytest.mark.parametrize("epsilon", [0.5, 3])
def test_flip_answers_for_each_cell_on_its_own_with_the_odds_of_its_epsilon(epsilon):
    copy, table = pb.perturb(everybody_rates([3], 2), f"flip:epsilon={epsilon}", seed=0), np.zeros((COPIES, 2), int)
    table[copy.split.train["user"], copy.split.train["item"]] = copy.split.train["rating"]
    laws = [np.where(np.arange(6) == real, math.exp(epsilon), 1) / (math.exp(epsilon) + 5) for real in (3, 0)]
    assert stats.chisquare(np.bincount(table @ [6, 1]), COPIES * np.outer(*laws).ravel()).pvalue > 0.001


@pytest.mark.parametrize("percentage", [1, 0.5])
def test_what_flip_publishes_elsewhere_does_not_depend_on_a_cell_even_a_users_only_one(percentage):
    split = split_of(["1"] * 4, [{2: 5}, {1: 1, 2: 2}, {}, {3: 4}], [{}] * 4)
    without = replace(split, train_matrix=split.train_matrix.where(split.train_matrix.users > 0))
    for seed in range(30):
        first, second = (
            pb.perturb(one, "flip:epsilon=1", percentage=percentage, seed=seed).split.train for one in (split, without)
        )
        assert first.equals(first.sort_values(["user", "item"]))
        elsewhere = [one.query("user != 1 or item != 2").to_numpy().tolist() for one in (first, second)]
        assert elsewhere[0] == elsewhere[1]


def test_flip_never_walks_the_whole_table_and_refuses_to_forge_too_much():
    wide = everybody_rates([3], items=1_000_000)
    forged = pb.perturb(wide, "flip:epsilon=17", seed=0).summary["forged"]
    assert forged == pytest.approx(5e11 / math.exp(17), rel=0.04)
    assert pb.perturb(wide, "flip:epsilon=700", seed=0).summary["changed_share"] == 0
    with pytest.raises(pb.InputError, match=r"limit is 20,000,000.*at least 10\.2"):
        pb.Study(wide, "flip:epsilon=4")
    with pytest.raises(pb.InputError, match="users x items"):
        Flip().check(replace(wide, matrix=Matrix.empty((10**7, 10**7))), {"epsilon": 30})


def test_flip_is_blind_unasked_and_so_its_lists_can_be_scored(small):
    split = small.split()
    unasked, blind = (pb.perturb(split, "flip:epsilon=2", blind=blind, seed=0) for blind in (False, True))
    assert_same(unasked, blind)
    assert pairs(unasked.forged_matrix) & pairs(split.test_matrix)
    assert pb.evaluate(unasked.split, "popular", metrics="ndcg@10").metrics["ndcg@10"] > 0


def test_a_name_alone_and_a_wrong_epsilon_are_refused(small):
    with pytest.raises(pb.InputError, match="changes nothing until it is given epsilon"):
        pb.perturb(small, "laplace", seed=0)
    with pytest.raises(pb.InputError, match="epsilon of laplace must be a number"):
        pb.perturb(small, "laplace:epsilon=0", seed=0)


@pytest.mark.parametrize("algorithm", ["userbased", "slopeone", "regsvd:rounds=5"])
def test_the_engines_agree_on_values_between_the_steps(prea_home, small, algorithm):
    noisy = pb.perturb(small.split(), "laplace:epsilon=2", seed=0).split
    ours, theirs = (pb.evaluate(noisy, algorithm, engine=engine, as_prea=True) for engine in ("builtin", "prea"))
    assert ours.rmse == pytest.approx(theirs.rmse)


def test_a_study_of_them_needs_no_categories(small, tmp_path):
    study = pb.Study(replace(small, categories=None), ["laplace", "flip"], vary={"epsilon": 3}, repeats=1)
    table = study.run(tmp_path, progress=False).table
    assert table["cell"].tolist() == ["laplace epsilon=3.0", "none", "flip epsilon=3.0", "none"]
    assert (table["rmse_loss"] > 0).tolist() == [True, False] * 2


def test_a_study_keeps_csv_where_arff_cannot_hold_a_cell(small, tmp_path):
    pb.Study(small, "laplace:epsilon=4", repeats=1, keep_files=True).run(tmp_path, progress=False)
    assert [path.parent.name for path in tmp_path.glob("cells/*/*/train.csv")] == ["laplace_epsilon=4.0"]
