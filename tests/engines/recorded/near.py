"""The other similarities, default voting and rank."""

import numpy as np

from preabridge.data.synthetic import synthetic
from preabridge.engines.interface import Problem
from tests.engines.prea.support import problem_of


def _ninths():
    """Half stars as they are mapped onto 1 to 5, so that sums round. Every item is rated, as invuserfreq needs."""
    problem = problem_of(synthetic(users=30, items=45, ratings=640, seed=4).split(0.7, seed=4))
    lowered = problem.train.values - np.random.default_rng(4).integers(0, 2, len(problem.train)) / 2
    return Problem(problem.train.with_values(1 + (lowered - 0.5) * 8 / 9), problem.held_out, 1, 5)


def _many_users():
    """More than rank has neighbours, and many who share no item, so that rounding picks the last of them."""
    problem = problem_of(synthetic(users=560, items=60, ratings=2400, seed=4).split(0.8, seed=4))
    return Problem(problem.train, problem.held_out.where(problem.held_out.users % 10 == 0), 1, 5)


PROBLEMS = {"ninths": _ninths(), "many users": _many_users()}
DISTANCES = ["similarity=msd", "similarity=mad"]
VOTING = ["default_vote=3", "similarity=cosine,default_vote=2.5", "similarity=msd,default_vote=-1", "default_vote=0"]
RARITY = ["similarity=invuserfreq", "similarity=invuserfreq,default_vote=3"]
CASES = [
    *(
        (problem, f"{name}:k=3,{choice}", 1)
        for problem in ("ninths", "sparse")
        for name in ("userbased", "itembased")
        for choice in DISTANCES + VOTING + (RARITY if (problem, name) != ("sparse", "itembased") else [])
    ),
    *(("forged", f"userbased:{choice}", 1) for choice in ("similarity=msd", "default_vote=3", RARITY[0])),
    ("empty", "userbased:default_vote=3", 1),
    *(
        (problem, text, 1)
        for problem in ("plain", "sparse", "forged", "empty", "one to ten", "many users")
        for text in ("rank", "rank:loss=asymmetric")
    ),
    ("plain", "rank:width=50", 1),
    ("plain", "rank:width=1e-20", 1),
]
