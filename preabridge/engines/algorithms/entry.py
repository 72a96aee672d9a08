"""What an algorithm declares: its parameters, its cautions, and how each engine that has it fits it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.engines.interface import Factors, Model, Problem, Stop, Undefined
from preabridge.parameters import JAVA_INT_MAX, Parameter, Values

MOST_FACTORS = 10_000
KEPT_FROM_VALIDATION = 5  # PREA only draws validation ratings from users who have more than this
# Arguments of PREA's constructors that exist only on the Java side.
USER_MEANS, ITEM_MEANS, TEST, ANCHOR = "@user-means", "@item-means", "@test", "@anchor"
ONE_ROUND = (
    "With no validation ratings, PREA stops training after one round, however many are asked for. "
    "The built-in engine runs them all with mended=true."
)

InPython = Callable[[Problem, Values, int, Stop], Model]  # the third is the seed


@dataclass(frozen=True)
class InJava:
    """A class of java/preabridge/engine, or a factory as `Class.method`."""

    maker: str
    arguments: tuple[str, ...] = ()  # after the problem and the stop flag: the names of values, or "seed"
    refusal: Callable[[Values], str | None] = lambda values: None  # why it cannot run on any ratings
    least_doubles: Callable[[Problem, Values], int] = lambda problem, values: 0  # in its dense tables
    # Notes on the fit, from some predictions and the counts that the methods named in `findings` give. It may raise
    # Undefined.
    review: Callable[[Floats, Mapping[str, int], Problem], list[str]] | None = None
    findings: tuple[str, ...] = ()


@dataclass(frozen=True)
class InPrea:
    """One of the original's classes, and what the bridge must know to run it safely."""

    class_name: str  # under prea.recommender
    arguments: tuple[object, ...] = ()  # after the counts and the scale. A name in braces is a value's
    anchor: Callable[[Values], str] | None = None  # the algorithm that is fitted first, for the argument ANCHOR
    needs_ujmp: bool = False
    counts_rounds: bool = False  # whether, if verbose, it prints a line after each round
    # How it must be asked for pairs that were not held out, so that no answer depends on the others.
    other_pairs: Literal["together", "singly", "never"] = "together"
    faults: Mapping[str, str] = field(default_factory=dict)  # cautions, by the version that they concern
    refusal: Callable[[Values], str | None] = lambda values: None  # why it cannot run on any ratings
    least_doubles: Callable[[Problem], int] = lambda problem: 0  # in its dense tables
    # Notes on the predictions. It takes from the printed lines those that it explains.
    review: Callable[[Floats, list[str], Mapping[str, int], Problem], list[str]] = lambda *evidence: []
    # Findings for the review. Each names a table of the class's, and counts the training ratings that have 0 there.
    zeros: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    summary: str
    parameters: tuple[Parameter, ...] = ()
    builtin: InJava | InPython | None = None
    original: InPrea | None = None
    caution: Callable[[Values], str | None] = lambda values: None
    # Notes on a fit that the ratings give cause for.
    remarks: Callable[[Values, Problem], tuple[str, ...]] = lambda values, problem: ()
    # The values that depend on the ratings. It raises Undefined where the algorithm has no result on them.
    prepare: Callable[[Values, Problem], Values] = lambda values, problem: {}
    predicts_ratings: bool = True  # if not, its scores only order the items
    # The factors of users who were not in the fit, from their ratings.
    fold_in: Callable[[Factors, Matrix, Values], Floats] | None = None
    # What it takes in place of some ratings, whether they are the problem's or a newcomer's.
    weigh: Callable[[Matrix, Values, Problem], Matrix] | None = None
    wants_small_ratings: bool = False  # whether its defaults suit only 1 to 5, so that mending maps any other scale
    reads_values: Callable[[Values], bool] = lambda values: True  # of the training ratings, or only who rated what
    reads_test_values: bool = False  # unless it is mended
    mended_builtin: InJava | InPython | None = None  # where mending takes another method
    # The defaults in `parameters` are those of PREA's run-all mode. These replace them.
    mended_defaults: Values = field(default_factory=dict)
    format_1_defaults: Values = field(default_factory=dict)
    needs: str | None = None  # a library that is not installed with the package, and the extra of the same name


class Rating(Parameter):
    """A value on the user's scale, which is mapped with the ratings."""

    def __init__(self, name: str) -> None:
        super().__init__(name, float, None, -JAVA_INT_MAX)


# Each of PREA's algorithms has this too: whether the built-in engine takes PREA's bugs out of it.
MENDED = Parameter("mended", ("false", "true"), None)


def is_mended(values: Values) -> bool:
    return bool(values.get(MENDED.name) in ("true", True))


def count(name: str, default: int, most: int = JAVA_INT_MAX) -> Parameter:
    return Parameter(name, int, default, 1, most)


def real(name: str, default: float, most: float = JAVA_INT_MAX) -> Parameter:
    return Parameter(name, float, float(default), 0, most)


def zero_width(values: Values) -> str | None:
    return None if values["width"] else "width must be above 0, as PREA divides by it"


def unvalidated(values: Values) -> str | None:
    """The caution of an algorithm that stops by its error on validation ratings."""
    return ONE_ROUND if values["validation"] == 0 and values["rounds"] > 1 and not is_mended(values) else None


def validates_on_none(values: Values, problem: Problem) -> tuple[str, ...]:
    """The same, where it is the share of so few ratings that comes to none."""
    if 0 < len(problem.train) * values["validation"] < 1 and unvalidated({**values, "validation": 0}):
        return (f"The share for validation comes to less than one rating. {ONE_ROUND}",)
    return ()


def validation_size(name: str, values: Values, problem: Problem) -> int:
    """PREA would look for ever for a validation set that cannot be drawn."""
    wanted = int(len(problem.train) * values["validation"])
    spare = int(np.maximum(problem.train.user_counts - KEPT_FROM_VALIDATION, 0).sum())
    if wanted > spare:
        raise Undefined(
            f"{name} holds out {wanted:,} training ratings for validation, but only {spare:,} can be drawn, "
            f"as each user keeps {KEPT_FROM_VALIDATION}. Lower its share, or use {name}:validation=0,mended=true."
        )
    return wanted
