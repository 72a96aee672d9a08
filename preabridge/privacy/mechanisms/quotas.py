"""The thesis's method: tuples are rounded to a quota for each category, which a selector fills with items."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from preabridge.arrays import Counts, Floats, round_half_away
from preabridge.data.dataset import Split
from preabridge.privacy.layout import layout_of
from preabridge.privacy.mechanisms.interface import Changes, unvalued
from preabridge.privacy.mechanisms.tuples import Tuples
from preabridge.privacy.profiles import Profiles, profiles_of
from preabridge.privacy.selectors import SELECTORS
from preabridge.seeds import stream

if TYPE_CHECKING:
    from preabridge.privacy.setting import Setting


@dataclass(frozen=True)
class ByQuotas:
    tuples: Callable[[Profiles, float, float], Tuples]
    forges: bool = False
    suppresses: bool = False

    def changes(self, split: Split, setting: Setting, users: int, seed: int) -> Changes:
        profiles, train = profiles_of(split, setting.target), split.train_matrix
        tuples = self.tuples(profiles, setting.rho, setting.sigma)
        to_suppress, suppression_rounding = rounded_quotas(tuples.suppression * profiles.totals)
        to_forge, forgery_rounding = rounded_quotas(tuples.forgery * profiles.totals)

        suppressed, forged = np.zeros(len(train), np.bool_), [np.empty(0, np.int64)]
        if setting.sigma:
            from preabridge.privacy.kernels import suppress_within_quotas

            selector, random = SELECTORS[setting.suppress_by], stream(seed, "suppression")
            order = selector.suppression_order(split, setting.rank_on, random)
            suppressed = suppress_within_quotas(layout_of(split), order, to_suppress[:users])
        if setting.rho:
            from preabridge.privacy.kernels import forge_within_quotas

            selector, random = SELECTORS[setting.forge_by], stream(seed, "forgery")
            forged += [
                forge_within_quotas(layout_of(split), block.first, block.last, block.orders, to_forge)
                for block in selector.forgery_orders(split, setting.rank_on, random, users)
            ]
        errors = {
            "rounding_error_suppression": suppression_rounding,
            "rounding_error_forgery": forgery_rounding,
            # By now the quotas hold what could not be filled.
            "shortfall_error_suppression": np.square(to_suppress).mean(axis=1),
            "shortfall_error_forgery": np.square(to_forge).mean(axis=1),
        }
        return Changes(suppressed, unvalued(np.concatenate(forged), train.shape), tuples.promised_risk, errors)


def rounded_quotas(wanted: Floats) -> tuple[Counts, Floats]:
    """Whole quotas, and each user's rounding error."""
    quotas = round_half_away(wanted)
    return quotas, np.square(quotas - wanted).mean(axis=1)
