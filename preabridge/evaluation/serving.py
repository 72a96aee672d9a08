"""Who makes a user's list: the server, from what the user published, or the user's device, from the real ratings."""

import numpy as np

from preabridge.data.dataset import Split
from preabridge.data.published import PublishedSplit, never_offered
from preabridge.engines.interface import Model, Stop
from preabridge.models.ranking import ListMaker
from preabridge.support.arrays import Indices

SERVER, LOCAL = "server", "local"
USERS_AT_ONCE = 10_000


def on_server(model: Model, maker: ListMaker, split: Split, length: int, stop: Stop) -> Indices | None:
    """Users x places. Neither published items nor real training items are offered."""
    everybody = np.arange(split.train_matrix.shape[0], dtype=np.int32)
    return maker.for_known(model, everybody, never_offered(split), length, stop).items


def on_devices(model: Model, maker: ListMaker, split: Split, length: int, stop: Stop) -> Indices | None:
    """What `recommend_for` gives each user for their real training ratings. None if the model cannot do that."""
    while isinstance(split, PublishedSplit):
        split = split.real
    real = split.train_matrix
    lists = np.tile(maker.for_stranger(length).items, (real.shape[0], 1))
    raters = np.flatnonzero(real.user_counts).astype(np.int32)
    for first in range(0, len(raters), USERS_AT_ONCE):
        users = raters[first : first + USERS_AT_ONCE]
        rated = real.rows(users)
        if (applied := model.for_users(rated)) is None:
            return None
        lists[users] = maker.for_newcomers(applied, rated, length, stop).items
    return lists


SERVING = {SERVER: on_server, LOCAL: on_devices}
