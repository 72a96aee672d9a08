"""The class and constructor arguments of each of PREA's recommenders."""

from collections.abc import Mapping
from typing import Any

from preabridge.engines.algorithms import SIMILARITIES, Algorithm
from preabridge.engines.interface import Problem

# Objects that exist only on the Java side.
USER_MEANS, ITEM_MEANS, TEST, ANCHOR = "@user-means", "@item-means", "@test", "@anchor"
FIRST_SIMILARITY_CODE = 101
LOSS_CODES = {"mean": 2001, "asymmetric": 2002}
EPANECHNIKOV = 203
UNUSED = 0
# Verbose, these print a line after each round, which is the only way to count them.
COUNTS_ROUNDS = ("regsvd", "nmf", "pmf", "bpmf", "sgllorma")

# A name in braces is a parameter of the algorithm. Every constructor first takes the counts and the scale.
_NEIGHBOURS = ("{k}", "{similarity}", "{voting}", "{default_vote}")
_LLORMA = ("{rank}", "{rate}", "{regulariser}", "{rounds}", "{models}", EPANECHNIKOV, "{width}")
_KERNEL = ("{inverse_width}", "{rbf_variance}", "{bias_variance}", "{noise_variance}")
CONSTRUCTORS: dict[str, tuple[object, ...]] = {
    "const": ("baseline.Constant", "{value}"),
    "avg": ("baseline.Average",),
    "useravg": ("baseline.UserAverage", USER_MEANS),
    "itemavg": ("baseline.ItemAverage", ITEM_MEANS),
    "random": ("baseline.Random",),
    "userbased": ("memory.UserBased", *_NEIGHBOURS, USER_MEANS, False, ""),
    "itembased": ("memory.ItemBased", *_NEIGHBOURS, ITEM_MEANS, False, ""),
    "slopeone": ("etc.SlopeOne",),
    "regsvd": ("matrix.RegularizedSVD", "{factors}", "{rate}", "{regulariser}", UNUSED, "{rounds}", "{verbose}"),
    "nmf": ("matrix.NMF", "{factors}", UNUSED, "{regulariser}", UNUSED, "{rounds}", "{validation}", "{verbose}"),
    "pmf": ("matrix.PMF", "{factors}", "{rate}", "{regulariser}", "{momentum}", "{rounds}", "{verbose}"),
    "bpmf": ("matrix.BayesianPMF", "{factors}", UNUSED, UNUSED, UNUSED, "{rounds}", "{verbose}"),
    "nlpmf": ("etc.NonlinearPMF", "{factors}", "{rate}", "{momentum}", "{rounds}", *_KERNEL),
    "npca": ("etc.FastNPCA", "{validation}", "{rounds}"),
    "rank": ("etc.RankBased", "{width}", "{loss}"),
    "sgllorma": ("llorma.SingletonGlobalLLORMA", *_LLORMA, "{validation}", ANCHOR, "{verbose}"),
    "spllorma": ("llorma.SingletonParallelLLORMA", *_LLORMA, ANCHOR, TEST, "{threads}", "{verbose}"),
}


def model_recipe(algorithm: Algorithm, problem: Problem) -> list[str]:
    """The class's name, then its arguments as text."""
    values: dict[str, Any] = {**algorithm.parameters, "verbose": algorithm.name in COUNTS_ROUNDS}
    if algorithm.name == "const" and values["value"] is None:
        values["value"] = (problem.low + problem.high) // 2
    if algorithm.name == "rank":
        values["loss"] = LOSS_CODES[values["loss"]]
    if "k" in values:
        # PREA overruns an array where k exceeds the number of candidates.
        values["k"] = min(values["k"], problem.train.shape[algorithm.name == "itembased"])
        values["similarity"] = FIRST_SIMILARITY_CODE + SIMILARITIES.index(values["similarity"])
        values["voting"] = values["default_vote"] is not None
        values["default_vote"] = values["default_vote"] or 0
    return _recipe(algorithm.name, values)


def anchor_recipe(algorithm: Algorithm) -> list[str]:
    """LLORMA measures its similarities on a regsvd that is fitted first. Other algorithms have none."""
    if ANCHOR not in CONSTRUCTORS[algorithm.name]:
        return []
    anchor = Algorithm.of("regsvd", {"regulariser": algorithm.parameters["anchor_regulariser"]})
    return _recipe("regsvd", {**anchor.parameters, "verbose": False})


def _recipe(name: str, values: Mapping[str, object]) -> list[str]:
    place, *arguments = CONSTRUCTORS[name]
    return [f"prea.recommender.{place}", *(str(argument).format_map(values) for argument in arguments)]
