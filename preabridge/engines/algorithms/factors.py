"""The recommenders that learn a few factors. A 0 among PREA's arguments is one that it does not use."""

import numpy as np

from preabridge.engines.algorithms import fold_in, gibbs, npca
from preabridge.engines.algorithms.entry import (
    MOST_FACTORS,
    Entry,
    InJava,
    InPrea,
    count,
    is_mended,
    real,
    unvalidated,
    validates_on_none,
    validation_size,
)
from preabridge.engines.interface import Problem, Undefined
from preabridge.parameters import Values

_KERNEL = (real("inverse_width", 1), real("rbf_variance", 1), real("bias_variance", 0.11), real("noise_variance", 5))
_TEN_FACTORS, _ROUNDS = count("factors", 10, MOST_FACTORS), count("rounds", 200)
_NPCA_FAULT = "PREA 1.2's npca puts its validation ratings back on the wrong items, so its result is off. 2.0 is right."
_BPMF_CAUTION = (
    "PREA's bpmf predicts from its last sample, not the mean of many, and stops when its training error first rises. "
    "A user or item with no training rating keeps its random start. So it scores worse than the published method."
)
_NLPMF_CAUTION = (
    "nlpmf's noise variance can only grow, and where ratings are held out it trains on some under the wrong items. "
    "Mended, on the built-in engine, it has neither bug."
)


def _in_prea(class_name: str, *arguments: object) -> InPrea:
    return InPrea(f"matrix.{class_name}", ("{factors}", *arguments, "{verbose}"), counts_rounds=True)


def _prepare_nlpmf(values: Values, problem: Problem) -> Values:
    if values["rbf_variance"] == 0 and not is_mended(values):
        raise Undefined("nlpmf needs an rbf_variance above 0, as PREA divides by it.")
    return {}


def _prepare_npca(values: Values, problem: Problem) -> Values:
    size = validation_size("npca", values, problem)
    if len(np.unique(problem.train.values)) == 1:
        raise Undefined("npca needs training ratings that differ; PREA would invert a matrix of zeros.")
    return {"validation_size": size}


def _npca_caution(values: Values) -> str | None:
    if values["rounds"] == 1 and not is_mended(values):
        return (
            "npca runs one round fewer than asked, so with rounds=1 it learns nothing but the mean rating. "
            "The built-in engine runs them all with mended=true."
        )
    return unvalidated(values)


REGSVD = Entry(
    "Regularised SVD, by stochastic gradient descent",
    (_TEN_FACTORS, real("rate", 0.005), real("regulariser", 0.1), _ROUNDS),
    InJava("RegularisedSvd", ("seed", "factors", "rate", "regulariser", "rounds")),
    _in_prea("RegularizedSVD", "{rate}", "{regulariser}", 0, "{rounds}"),
    fold_in=fold_in.regsvd,
    wants_small_ratings=True,
)
NMF = Entry(
    "Non-negative matrix factorisation",
    (count("factors", 4, MOST_FACTORS), real("regulariser", 0.001), _ROUNDS, real("validation", 0.005, 1)),
    InJava("Nmf", ("seed", "factors", "regulariser", "rounds", "validation_size", "mended")),
    _in_prea("NMF", 0, "{regulariser}", 0, "{rounds}", "{validation}"),
    caution=unvalidated,
    remarks=validates_on_none,
    prepare=lambda values, problem: {"validation_size": validation_size("nmf", values, problem)},
    fold_in=fold_in.nmf,
    wants_small_ratings=True,
)
PMF = Entry(
    "Probabilistic matrix factorisation",
    (_TEN_FACTORS, real("rate", 50), real("regulariser", 0.4), real("momentum", 0.8, 1), _ROUNDS),
    InJava("Pmf", ("seed", "factors", "rate", "regulariser", "momentum", "rounds", "mended")),
    _in_prea("PMF", "{rate}", "{regulariser}", "{momentum}", "{rounds}"),
    fold_in=fold_in.pmf,
    wants_small_ratings=True,
)
BPMF = Entry(
    "Bayesian probabilistic matrix factorisation",
    (count("factors", 2, MOST_FACTORS), count("rounds", 20)),
    InJava("Bpmf", ("seed", "factors", "rounds")),
    _in_prea("BayesianPMF", 0, 0, 0, "{rounds}"),
    caution=lambda values: None if is_mended(values) else _BPMF_CAUTION,
    fold_in=fold_in.bpmf,
    wants_small_ratings=True,
    mended_builtin=gibbs.fit,
    mended_defaults={"factors": 16, "rounds": 120},
)
NLPMF = Entry(
    "Non-linear probabilistic matrix factorisation",
    (_TEN_FACTORS, real("rate", 0.0001), real("momentum", 0.9, 1), count("rounds", 2), *_KERNEL),
    InJava(
        "Nlpmf",
        ("seed", "factors", "rate", "momentum", "rounds", *(one.name for one in _KERNEL), "mended"),
        least_doubles=lambda on, values: int(on.train.user_counts.max()) ** 2 // 2,
    ),
    InPrea(
        "etc.NonlinearPMF",
        ("{factors}", "{rate}", "{momentum}", "{rounds}", *(f"{{{one.name}}}" for one in _KERNEL)),
        needs_ujmp=True,
    ),
    caution=lambda values: None if is_mended(values) else _NLPMF_CAUTION,
    prepare=_prepare_nlpmf,
    wants_small_ratings=True,
)
NPCA = Entry(
    "Fast non-parametric PCA",
    (real("validation", 0.15, 1), count("rounds", 50)),
    npca.fit,
    InPrea(
        "etc.FastNPCA",
        ("{validation}", "{rounds}"),
        needs_ujmp=True,
        faults={"1.2": _NPCA_FAULT},
        least_doubles=lambda on: 4 * on.train.shape[1] ** 2,
        review=lambda predictions, printed, findings, problem: npca.notes(problem),
    ),
    caution=_npca_caution,
    remarks=validates_on_none,
    prepare=_prepare_npca,
    wants_small_ratings=True,
)
