"""The two private mechanisms' distributions, against their epsilon."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import preabridge as pb
from preabridge.data.dataset import Dataset
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from tests.privacy.cases import pairs

COPIES = 100_000


def everybody_rates(values, items=None):
    """Many users with the same row, so that one run is many draws."""
    users, columns = np.divmod(np.arange(COPIES * len(values)), len(values))
    shape = (COPIES, items or len(values))
    matrix = Matrix.of(users, columns, np.array(values)[columns], shape)
    return Dataset("copies", matrix, np.arange(shape[0]), np.arange(shape[1]), Scale(1.0, 5.0))


@pytest.mark.parametrize("epsilon", [0.5, 2])
def test_laplace_is_noise_drawn_again_until_on_the_scale_and_spends_just_its_epsilon(epsilon):
    real = [1, 2, 5]
    noisy = pb.perturb(everybody_rates(real), "laplace", epsilon=epsilon).split.train_matrix.values.reshape(-1, 3).T
    for value, published in zip(real, noisy, strict=True):
        drawn = stats.laplace(value, 4 / epsilon).rvs(3 * COPIES, random_state=0)
        assert stats.ks_2samp(published, drawn[(drawn >= 1) & (drawn <= 5)]).pvalue > 0.001
    counts = np.array([np.histogram(published, 20, (1, 5))[0] for published in noisy])
    loss, error = np.log(counts.max(axis=0) / counts.min(axis=0)), np.sqrt(2 / counts.min(axis=0))
    assert (loss < epsilon + 4 * error).all()
    assert loss.max() > 0.9 * epsilon  # the outermost bins' exact loss is 0.95 epsilon


@pytest.mark.parametrize("epsilon", [0.5, 3])
def test_flip_changes_each_cell_on_its_own_with_the_odds_of_its_epsilon(epsilon):
    published = pb.perturb(everybody_rates([3], items=2), f"flip:epsilon={epsilon}").split.train_matrix
    rows = np.bincount(np.bincount(published.users, 2**published.items, COPIES).astype(int))
    chance = 1 / (1 + math.exp(epsilon))
    expected = np.outer([1 - chance, chance], [chance, 1 - chance]).ravel()
    assert stats.chisquare(rows, COPIES * expected).pvalue > 0.001
    rated, unrated = published.item_counts
    assert math.log(rated / unrated) == pytest.approx(epsilon, abs=4 * math.sqrt(2 / unrated))


def test_flip_never_walks_the_whole_table_and_refuses_to_forge_too_much():
    wide = everybody_rates([3], items=1_000_000)
    assert pb.perturb(wide, "flip:epsilon=16").summary["forged"] == pytest.approx(1e11 / math.exp(16), rel=0.04)
    assert pb.perturb(wide, "flip:epsilon=700").summary["changed_share"] == 0
    with pytest.raises(pb.InputError, match=r"limit is 20,000,000.*at least 8\.6"):
        pb.Study(wide, "flip:epsilon=4")


def test_only_a_blind_flip_reaches_the_test_pairs(small):
    split = small.split()
    seeing, blind = (pb.perturb(split, "flip:epsilon=1", blind=blind).forged_matrix for blind in (False, True))
    assert pairs(blind) - pairs(seeing) == pairs(blind) & pairs(split.test_matrix) != set()
    with pytest.raises(pb.InputError, match="--blind"):
        pb.Study(small, "flip:epsilon=4", "ease")


def test_a_name_alone_is_pointed_out_and_a_wrong_epsilon_refused(small):
    with pytest.warns(UserWarning, match="changes nothing until it is given epsilon"):
        pb.perturb(small, "laplace")
    with pytest.raises(pb.InputError, match="epsilon of laplace must be a number"):
        pb.perturb(small, "laplace:epsilon=0")


@pytest.mark.parametrize("algorithm", ["userbased", "slopeone", "regsvd:rounds=5"])
def test_the_engines_agree_on_values_between_the_steps(prea_home, small, algorithm):
    noisy = pb.perturb(small.split(), "laplace:epsilon=2").split
    ours, theirs = (pb.evaluate(noisy, algorithm, engine=engine) for engine in ("builtin", "prea"))
    assert ours.rmse == pytest.approx(theirs.rmse)


def test_a_study_of_them_needs_no_categories_and_keeps_csv_where_arff_cannot_hold_a_cell(small, tmp_path):
    study = pb.Study(
        replace(small, categories=None), ["laplace", "flip"], vary={"epsilon": 4}, repeats=1, keep_files=True
    )
    table = study.run(tmp_path, progress=False).table
    assert table["cell"].tolist() == ["laplace epsilon=4.0", "none", "flip epsilon=4.0", "none"]
    assert (table["rmse_loss"] > 0).tolist() == [True, False] * 2
    assert [path.parent.name for path in tmp_path.glob("cells/*/*/train.csv")] == ["laplace_epsilon=4.0"]
