"""Local low-rank matrix approximation: many small models, each around an anchor rating."""

import numpy as np

from preabridge.arrays import Floats
from preabridge.engines.algorithms.entry import (
    ANCHOR,
    MOST_FACTORS,
    TEST,
    Entry,
    InPrea,
    count,
    real,
    validation_size,
    zero_width,
)
from preabridge.engines.interface import Problem, Undefined
from preabridge.parameters import Parameter, Values

EPANECHNIKOV = 203
NAN_UPDATE_MARKS = ("a", "b")  # what PREA prints when a factor becomes NaN
NEAR_CONSTANT_SHARE = 0.9
NEAR_CONSTANT_SPREAD = 0.05  # of the scale, either side of the median

_ARGUMENTS = ("{rank}", "{rate}", "{regulariser}", "{rounds}", "{models}", EPANECHNIKOV, "{width}")
_LEAK = "spllorma keeps the ensemble size that scores best on the test set, so its result is optimistic."


def _parameters(rate: float, last: Parameter) -> tuple[Parameter, ...]:
    training = (count("rank", 5, MOST_FACTORS), real("rate", rate), real("regulariser", 0.001), count("rounds", 100))
    return (*training, count("models", 50, MOST_FACTORS), real("width", 0.8), real("anchor_regulariser", 0.1), last)


def _anchor(values: Values) -> str:
    """Similarities are measured on this model's factors."""
    return f"regsvd:regulariser={values['anchor_regulariser']}"


def _prepare(name: str, values: Values, problem: Problem) -> Values:
    if len(problem.train) == 0:
        raise Undefined(f"{name} needs a training rating for an anchor; PREA would look for one for ever.")
    if "validation" in values:
        validation_size(name, values, problem)
    return {}


def _too_few_models(values: Values) -> str | None:
    if values["models"] <= values["threads"]:
        return "models must exceed threads, as PREA never merges its last model from each thread"
    return zero_width(values)


def _review(predictions: Floats, printed: list[str], problem: Problem) -> list[str]:
    """PREA clamps its predictions and puts the scale's middle for NaN, so a failed fit still looks like a result."""
    median = np.median(predictions)
    share = np.mean(np.abs(predictions - median) <= NEAR_CONSTANT_SPREAD * (problem.high - problem.low))
    near_constant = share >= NEAR_CONSTANT_SHARE
    if any(mark in printed for mark in NAN_UPDATE_MARKS):
        printed[:] = [line for line in printed if line not in NAN_UPDATE_MARKS]
        if near_constant and median == (problem.low + problem.high) / 2:
            raise Undefined("Training diverged: the factors became NaN, for which PREA predicts the scale's middle.")
        return ["Some factors became NaN; PREA predicts the scale's middle wherever they count. Lower the rate."]
    stalled = f"{share:.0%} of the predictions are nearly the same: training may have stopped early. Try another seed."
    return [stalled] if near_constant else []


SGLLORMA = Entry(
    "Global local low-rank matrix approximation",
    _parameters(0.1, real("validation", 0.01, 1)),
    original=InPrea(
        "llorma.SingletonGlobalLLORMA",
        (*_ARGUMENTS, "{validation}", ANCHOR, "{verbose}"),
        _anchor,
        counts_rounds=True,
        refusal=zero_width,
        least_doubles=lambda on: on.train.shape[0] * on.train.shape[1],
        review=_review,
    ),
    prepare=lambda values, problem: _prepare("sgllorma", values, problem),
)
SPLLORMA = Entry(
    "Parallel local low-rank matrix approximation",
    _parameters(0.01, count("threads", 8, 256)),
    original=InPrea(
        "llorma.SingletonParallelLLORMA",
        (*_ARGUMENTS, ANCHOR, TEST, "{threads}", "{verbose}"),
        _anchor,
        other_pairs="never",
        refusal=_too_few_models,
        review=_review,
    ),
    caution=lambda values: _LEAK,
    prepare=lambda values, problem: _prepare("spllorma", values, problem),
)
