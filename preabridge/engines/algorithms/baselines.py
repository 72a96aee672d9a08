"""The recommenders that are no more than a mean, a constant or a draw."""

from preabridge.engines.algorithms.entry import ITEM_MEANS, USER_MEANS, Entry, InJava, InPrea, Rating, is_mended
from preabridge.engines.interface import Problem
from preabridge.parameters import Values


def _prepare_const(values: Values, problem: Problem) -> Values:
    middle = (problem.low + problem.high) / 2
    return {"value": middle if is_mended(values) else middle // 1} if values["value"] is None else {}


CONST = Entry(
    "One value for all: the middle of the scale, unless given",
    (Rating("value"),),
    InJava("Baseline.constant", ("value",)),
    InPrea("baseline.Constant", ("{value}",)),
    prepare=_prepare_const,
    reads_values=lambda values: False,
)
AVG = Entry("The mean of all training ratings", (), InJava("Baseline.average"), InPrea("baseline.Average"))
USERAVG = Entry("The user's mean", (), InJava("Baseline.userAverage"), InPrea("baseline.UserAverage", (USER_MEANS,)))
ITEMAVG = Entry("The item's mean", (), InJava("Baseline.itemAverage"), InPrea("baseline.ItemAverage", (ITEM_MEANS,)))
RANDOM = Entry(
    "Uniform over the scale",
    (),
    InJava("Baseline.random", ("seed",)),
    InPrea("baseline.Random", other_pairs="singly"),
    reads_values=lambda values: False,
)
