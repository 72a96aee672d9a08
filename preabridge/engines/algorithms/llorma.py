"""Local low-rank matrix approximation: many small models, each around an anchor rating."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from preabridge.arrays import Floats
from preabridge.engines.algorithms.entry import (
    ANCHOR,
    MOST_FACTORS,
    TEST,
    Entry,
    InJava,
    InPrea,
    count,
    is_mended,
    real,
    unvalidated,
    validates_on_none,
    validation_size,
    zero_width,
)
from preabridge.engines.interface import Problem, Undefined
from preabridge.parameters import Parameter, Values

EPANECHNIKOV = 203
NAN_UPDATE_MARKS = ("a", "b")  # what PREA prints when a factor becomes NaN
LOST_FACTORS, UNWEIGHTED = "lostFactors", "unweightedRatings"  # what a review is told of a fit
NEAR_CONSTANT_SHARE = 0.9
NEAR_CONSTANT_SPREAD = 0.05  # of the scale, either side of the median

_ARGUMENTS = ("{rank}", "{rate}", "{regulariser}", "{rounds}", "{models}", EPANECHNIKOV, "{width}")
_OUR_ARGUMENTS = ("seed", "rank", "rate", "regulariser", "rounds", "models", "width", "anchor_regulariser")
_CAUTION = (
    "spllorma keeps the ensemble size that scores best on the test set, so its result is optimistic. "
    "It also leaves out its last model from each thread. Mended, on the built-in engine, it does neither."
)
_NO_ANCHOR_NEAR = "the scale's middle, which PREA predicts where the kernel's weights are all 0. Raise the width."


def _parameters(rate: float, last: Parameter) -> tuple[Parameter, ...]:
    training = (count("rank", 5, MOST_FACTORS), real("rate", rate), real("regulariser", 0.001), count("rounds", 100))
    return (*training, count("models", 50, MOST_FACTORS), real("width", 0.8), real("anchor_regulariser", 0.1), last)


def _anchor(values: Values) -> str:
    """Similarities are measured on this model's factors."""
    return f"regsvd:regulariser={values['anchor_regulariser']}"


def _require_anchor(name: str, problem: Problem) -> None:
    if len(problem.train) == 0:
        raise Undefined(f"{name} needs a training rating for an anchor; PREA would look for one for ever.")


def _prepare_global(values: Values, problem: Problem) -> Values:
    _require_anchor("sgllorma", problem)
    return {"validation_size": validation_size("sgllorma", values, problem)}


def _prepare_parallel(values: Values, problem: Problem) -> Values:
    _require_anchor("spllorma", problem)
    if len(problem.held_out) == 0 and not is_mended(values):
        raise Undefined(
            "spllorma chooses its ensemble size on the test set, as PREA does, and nothing is held out. "
            "It needs mended=true, as in spllorma:mended=true, which uses no test set."
        )
    return {}


def _too_few_models(values: Values) -> str | None:
    if values["models"] <= values["threads"] and not is_mended(values):
        return "models must exceed threads, as PREA never merges its last model from each thread"
    return zero_width(values)


def _doubles(problem: Problem, values: Values, copies: int) -> int:
    """For each user and item in each model: its weight, and so many copies of its factors."""
    lost = 0 if is_mended(values) else values.get("threads", 0)
    return int(sum(problem.train.shape) * (values["models"] - lost) * (copies * values["rank"] + 1))


def _review(predictions: Floats, findings: Mapping[str, int], problem: Problem) -> list[str]:
    """PREA's predictions are clamped, with the scale's middle for NaN, so a failed fit still looks like a result."""
    if problem.bare:
        if findings[LOST_FACTORS]:
            raise Undefined("{}: factors became NaN. {}".format(*_cause_of_nan(findings.get(UNWEIGHTED), problem)))
        return []
    median = np.median(predictions)
    share = np.mean(np.abs(predictions - median) <= NEAR_CONSTANT_SPREAD * (problem.high - problem.low))
    near_constant, at_middle = share >= NEAR_CONSTANT_SHARE, median == (problem.low + problem.high) / 2
    if findings[LOST_FACTORS]:
        cause, advice = _cause_of_nan(findings.get(UNWEIGHTED), problem)
        if near_constant and at_middle:
            raise Undefined(f"{cause}: the factors became NaN, for which PREA predicts the scale's middle. {advice}")
        return [f"{cause}: some factors became NaN, and PREA predicts the scale's middle wherever they count. {advice}"]
    if not near_constant:
        return []
    cause = _NO_ANCHOR_NEAR if at_middle else "training may have stopped early. Try another seed."
    return [f"{share:.0%} of the predictions are nearly the same: {cause}"]


def _cause_of_nan(unweighted: int | None, problem: Problem) -> tuple[str, str]:
    """And what to do about it."""
    if unweighted:
        ratings = f"{unweighted:,} of {len(problem.train):,} training ratings"
        return (
            f"The kernel gives {ratings} a weight of 0 in every model, and sgllorma divides by it",
            "Raise the width.",
        )
    return "Training diverged", "Lower the rate."


def _review_printed(
    predictions: Floats, printed: list[str], findings: Mapping[str, int], problem: Problem
) -> list[str]:
    """The original tells of its NaN only by printing."""
    marks = sum(line in NAN_UPDATE_MARKS for line in printed)
    printed[:] = [line for line in printed if line not in NAN_UPDATE_MARKS]
    return _review(predictions, {**findings, LOST_FACTORS: marks}, problem)


SGLLORMA = Entry(
    "Global local low-rank matrix approximation",
    _parameters(0.1, real("validation", 0.01, 1)),
    InJava(
        "GlobalLlorma",
        (*_OUR_ARGUMENTS, "validation_size", "mended"),
        refusal=zero_width,
        least_doubles=partial(_doubles, copies=1),
        review=_review,
        findings=(LOST_FACTORS, UNWEIGHTED),
    ),
    InPrea(
        "llorma.SingletonGlobalLLORMA",
        (*_ARGUMENTS, "{validation}", ANCHOR, "{verbose}"),
        _anchor,
        counts_rounds=True,
        refusal=zero_width,
        least_doubles=lambda on: on.train.shape[0] * on.train.shape[1],
        review=_review_printed,
        zeros={UNWEIGHTED: "weightSum"},
    ),
    caution=unvalidated,
    remarks=validates_on_none,
    prepare=_prepare_global,
    wants_small_ratings=True,
)
SPLLORMA = Entry(
    "Parallel local low-rank matrix approximation",
    _parameters(0.01, count("threads", 8, 256)),
    InJava(
        "ParallelLlorma.fit",
        (*_OUR_ARGUMENTS, "threads", "mended"),
        refusal=_too_few_models,
        least_doubles=partial(_doubles, copies=2),
        review=_review,
        findings=(LOST_FACTORS,),
    ),
    InPrea(
        "llorma.SingletonParallelLLORMA",
        (*_ARGUMENTS, ANCHOR, TEST, "{threads}", "{verbose}"),
        _anchor,
        other_pairs="never",
        refusal=_too_few_models,
        review=_review_printed,
    ),
    caution=lambda values: None if is_mended(values) else _CAUTION,
    prepare=_prepare_parallel,
    wants_small_ratings=True,
    reads_test_values=True,
)
