"""The recommenders that learn a few factors. A 0 among PREA's arguments is one that it does not use."""

import numpy as np

from preabridge.engines.algorithms import fold_in
from preabridge.engines.algorithms.entry import MOST_FACTORS, Entry, InJava, InPrea, count, real, validation_size
from preabridge.engines.interface import Problem, Undefined
from preabridge.parameters import Values

_KERNEL = (real("inverse_width", 1), real("rbf_variance", 1), real("bias_variance", 0.11), real("noise_variance", 5))
_TEN_FACTORS, _ROUNDS = count("factors", 10, MOST_FACTORS), count("rounds", 200)
_NPCA_FAULT = "PREA 1.2's npca puts its validation ratings back on the wrong items, so its result is off. 2.0 is right."


def _in_prea(class_name: str, *arguments: object) -> InPrea:
    return InPrea(f"matrix.{class_name}", ("{factors}", *arguments, "{verbose}"), counts_rounds=True)


def _prepare_npca(values: Values, problem: Problem) -> Values:
    validation_size("npca", values, problem)
    if len(np.unique(problem.train.values)) == 1:
        raise Undefined("npca needs training ratings that differ; PREA would invert a matrix of zeros.")
    return {}


REGSVD = Entry(
    "Regularised SVD, by stochastic gradient descent",
    (_TEN_FACTORS, real("rate", 0.005), real("regulariser", 0.1), _ROUNDS),
    InJava("RegularisedSvd", ("seed", "factors", "rate", "regulariser", "rounds")),
    _in_prea("RegularizedSVD", "{rate}", "{regulariser}", 0, "{rounds}"),
    fold_in=fold_in.regsvd,
)
NMF = Entry(
    "Non-negative matrix factorisation",
    (count("factors", 4, MOST_FACTORS), real("regulariser", 0.001), _ROUNDS, real("validation", 0.005, 1)),
    InJava("Nmf", ("seed", "factors", "regulariser", "rounds", "validation_size")),
    _in_prea("NMF", 0, "{regulariser}", 0, "{rounds}", "{validation}"),
    prepare=lambda values, problem: {"validation_size": validation_size("nmf", values, problem)},
    fold_in=fold_in.nmf,
)
PMF = Entry(
    "Probabilistic matrix factorisation",
    (_TEN_FACTORS, real("rate", 50), real("regulariser", 0.4), real("momentum", 0.8, 1), _ROUNDS),
    InJava("Pmf", ("seed", "factors", "rate", "regulariser", "momentum", "rounds")),
    _in_prea("PMF", "{rate}", "{regulariser}", "{momentum}", "{rounds}"),
    fold_in=fold_in.pmf,
)
BPMF = Entry(
    "Bayesian probabilistic matrix factorisation",
    (count("factors", 2, MOST_FACTORS), count("rounds", 20)),
    original=_in_prea("BayesianPMF", 0, 0, 0, "{rounds}"),
    fold_in=fold_in.bpmf,
)
NLPMF = Entry(
    "Non-linear probabilistic matrix factorisation",
    (_TEN_FACTORS, real("rate", 0.0001), real("momentum", 0.9, 1), count("rounds", 2), *_KERNEL),
    original=InPrea(
        "etc.NonlinearPMF",
        ("{factors}", "{rate}", "{momentum}", "{rounds}", *(f"{{{one.name}}}" for one in _KERNEL)),
        needs_ujmp=True,
    ),
)
NPCA = Entry(
    "Fast non-parametric PCA",
    (real("validation", 0.15, 1), count("rounds", 50)),
    original=InPrea(
        "etc.FastNPCA",
        ("{validation}", "{rounds}"),
        needs_ujmp=True,
        faults={"1.2": _NPCA_FAULT},
        least_doubles=lambda on: 4 * on.train.shape[1] ** 2,
    ),
    prepare=_prepare_npca,
)
