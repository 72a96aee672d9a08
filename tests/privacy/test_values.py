from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare

from preabridge.data.biases import DAMPING, fit_biases
from preabridge.data.categories import Categories
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.data.synthetic import synthetic
from preabridge.privacy.perturb import perturb
from preabridge.privacy.values import FORGED_VALUES
from tests.privacy.cases import STARS, split_of


def values_for(rule, train, items, scale=STARS):
    """What the last user would forge."""
    forged = Matrix.of([train.shape[0] - 1] * len(items), items, np.full(len(items), np.nan), train.shape)
    return FORGED_VALUES[rule](train, scale, forged, np.random.default_rng(0))


def three_items():
    users = [{1: 1, 2: 1}, {1: 1, 2: 4}, {1: 5, 2: 5}, {1: 3}, {}]
    return split_of(["1"] * 3, users, [{}] * 5).train_matrix


def test_item_mean_rounds_halves_up_and_falls_back_on_all_ratings():
    assert values_for("item-mean", three_items(), [0, 1, 2]).tolist() == [3, 3, 3]
    assert values_for("item-mean", three_items(), [0, 1, 2], Scale(1, 5, 0.1)).tolist() == [2.5, 3.3, 2.9]


def test_item_mode_breaks_ties_towards_the_mean_and_falls_back_on_all_ratings():
    assert values_for("item-mode", three_items(), [0, 1, 2]).tolist() == [1, 4, 1]


def test_uniform_values_cover_every_step_evenly():
    values, counts = np.unique(values_for("uniform", three_items(), [0] * 5000, Scale(0.5, 5, 0.5)), return_counts=True)
    assert values.tolist() == [step / 2 for step in range(1, 11)]
    assert chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("rule", FORGED_VALUES)
@pytest.mark.parametrize("keep", [True, False])
def test_values_are_steps_of_the_scale_even_with_nothing_to_go_on(rule, keep):
    train = three_items().where(np.full(7, keep))
    assert set(values_for(rule, train, [0, 1, 2] * 50, Scale(0.5, 5, 0.5))) <= {step / 2 for step in range(1, 11)}


def test_biases_are_those_of_ridge_regression(small):
    train = small.matrix
    design = np.hstack([np.eye(60)[train.users], np.eye(80)[train.items]])
    centred = train.values - train.values.mean()
    solved = np.linalg.solve(design.T @ design + DAMPING * np.eye(140), design.T @ centred)
    assert fit_biases(train, STARS).predict(train) == pytest.approx(train.values.mean() + design @ solved, abs=0.01)


def test_plausible_values_scatter_as_real_ones_do_and_predicted_ones_do_not():
    split = synthetic().split()
    biases = fit_biases(split.train_matrix, STARS)

    def scatter(ratings):
        return np.std(ratings.values - biases.predict(ratings))

    forged = {
        rule: perturb(split, "direct-forgery", rho=0.3, forged_values=rule, seed=0).forged_matrix
        for rule in ("predicted", "plausible")
    }
    assert np.abs(forged["predicted"].values - biases.predict(forged["predicted"]).clip(1, 5)).max() <= 0.5
    assert scatter(forged["plausible"]) == pytest.approx(scatter(split.test_matrix), rel=0.1)


def test_plausible_items_are_about_as_popular_as_real_ones():
    # With one category, no quota forces rare items on the selector.
    split = replace(synthetic(), categories=Categories.of(["all"], np.ones((400, 1)))).split()
    popularity = np.log1p(split.train_matrix.item_counts)
    real = popularity[split.test_matrix.items].mean()
    gaps = {
        selector: abs(
            popularity[perturb(split, "RFTA", rho=0.2, forge_by=selector, seed=0).forged_matrix.items].mean() - real
        )
        for selector in ("random", "most-voted", "plausible")
    }
    assert gaps["plausible"] < min(gaps["random"], gaps["most-voted"]) / 3
