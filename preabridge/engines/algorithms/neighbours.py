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
    real,
    zero_width,
)
from preabridge.engines.interface import Problem, Undefined
from preabridge.parameters import Parameter, Values

SIMILARITIES = {"pearson": 101, "cosine": 102, "msd": 103, "mad": 104, "invuserfreq": 105}  # with PREA's codes
LOSSES = {"mean": 2001, "asymmetric": 2002}

_PARAMETERS = (count("k", 50), Parameter("similarity", SIMILARITIES, "pearson"), Rating("default_vote"))
_ARGUMENTS = ("{k}", "{code}", "{voting}", "{default_vote}")


def _builtin_limit(values: Values) -> str | None:
    has = values["similarity"] in ("pearson", "cosine") and values["default_vote"] is None
    return None if has else "only pearson and cosine similarity, without default voting"


def _prepared(values: Values, candidates: int) -> Values:
    return {
        "k": min(values["k"], candidates),  # beyond that, PREA overruns an array
        "pearson": values["similarity"] == "pearson",
        "code": SIMILARITIES[values["similarity"]],
        "voting": values["default_vote"] is not None,
        "default_vote": values["default_vote"] or 0,
    }


def _distance_caution(name: str, values: Values) -> str | None:
    if (distance := values["similarity"]) in ("msd", "mad"):
        return f"PREA uses the distance {distance} as a similarity, so {name} picks the least alike as neighbours."
    return None


def _itembased_caution(values: Values) -> str | None:
    if values["similarity"] == "invuserfreq":
        return "With invuserfreq, PREA's itembased weighs each user by the popularity of the item of the same number."
    return _distance_caution("itembased", values)


def _prepare_itembased(values: Values, problem: Problem) -> Values:
    if values["similarity"] == "invuserfreq" and not np.isin(problem.train.users, problem.train.items).all():
        raise Undefined(
            "With invuserfreq, PREA's itembased takes each user's number for an item's, "
            "and crashes where no such item has a training rating."
        )
    return _prepared(values, problem.train.shape[1])


def _prepare_rank(values: Values, problem: Problem) -> Values:
    if (problem.train.values % 1).any():
        raise Undefined("rank needs whole ratings; PREA would cut off the fractions.")
    if problem.train.shape[0] < 2:
        raise Undefined("rank needs at least two users.")
    return {"code": LOSSES[values["loss"]]}


USERBASED = Entry(
    "The k most similar users who rated the item",
    _PARAMETERS,
    InJava("Neighbours.ofUsers", ("k", "pearson"), _builtin_limit),
    InPrea(
        "memory.UserBased",
        (*_ARGUMENTS, USER_MEANS, False, ""),
        least_doubles=lambda on: on.train.shape[0] * int(on.held_out.user_counts.max()),
    ),
    caution=lambda values: _distance_caution("userbased", values),
    prepare=lambda values, on: _prepared(values, on.train.shape[0]),
)
ITEMBASED = Entry(
    "The k most similar items that the user rated",
    _PARAMETERS,
    InJava("Neighbours.ofItems", ("k", "pearson"), _builtin_limit),
    InPrea("memory.ItemBased", (*_ARGUMENTS, ITEM_MEANS, False, "")),
    caution=_itembased_caution,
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
    original=InPrea(
        "etc.RankBased",
        ("{width}", "{code}"),
        other_pairs="singly",  # for an item that the user has rated, it reuses the last item's distances
        refusal=zero_width,
        least_doubles=lambda on: (on.high - on.low + 1) * (len(on.train) + 10 * sum(on.train.shape)),
    ),
    prepare=_prepare_rank,
)
