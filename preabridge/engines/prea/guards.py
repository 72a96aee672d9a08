"""What PREA would hang on, crash on or mislead about, found before it runs."""

from typing import Any

import numpy as np

from preabridge.engines.algorithms import Algorithm
from preabridge.engines.interface import Problem, Undefined
from preabridge.engines.prea.location import Copy

NEED_UJMP = ("slopeone", "nlpmf", "npca")
LLORMAS = ("sgllorma", "spllorma")
KEPT_FROM_VALIDATION = 5  # PREA only draws validation ratings from users who have more than this
ZERO_PREDICTION = "PREA takes a prediction of exactly 0 for a missing one, and leaves that user out of every metric"


def refusal(algorithm: Algorithm, copy: Copy) -> str | None:
    """Why this copy cannot run the algorithm on any ratings."""
    values: Any = algorithm.parameters
    if algorithm.name in NEED_UJMP and copy.ujmp is None:
        return "it needs the UJMP library: put ujmp-complete-0.2.5.jar in PREA's folder, or beside its jar"
    if algorithm.name == "sgllorma" and copy.edited_sgllorma:
        return "this copy's class was edited for a study of drugs and gives wrong numbers: use an unedited copy"
    if algorithm.name == "spllorma" and values["models"] <= values["threads"]:
        return "models must exceed threads, as PREA never merges its last model from each thread"
    if values.get("width") == 0:
        return "width must be above 0, as PREA divides by it"
    return None


def cautions(algorithm: Algorithm, copy: Copy) -> list[str]:
    name, similarity = algorithm.name, algorithm.parameters.get("similarity")
    if name == "npca" and copy.version == "1.2":
        return [
            "PREA 1.2's npca puts its validation ratings back on the wrong items, so its result is off. 2.0 is right."
        ]
    if name == "spllorma":
        return ["spllorma keeps the ensemble size that scores best on the test set, so its result is optimistic."]
    if similarity in ("msd", "mad"):
        return [f"PREA uses the distance {similarity} as a similarity, so {name} picks the least alike as neighbours."]
    if similarity == "invuserfreq" and name == "itembased":
        return ["With invuserfreq, PREA's itembased weighs each user by the popularity of the item of the same number."]
    return []


def require_defined(algorithm: Algorithm, problem: Problem) -> None:
    name, train = algorithm.name, problem.train
    values: Any = algorithm.parameters
    if len(problem.test) == 0:
        raise Undefined("There are no test ratings.")
    if values.get("value") == 0:
        raise Undefined(f"{ZERO_PREDICTION}.")
    if name in LLORMAS and len(train) == 0:
        raise Undefined(f"{name} needs a training rating for an anchor; PREA would look for one for ever.")
    wanted = int(len(train) * values.get("validation", 0))
    spare = int(np.maximum(train.user_counts - KEPT_FROM_VALIDATION, 0).sum())
    if wanted > spare:
        raise Undefined(
            f"{name} would hold out {wanted:,} ratings for validation, but only {spare:,} lie beyond each user's "
            f"first {KEPT_FROM_VALIDATION}; PREA would look for more for ever. Lower its validation share."
        )
    if name == "npca" and len(np.unique(train.values)) == 1:
        raise Undefined("npca needs training ratings that differ; PREA would invert a matrix of zeros.")
    if name == "rank" and (train.values % 1).any():
        raise Undefined("rank needs whole ratings; PREA would cut off the fractions.")
    if name == "rank" and train.shape[0] < 2:
        raise Undefined("rank needs at least two users.")
    if name == "itembased" and values["similarity"] == "invuserfreq" and not np.isin(train.users, train.items).all():
        raise Undefined(
            "With invuserfreq, PREA's itembased takes each user's number for an item's, "
            "and crashes where no such item has a training rating."
        )


def least_heap(algorithm: Algorithm, problem: Problem) -> int:
    """The bytes that PREA's dense tables take at the least."""
    users, items = problem.train.shape
    doubles = {
        "slopeone": 2 * items * items,
        "npca": 4 * items * items,
        "sgllorma": users * items,
        "userbased": users * int(problem.test.user_counts.max()),
        "rank": (problem.high - problem.low + 1) * (len(problem.train) + 10 * (users + items)),
    }
    return 8 * doubles.get(algorithm.name, 0)
