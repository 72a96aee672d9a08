"""The recommenders that are no more than a mean, a constant or a draw."""

from preabridge.engines.algorithms.entry import ITEM_MEANS, USER_MEANS, Entry, InJava, InPrea, Rating

CONST = Entry(
    "One value for all: the middle of the scale, unless given",
    (Rating("value"),),
    InJava("Baseline.constant", ("value",)),
    InPrea("baseline.Constant", ("{value}",)),
    prepare=lambda values, on: {"value": float((on.low + on.high) // 2)} if values["value"] is None else {},
)
AVG = Entry("The mean of all training ratings", (), InJava("Baseline.average"), InPrea("baseline.Average"))
USERAVG = Entry("The user's mean", (), InJava("Baseline.userAverage"), InPrea("baseline.UserAverage", (USER_MEANS,)))
ITEMAVG = Entry("The item's mean", (), InJava("Baseline.itemAverage"), InPrea("baseline.ItemAverage", (ITEM_MEANS,)))
RANDOM = Entry(
    "Uniform over the scale", (), InJava("Baseline.random", ("seed",)), InPrea("baseline.Random", other_pairs="singly")
)
