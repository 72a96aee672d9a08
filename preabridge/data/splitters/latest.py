"""Testing each user's latest ratings."""

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.data.splitters.shuffled import past_the_share, shuffled_positions
from preabridge.support.arrays import Floats, Mask
from preabridge.support.parameters import Values


class Latest:
    parameters = ()
    needs_times = True

    def tested(self, ratings: Matrix, times: Floats, train_ratio: float, values: Values, seed: int) -> Mask:
        # Equal times fall by the seed. Left in the matrix's order, the items with the greatest ids would be tested.
        order = np.lexsort((shuffled_positions(ratings, seed), times, ratings.users))
        return past_the_share(ratings, np.argsort(order), train_ratio)

    def describe(self, train_ratio: float, values: Values) -> str:
        return f"the earliest {train_ratio * 100:g}% of each user's ratings for training"
