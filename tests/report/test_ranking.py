"""Which figure of privacy ranks the settings."""

import math

import pytest

from preabridge.errors import InputError
from preabridge.report.findings import findings
from preabridge.report.overview import overview_table
from tests.report.stores import SUPPRESSION, attacked, point, stored, trade_off


def test_best_ranks_by_what_survives_recover(tmp_path):
    results = attacked(tmp_path)
    assert results.best(0.01)["sigma"].tolist() == results.best(0.01, by="attack")["sigma"].tolist() == [0.5, 0.5]
    assert results.best_for_all(0.01)["recover_hidden"].tolist() == [0.3]
    assert results.best(0.01, by="realised_risk_reduction")["rho"].tolist() == [0.3, 0.3]


def test_where_lower_is_safer_the_lowest_wins_and_must_beat_the_clean_ratings(tmp_path):
    results = attacked(tmp_path)
    assert results.best(1, by="link_rate")["link_rate"].tolist() == [0.2, 0.2]
    assert results.best(0.003, by="link_rate").empty  # rho 0.3 costs less, but links more users than doing nothing


def test_a_study_with_only_the_first_releases_attacks_keeps_its_best_unless_asked(tmp_path, cli):
    points = [
        point({"a": 0.0}, realised=risk, rho=rho, measures={"detect_risk_reduction": left})
        for rho, risk, left in [(0.1, 0.5, 0.4), (0.3, 0.9, 0.1)]
    ]
    results = stored(tmp_path, [point({"a": 0.0}), *points], attacks=["detect"])
    assert (results.best(0.01)["rho"][0], results.best(0.01, by="attack")["rho"][0]) == (0.3, 0.1)
    assert "(rho 0.1, forge by random, uniform values): 40.0% less risk after detection" in findings(results)[1]
    assert "--by attack" in cli("report", tmp_path, "--max-loss", 1).err


def test_the_findings_lead_with_what_survives_and_set_the_face_value_beside_it(tmp_path):
    _, best, *others = findings(attacked(tmp_path))
    assert "(sigma 0.5, suppress by random): 30.0% of the profile hidden under attack" in best
    assert any("86.0% less realised risk at face value" in one and "leaves 7.0% of" in one for one in others)


def test_with_no_attack_every_figure_of_risk_is_said_to_be_at_face_value(tmp_path):
    said = findings(trade_off(tmp_path))
    assert all("face value" in sentence for sentence in said if "risk" in sentence)
    assert any("No attack was run" in sentence for sentence in said)


@pytest.mark.parametrize(
    ("choice", "said"),
    [({"by": "attack"}, "ran no attack"), ({"by": "x"}, "guaranteed"), ({"metric": "hit@5"}, "rmse")],
)
def test_what_was_not_measured_cannot_rank(tmp_path, choice, said):
    with pytest.raises(InputError, match=said):
        trade_off(tmp_path).best(0.01, **choice)


def test_the_overview_has_a_row_for_each_setting_with_the_algorithms_mean_loss(tmp_path):
    table = overview_table(attacked(tmp_path))
    assert table["Setting"][0] == "unperturbed"
    assert table["Hidden under attack"].tolist() == ["1.0%", "7.0%", "30.0%", "60.0%"]
    assert table["RMSE loss"].tolist() == ["+0.00%", "+0.15%", "+0.70%", "+10.00%"]


def test_a_mean_loss_needs_every_algorithm(tmp_path):
    partly = point({"a": 0.1, "b": None}, sigma=0.5, measures={"recover_hidden": 0.5}, **SUPPRESSION)
    unjudged = point({"a": 0.0, "b": 0.0}, rho=0.1, measures={"recover_hidden": math.nan})
    results = stored(tmp_path, [point({"a": 0.0, "b": 0.0}), partly, unjudged], attacks=["recover"])
    assert overview_table(results)["RMSE loss"][1] == "n/a"
    assert results.best(0.01).empty
