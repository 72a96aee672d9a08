"""The thesis's method: tuples are rounded to a quota for each category, which a selector fills with items."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from preabridge.arrays import Counts, Floats, round_half_away
from preabridge.data.dataset import Split
from preabridge.parameters import Values
from preabridge.privacy.layout import layout_of
from preabridge.privacy.mechanisms.interface import ERRORS, Changes, Mechanism, unvalued
from preabridge.privacy.mechanisms.selecting import FORGERY, SUPPRESSION, Selecting
from preabridge.privacy.mechanisms.tuples import Tuples, optimal_tuples, random_tuples
from preabridge.privacy.options import RANK_ON
from preabridge.privacy.profiles import Profiles, profiles_of
from preabridge.privacy.selectors import SELECTORS
from preabridge.seeds import stream


@dataclass(frozen=True)
class ByQuotas(Selecting):
    tuples: Callable[[Profiles, float, float], Tuples]

    def simplest(self, values: Values) -> tuple[Mechanism, Values]:
        forger, suppressor = SELECTORS[values["forge_by"]], SELECTORS[values["suppress_by"]]
        rank_on = values["rank_on"] if forger.ranks or suppressor.ranks else RANK_ON.default
        return super().simplest({**values, "forge_by": forger.unweighed or values["forge_by"], "rank_on": rank_on})

    def changes(self, split: Split, values: Values, users: int, seed: int) -> Changes:
        profiles, train = profiles_of(split, values["target"]), split.train_matrix
        tuples = self.tuples(profiles, values["rho"], values["sigma"])
        to_suppress, suppression_rounding = rounded_quotas(tuples.suppression * profiles.totals)
        to_forge, forgery_rounding = rounded_quotas(tuples.forgery * profiles.totals)

        suppressed, forged = np.zeros(len(train), np.bool_), [np.empty(0, np.int64)]
        if values["sigma"]:
            from preabridge.privacy.kernels import suppress_within_quotas

            selector, random = SELECTORS[values["suppress_by"]], stream(seed, "suppression")
            order = selector.suppression_order(split, values["rank_on"], random)
            suppressed = suppress_within_quotas(layout_of(split), order, to_suppress[:users])
        if values["rho"]:
            from preabridge.privacy.kernels import forge_within_quotas

            selector, random = SELECTORS[values["forge_by"]], stream(seed, "forgery")
            forged += [
                forge_within_quotas(layout_of(split), block.first, block.last, block.orders, to_forge)
                for block in selector.forgery_orders(split, values["rank_on"], random, users)
            ]
        # By now the quotas hold what could not be filled.
        shortfalls = (np.square(left).mean(axis=1) for left in (to_suppress, to_forge))
        errors = dict(zip(ERRORS, (suppression_rounding, forgery_rounding, *shortfalls), strict=True))
        return Changes(suppressed, unvalued(np.concatenate(forged), train.shape), None, tuples.promised_risk, errors)


class Unperturbed(ByQuotas):
    """Where there are categories, its quotas are all 0, and so are its errors."""

    needs_categories = False

    def changes(self, split: Split, values: Values, users: int, seed: int) -> Changes:
        if split.data.categories is None:
            return Changes.none(split.train_matrix)
        return super().changes(split, values, users, seed)


def rounded_quotas(wanted: Floats) -> tuple[Counts, Floats]:
    """Whole quotas, and each user's rounding error."""
    quotas = round_half_away(wanted)
    return quotas, np.square(quotas - wanted).mean(axis=1)


NONE = Unperturbed("none", (), random_tuples)
RANDOM_SUPPRESSION = ByQuotas("random-suppression", (*SUPPRESSION, RANK_ON), random_tuples)
RANDOM_FORGERY = ByQuotas("random-forgery", (*FORGERY, RANK_ON), random_tuples)
OPTIMAL_SUPPRESSION = ByQuotas("optimal-suppression", (*SUPPRESSION, RANK_ON), optimal_tuples)
OPTIMAL_FORGERY = ByQuotas("optimal-forgery", (*FORGERY, RANK_ON), optimal_tuples)
OPTIMAL_BOTH = ByQuotas(
    "optimal-both",
    (*FORGERY, *SUPPRESSION, RANK_ON),
    optimal_tuples,
    without={"rho": OPTIMAL_SUPPRESSION, "sigma": OPTIMAL_FORGERY},
)
# What the thesis calls them.
ABBREVIATIONS = {
    "RSTA": RANDOM_SUPPRESSION,
    "RFTA": RANDOM_FORGERY,
    "OSTA": OPTIMAL_SUPPRESSION,
    "OFTA": OPTIMAL_FORGERY,
    "OFSTA": OPTIMAL_BOTH,
}
THESIS_MECHANISMS = [mechanism.name for mechanism in ABBREVIATIONS.values()]
