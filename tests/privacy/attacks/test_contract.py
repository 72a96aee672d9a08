"""What every attack of the table must do."""

import numpy as np
import pytest

from preabridge.data.dataset import Split
from preabridge.privacy.attacks import ATTACKS, attack_in, run_attack
from preabridge.privacy.perturb import perturb
from preabridge.study.declared import SETTING, TAKEN_NAMES

each_attack = pytest.mark.parametrize("text", [kind.usage.replace("COLUMN", "group") for kind in ATTACKS.values()])


def forged(split):
    return perturb(split, "optimal-forgery", rho=0.3, rank_on="train", seed=0)


@each_attack
def test_it_fills_exactly_the_columns_that_it_declares(small, text):
    attack = attack_in(text)
    attack.check(small)
    figures = run_attack(text, forged(small.split()), 0)
    assert list(figures) == [one.name for column in attack.columns for one in (column.auc, column) if one]
    assert not set(figures) & {*TAKEN_NAMES, *(column.name for column in SETTING)}
    assert np.isfinite(list(figures.values())).all()
    for column in attack.columns:
        assert column.meaning
        assert column.higher_is_better is not None
        if column.auc:
            assert (figures[column.name], column.higher_is_better) == (abs(figures[column.auc.name] - 0.5), False)


@each_attack
def test_the_seed_decides_and_no_test_rating_is_seen(small, text):
    split = small.split()
    flipped = Split(small, split.train_matrix, split.test_matrix.with_values(6 - split.test_matrix.values))
    assert run_attack(text, forged(split), 1) == run_attack(text, forged(flipped), 1)
