import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from preabridge.errors import InputError
from preabridge.privacy.options import RANK_ON
from preabridge.privacy.profiles import TARGETS
from preabridge.privacy.selectors import SELECTORS
from preabridge.privacy.setting import Setting
from preabridge.privacy.values import FORGED_VALUES
from preabridge.study.sweep import Sweep
from tests.privacy.cases import BY_CATEGORY, pairs, random_split, setting_of

SETTINGS = st.builds(
    setting_of,
    mechanism=st.sampled_from(BY_CATEGORY),
    rho=st.sampled_from([0.4, 0, 1]),
    sigma=st.sampled_from([0.4, 0, 1]),
    suppress_by=st.sampled_from([*SELECTORS]),
    forge_by=st.sampled_from([*SELECTORS]),
    forged_values=st.sampled_from([*FORGED_VALUES]),
    target=st.sampled_from([*TARGETS]),
    percentage=st.sampled_from([1, 0.5, 0]),
    rank_on=st.sampled_from(RANK_ON.kind),
)


@pytest.mark.parametrize(
    ("setting", "key"),
    [
        (setting_of("ofsta", 0, 0.3, forge_by="most-voted", rank_on="train"), "optimal-suppression sigma=0.3"),
        (setting_of("direct-both", 1, 0, "most-voted", "Least-Voted"), "direct-forgery rho=1.0 forge_by=least-voted"),
        (
            setting_of("direct-forgery", 1, forge_by="most-voted", rank_on="train"),
            "direct-forgery rho=1.0 forge_by=most-voted",
        ),
        (
            setting_of("OFTA", 1, forge_by="most-voted", rank_on="train"),
            "optimal-forgery rho=1.0 forge_by=most-voted rank_on=train",
        ),
        (setting_of("RSTA", 0.5, 0.1, forged_values="predicted"), "random-suppression sigma=0.1"),
        (setting_of("OFSTA", 0.1, 0.2, percentage=0.5), "optimal-both rho=0.1 sigma=0.2 percentage=0.5"),
        (setting_of("OFSTA", 1, 1, "plausible", "discreet"), "optimal-both rho=1.0 sigma=1.0 forge_by=plausible"),
        (setting_of("OFTA", 0, 0.5, percentage=0.5), "none"),
        (setting_of("OFTA", 0.5, percentage=0, target="uniform"), "none target=uniform"),
    ],
)
def test_the_key_drops_what_has_no_effect(setting, key):
    assert setting.key == key


@given(SETTINGS, st.integers(0, 10**6))
def test_a_setting_and_its_effective_form_make_the_same_changes(setting, seed):
    """`apply` only ever runs the effective form, so the mechanism is asked directly."""
    split, effective = random_split(seed), setting.effective()
    idle_rates = {rate: 0.0 for rate in ("rho", "sigma") if not setting.uses(rate)}
    users = round(6 * setting.values["percentage"])
    asked = setting.mechanism.changes(split, setting.values | idle_rates, users, seed)
    simplified = effective.mechanism.changes(split, effective.values, users, seed)
    assert asked.suppressed.tolist() == simplified.suppressed.tolist()
    assert pairs(asked.forged) == pairs(simplified.forged)
    if len(asked.forged):
        assert effective.values["forged_values"] == setting.values["forged_values"]
    assert effective.effective() == effective
    assert {pickle.loads(pickle.dumps(setting))} == {setting}


def test_parameters_may_be_spelt_in_the_name():
    in_name = Setting.parse("OFTA: rho=0.3, forge_by=Most-Voted, rank_on=all")
    assert in_name == setting_of("OFTA", 0.3, forge_by="most-voted", rank_on="all")
    with pytest.raises(InputError, match="rho is given twice"):
        Setting.parse("OFTA:rho=0.3", rho=0.5)
    with pytest.raises(InputError, match="Unknown parameter of optimal-forgery 'sigma'"):
        Setting.parse("OFTA:sigma=0.3")


def test_every_spelling_of_a_value_makes_the_same_setting():
    in_name = Setting.named("laplace:epsilon=2")
    sweep = Sweep.of({"mechanisms": "laplace", "vary": {"epsilon": "2"}}, {})
    assert in_name == Setting.parse("laplace", epsilon=2) == Setting.named(in_name) == next(sweep.settings())
    assert (in_name.given, in_name.left_open) == ({"epsilon": 2.0}, set())
    assert in_name.filled({"epsilon": 5, "percentage": 0.5}).key == "laplace percentage=0.5 epsilon=2.0"


@pytest.mark.parametrize(
    ("mechanism", "options", "unused"),
    [
        ("blurme:rho=0.1", {"forge_by": "most-voted"}, "forge_by"),
        ("blurme:rho=0.1", {"sigma": 0.1, "forged_values": "predicted"}, "sigma and no forged_values"),
        ("sbo:sigma=0.1", {"suppress_by": "least-voted"}, "suppress_by"),
        ("laplace:epsilon=1", {"rho": 0.3}, "rho"),
        ("flip:epsilon=5", {"forged_values": "item-mean"}, "forged_values"),
        ("pool:size=3", {"rank_on": "train"}, "rank_on"),
        ("OSTA:sigma=0.1", {"forge_by": "plausible"}, "forge_by"),
        (lambda view, rho: view.train, {"forge_by": "most-voted"}, "forge_by"),
    ],
)
def test_one_perturbation_refuses_what_its_mechanism_would_ignore_and_a_study_does_not(mechanism, options, unused):
    with pytest.raises(InputError, match=f"takes no {unused}\\. Its parameters are: "):
        Setting.parse(mechanism, **options)
    assert setting_of(mechanism, **options).key == Setting.parse(mechanism).key


def test_defaults_and_what_every_mechanism_takes_are_accepted_and_so_is_a_selector_at_rate_0():
    setting = Setting.parse("laplace:epsilon=1", rho=0, forge_by="random", target="uniform", percentage=0.5)
    assert setting.key == "laplace target=uniform percentage=0.5 epsilon=1.0"
    assert Setting.parse("OFTA", rho=0, forge_by="most-voted").changes_nothing


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mechanism": "optimal-supression"}, "Did you mean 'optimal-suppression'"),
        ({"mechanism": None}, "None cannot be a mechanism"),
        ({"rho": 30}, "rho must be a fraction"),
        ({"sigma": float("nan")}, "sigma must be a fraction"),
        ({"percentage": 50}, "percentage must be a fraction"),
        ({"forge_by": "most_voted"}, "Did you mean 'most-voted'"),
        ({"suppress_by": ["random"]}, "Unknown selector"),
        ({"forged_values": "mean"}, "Did you mean 'item-mean'"),
        ({"target": "entropy"}, "population, uniform"),
        ({"rank_on": "test"}, "all, train"),
    ],
)
def test_a_bad_value_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        setting_of(**{"mechanism": "OFSTA", **options})


def test_importing_loads_no_slow_library():
    code = "import sys, preabridge.privacy.attacks; print({'numba', 'sklearn', 'scipy.sparse'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
