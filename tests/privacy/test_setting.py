import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from preabridge.errors import InputError
from preabridge.privacy.perturb import apply
from preabridge.privacy.setting import FORGED_VALUES, MECHANISMS, RANK_ON, SELECTORS, TARGETS, Setting
from tests.privacy.cases import assert_same, random_split

SETTINGS = st.builds(
    Setting,
    mechanism=st.sampled_from([*MECHANISMS]),
    rho=st.sampled_from([0.4, 0, 1]),
    sigma=st.sampled_from([0.4, 0, 1]),
    suppress_by=st.sampled_from([*SELECTORS]),
    forge_by=st.sampled_from([*SELECTORS]),
    forged_values=st.sampled_from([*FORGED_VALUES]),
    target=st.sampled_from([*TARGETS]),
    percentage=st.sampled_from([1, 0.5, 0]),
    rank_on=st.sampled_from(RANK_ON),
)


@pytest.mark.parametrize(
    ("setting", "key"),
    [
        (Setting("ofsta", 0, 0.3, forge_by="most-voted", rank_on="train"), "optimal-suppression sigma=0.3"),
        (Setting("direct-both", 1, 0, "most-voted", "Least-Voted"), "direct-forgery rho=1.0 forge_by=least-voted"),
        (
            Setting("direct-forgery", 1, forge_by="most-voted", rank_on="train"),
            "direct-forgery rho=1.0 forge_by=most-voted",
        ),
        (
            Setting("OFTA", 1, forge_by="most-voted", rank_on="train"),
            "optimal-forgery rho=1.0 forge_by=most-voted rank_on=train",
        ),
        (Setting("RSTA", 0.5, 0.1, forged_values="predicted"), "random-suppression sigma=0.1"),
        (Setting("OFSTA", 0.1, 0.2, percentage=0.5), "optimal-both rho=0.1 sigma=0.2 percentage=0.5"),
        (Setting("OFSTA", 1, 1, "plausible", "discreet"), "optimal-both rho=1.0 sigma=1.0 forge_by=plausible"),
        (Setting("OFTA", 0, 0.5, percentage=0.5), "none"),
        (Setting("OFTA", 0.5, percentage=0, target="uniform"), "none target=uniform"),
    ],
)
def test_the_key_drops_what_has_no_effect(setting, key):
    assert setting.key == key


@given(SETTINGS, st.integers(0, 10**6))
def test_a_setting_and_its_effective_form_perturb_alike(setting, seed):
    effective = setting.effective()
    assert effective.effective() == effective
    assert {pickle.loads(pickle.dumps(setting))} == {setting}
    assert_same(apply(random_split(seed), setting, seed), apply(random_split(seed), effective, seed))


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
        Setting(**{"mechanism": "OFSTA", **options})


def test_importing_loads_no_slow_library():
    code = "import sys, preabridge.privacy.attacks; print({'numba', 'sklearn', 'scipy.sparse'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
