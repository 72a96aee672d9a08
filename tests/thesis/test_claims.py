import numpy as np
import pandas as pd
import pytest

import preabridge as pb
from preabridge.data.synthetic import synthetic
from preabridge.thesis.claims import scorecard
from preabridge.thesis.curves import Curve
from preabridge.thesis.experiments import is_movielens_100k


def curve(losses):
    rows = {"sigma": [0, 0.5, 0.8, 1], "mae_loss": losses, "risk_reduction": [0, 0.4, 0.6, 0.7]}
    named = {"algorithm": "a", "mechanism": "m", "suppress_by": "s", "forge_by": "", "rho": 0}
    return Curve(pd.DataFrame(rows | named), "a", "m", "s")


def test_a_loss_buys_what_the_curve_shows_where_it_first_gets_there():
    assert curve([0, 0.05, 0.15, 0.08]).buys(10) == pytest.approx(50)
    assert curve([0, 0.2, 0.05, 0.3]).buys(10) == pytest.approx(20)
    assert curve([0, 0.01, 0.02, 0.03]).buys(10) == pytest.approx(70)
    assert np.isnan(curve([0, np.nan, 0.2, 0.3]).buys(10))


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduction")
    return pb.reproduce(synthetic(25, 40, 350, categories=5), folder, report=False, progress=False)


def test_claims_are_measured_but_not_judged_on_other_data(elsewhere):
    claims = pd.read_csv(elsewhere.folder / "claims.csv")
    assert claims["claim"].tolist() == list(range(1, 22))
    assert claims["holds"].isna().all()
    clean = elsewhere.table.query("algorithm == 'userbased' and cell == 'none'")
    assert f"MAE {clean['mae'].mean():.4f}" in claims["measured"][0]


def test_no_claim_holds_on_undefined_figures(elsewhere):
    figures = ["mae", "rmse", "mae_loss", "rmse_loss", "risk_reduction"]
    summary = elsewhere.summary.assign(**dict.fromkeys(figures, np.nan))

    def users(cell):
        return elsewhere.users(cell).assign(promised_risk=np.nan, rounding_error_suppression=np.nan)

    assert not scorecard(summary, users, judged=True)["holds"].any()


def test_movielens_is_known_by_its_content(movielens, small):
    assert is_movielens_100k(pb.load(movielens("ml-100k")))
    assert not is_movielens_100k(small)
