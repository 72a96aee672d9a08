"""The recommenders that look up other users or items as they predict."""

import numpy as np

from preabridge.engines.algorithms.entry import (
    ITEM_MEANS,
    USER_MEANS,
    Entry,
    InJava,
    InPrea,
    Rating,
    count,
    is_mended,
    real,
    zero_width,
)
from preabridge.engines.interface import Problem, Undefined
from preabridge.parameters import Parameter, Values

SIMILARITIES = {"pearson": 101, "cosine": 102, "msd": 103, "mad": 104, "invuserfreq": 105}  # with PREA's codes
LOSSES = {"mean": 2001, "asymmetric": 2002}
MOST_RANKED_ITEMS = 46_341  # the last n for which n(n - 1) fits in a Java int

_PARAMETERS = (count("k", 50), Parameter("similarity", SIMILARITIES, "pearson"), Rating("default_vote"))
_JAVA_ARGUMENTS = ("k", "similarity", "voting", "default_vote", "mended")
_PREA_ARGUMENTS = ("{k}", "{code}", "{voting}", "{default_vote}")
_MEND = "The built-in engine corrects this with mended=true."


def _prepared(values: Values, candidates: int) -> Values:
    return {
        "k": min(values["k"], candidates),  # beyond that, PREA overruns an array
        "code": SIMILARITIES[values["similarity"]],
        "voting": values["default_vote"] is not None,
        "default_vote": values["default_vote"] or 0,
    }


def _caution(name: str, values: Values) -> str | None:
    if (similarity := values["similarity"]) in ("pearson", "cosine") or is_mended(values):
        return None
    if similarity != "invuserfreq":
        return (
            f"PREA uses the distance {similarity} as a similarity, so {name} picks the least alike as neighbours. "
            + _MEND
        )
    faults = (
        "PREA's invuserfreq is no correlation: it leaves out the ratings that agree, rounds the frequencies down "
        "and miscalculates both variances."
    )
    if name == "itembased":
        faults += " In itembased it also weighs each user by the popularity of the item of the same number."
    return f"{faults} {_MEND}"


def _prepare_itembased(values: Values, problem: Problem) -> Values:
    mixes_numbers = values["similarity"] == "invuserfreq" and not is_mended(values)
    if mixes_numbers and not np.isin(problem.train.users, problem.train.items).all():
        raise Undefined(
            "With invuserfreq, PREA's itembased takes each user's number for an item's, "
            f"and crashes where no such item has a training rating. {_MEND}"
        )
    return _prepared(values, problem.train.shape[1])


def _prepare_rank(values: Values, problem: Problem) -> Values:
    if (problem.train.values % 1).any():
        raise Undefined("rank needs whole ratings; PREA would cut off the fractions.")
    if problem.train.shape[0] < 2:
        raise Undefined("rank needs at least two users.")
    if problem.train.shape[1] > MOST_RANKED_ITEMS:
        raise Undefined(f"rank takes at most {MOST_RANKED_ITEMS:,} items; with more, PREA's distances overflow.")
    if reason := zero_width(values):
        raise Undefined(f"In rank, {reason}.")
    return {"code": LOSSES[values["loss"]], "asymmetric": values["loss"] == "asymmetric"}


USERBASED = Entry(
    "The k most similar users who rated the item",
    _PARAMETERS,
    InJava("Neighbours.ofUsers", _JAVA_ARGUMENTS),
    InPrea(
        "memory.UserBased",
        (*_PREA_ARGUMENTS, USER_MEANS, False, ""),
        least_doubles=lambda on: on.train.shape[0] * int(on.held_out.user_counts.max()),
    ),
    caution=lambda values: _caution("userbased", values),
    prepare=lambda values, on: _prepared(values, on.train.shape[0]),
)
ITEMBASED = Entry(
    "The k most similar items that the user rated",
    _PARAMETERS,
    InJava("Neighbours.ofItems", _JAVA_ARGUMENTS),
    InPrea("memory.ItemBased", (*_PREA_ARGUMENTS, ITEM_MEANS, False, "")),
    caution=lambda values: _caution("itembased", values),
    prepare=_prepare_itembased,
)
SLOPEONE = Entry(
    "Weighted Slope One",
    builtin=InJava("SlopeOne"),
    original=InPrea("etc.SlopeOne", needs_ujmp=True, least_doubles=lambda on: 2 * on.train.shape[1] ** 2),
)
RANK = Entry(
    "Rank-based neighbours",
    (real("width", 0.02), Parameter("loss", LOSSES, "mean")),
    InJava("RankNeighbours", ("width", "asymmetric")),
    InPrea(
        "etc.RankBased",
        ("{width}", "{code}"),
        other_pairs="singly",  # for an item that the user has rated, it reuses the last item's distances
        refusal=zero_width,
        least_doubles=lambda on: (on.high - on.low + 1) * (len(on.train) + 10 * sum(on.train.shape)),
    ),
    prepare=_prepare_rank,
)
