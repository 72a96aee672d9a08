"""Our calls against the original's constructors, whose signatures `javap -l` gave for both versions."""

import json
from pathlib import Path

import pytest

from preabridge.engines.algorithms import ALGORITHMS, algorithm_named, preas
from preabridge.engines.prea.engine import constructor_call
from preabridge.engines.rules import AS_PREA

SIGNATURES = json.loads(Path(__file__).with_name("constructors.json").read_text())
# Each is another number, so that no two can change places unseen.
GIVEN = {
    "value": 2.5, "k": 7, "similarity": "msd", "default_vote": 3.5, "factors": 3, "rank": 3, "rate": 0.01,
    "regulariser": 0.02, "momentum": 0.03, "rounds": 11, "validation": 0.04, "inverse_width": 0.05,
    "rbf_variance": 0.06, "bias_variance": 0.07, "noise_variance": 0.08, "width": 0.09, "loss": "asymmetric",
    "models": 13, "threads": 5, "anchor_regulariser": 0.12,
}  # fmt: skip
BY_PREAS_NAME = {
    "val": 2.5, "ns": 7, "sim": 103, "df": True, "dv": 3.5, "fc": 3, "lr": 0.01, "l": 0.01, "r": 0.02, "m": 0.03,
    "iter": 11, "vr": 0.04, "kernInverseWidth": 0.05, "kernVarianceRbf": 0.06, "kernVarianceBias": 0.07,
    "kernVarianceWhite": 0.08, "kw": 0.09, "lt": 2002, "mm": 13, "ml": 5, "kt": 203, "verbose": True,
    "usp": False, "isp": False, "usfn": "", "isfn": "",
    "ura": "@user-means", "ira": "@item-means", "base": "@anchor", "tm": "@test",
}  # fmt: skip
NEVER_READ = {"regsvd": {"m"}, "nmf": {"lr", "m"}, "bpmf": {"lr", "r", "m"}}


@pytest.mark.parametrize("version", SIGNATURES)
@pytest.mark.parametrize("name", preas())
def test_each_value_goes_to_its_own_argument(name, version, problem):
    algorithm = algorithm_named(name, {one.name: GIVEN[one.name] for one in ALGORITHMS[name].parameters}, AS_PREA)
    class_name, *texts = constructor_call(algorithm, problem, True)
    (signature,) = (one for one in SIGNATURES[version][class_name] if one.count(",") == 3 + len(texts))
    names = [argument.split()[1] for argument in signature.split(",")]
    assert names[:4] == ["uc", "ic", "max", "min"]
    assert texts == [str(0 if one in NEVER_READ.get(name, ()) else BY_PREAS_NAME[one]) for one in names[4:]]


def test_llormas_anchor_is_a_regsvd_with_its_own_regulariser(problem):
    anchor = algorithm_named("sgllorma", {"anchor_regulariser": 0.12}, AS_PREA).anchor()
    assert constructor_call(anchor, problem, False)[:4] == [
        "prea.recommender.matrix.RegularizedSVD",
        "10",
        "0.005",
        "0.12",
    ]
