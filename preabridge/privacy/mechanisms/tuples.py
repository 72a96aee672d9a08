"""The thesis's mechanisms: how much of each category to forge and to suppress, for all users at once."""

from dataclasses import dataclass

import numpy as np

from preabridge.privacy.profiles import UNRATED_SHARE, Profiles, risk
from preabridge.support.arrays import Floats
from preabridge.support.cache import kept_with_first_argument


@dataclass(frozen=True, eq=False)
class Tuples:
    forgery: Floats  # r, users x categories, as shares of the user's n
    suppression: Floats  # s
    promised_risk: Floats  # that of q + r - s


def random_tuples(profiles: Profiles, rho: float, sigma: float) -> Tuples:
    """r = rho / categories, and s = sigma q."""
    shares = profiles.shares
    forgery = np.where(profiles.totals > 0, np.full(shares.shape, rho / shares.shape[1]), 0)
    # Suppression alone only scales the profile, so its risk stays, also in the limit of sigma = 1.
    promised = risk((1 - sigma) * shares + forgery, profiles.target) if rho else profiles.risk
    return Tuples(forgery, sigma * shares, promised)


def optimal_tuples(profiles: Profiles, rho: float, sigma: float) -> Tuples:
    """r = max(a p - q, 0) and s = max(q - b p, 0): the ratios q/p are raised to a and lowered to b."""
    sums = _sorted_ratios(profiles)
    lowest, highest = sums.ratios.min(axis=1), sums.ratios.max(axis=1)
    ceiling, floor = highest, lowest
    if sigma == 1:
        ceiling = lowest
    elif sigma:
        ceiling = np.clip(((sums.q_above - sigma) / sums.p_above).max(axis=1), lowest, highest)
    if rho:
        # Once the two levels meet the risk is 0, and the rest of the budget is not spent.
        floor = np.minimum(((sums.q_below + rho) / sums.p_below).min(axis=1), ceiling)

    levelled = np.clip(sums.ratios, floor[:, None], ceiling[:, None])
    change = np.zeros_like(profiles.shares)
    change[:, sums.categories] = (levelled - sums.ratios) * sums.target

    # Where nothing is left, the promise is the limit from below: the target itself if there is forgery to
    # fill the gaps, and otherwise the target over the user's own categories.
    emptied = (ceiling == 0) & (highest > 0)
    levelled[emptied] = 1 if rho else sums.ratios[emptied] > 0
    promised = risk(levelled * sums.target, sums.target)
    return Tuples(np.maximum(change, 0), np.maximum(-change, 0), promised)


class _SortedRatios:
    """Each user's ratios q/p, and the sums of q and p over the k lowest and the k highest of them."""

    def __init__(self, profiles: Profiles) -> None:
        self.categories = np.flatnonzero(profiles.target > UNRATED_SHARE)
        if not len(self.categories):  # nobody has a profile
            self.categories = np.arange(len(profiles.target))
        self.target = profiles.target[self.categories]
        shares = profiles.shares[:, self.categories]
        self.ratios = shares / self.target
        order = np.argsort(self.ratios, axis=1, kind="stable")
        q, p = np.take_along_axis(shares, order, axis=1), self.target[order]
        self.q_below, self.p_below = q.cumsum(axis=1), p.cumsum(axis=1)
        self.q_above, self.p_above = q[:, ::-1].cumsum(axis=1), p[:, ::-1].cumsum(axis=1)


_sorted_ratios = kept_with_first_argument(_SortedRatios)
