"""The thesis's method: tuples are rounded to a quota for each category, which a selector fills with items."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from preabridge.data.dataset import Split
from preabridge.privacy.layout import Tags, layout_of
from preabridge.privacy.mechanisms.interface import ERRORS, Changes, Mechanism, unvalued
from preabridge.privacy.mechanisms.selecting import FORGERY, SUPPRESSION, Selecting
from preabridge.privacy.mechanisms.tuples import Tuples, optimal_tuples, random_tuples
from preabridge.privacy.options import RANK_ON
from preabridge.privacy.profiles import Profiles, profiles_of
from preabridge.privacy.selectors import SELECTORS
from preabridge.support.arrays import round_half_away
from preabridge.support.parameters import Values
from preabridge.support.seeds import stream


@dataclass(frozen=True)
class ByQuotas(Selecting):
    tuples: Callable[[Profiles, float, float], Tuples]

    def simplest(self, values: Values) -> tuple[Mechanism, Values]:
        forger, suppressor = SELECTORS[values["forge_by"]], SELECTORS[values["suppress_by"]]
        rank_on = values["rank_on"] if forger.ranks or suppressor.ranks else RANK_ON.default
        return super().simplest({**values, "forge_by": forger.unweighed or values["forge_by"], "rank_on": rank_on})

    def changes(self, split: Split, values: Values, users: int, seed: int) -> Changes:
        from scipy.sparse import vstack

        train, profiles = split.train_matrix, profiles_of(split, values["target"])
        planned = [_planned(block, self.tuples(block, values["rho"], values["sigma"])) for block in profiles.blocks()]
        *quotas, suppression_rounding, forgery_rounding, promised = zip(*planned, strict=True)
        to_suppress, to_forge = (vstack(blocks, format="csr") for blocks in quotas)

        suppressed, forged = np.zeros(len(train), np.bool_), [np.empty(0, np.int64)]
        if values["sigma"]:
            from preabridge.privacy.kernels import suppress_within_quotas

            selector, random = SELECTORS[values["suppress_by"]], stream(seed, "suppression")
            order = selector.suppression_order(split, values["rank_on"], random)
            suppressed = suppress_within_quotas(layout_of(split), order, Tags.of(to_suppress), users)
        if (forging := np.diff(to_forge.indptr)[:users] > 0).any():
            from preabridge.privacy.kernels import forge_within_quotas

            selector, random = SELECTORS[values["forge_by"]], stream(seed, "forgery")
            left = Tags.of(to_forge)
            forged += [
                forge_within_quotas(layout_of(split), *block, left)
                for block in selector.forgery_orders(split, values["rank_on"], random, forging)
            ]
        # By now the quotas hold what could not be filled.
        shortfalls = ((quota * quota).sum(axis=1) / quota.shape[1] for quota in (to_suppress, to_forge))
        roundings = map(np.concatenate, (suppression_rounding, forgery_rounding))
        errors = dict(zip(ERRORS, (*roundings, *shortfalls), strict=True))
        changes = suppressed, unvalued(np.concatenate(forged), train.shape)
        return Changes(*changes, promised_risk=np.concatenate(promised), errors=errors)


class Unperturbed(ByQuotas):
    """Where there are categories, its quotas are all 0, and so are its errors."""

    needs_categories = False

    def changes(self, split: Split, values: Values, users: int, seed: int) -> Changes:
        if split.data.categories is None:
            return Changes.none(split.train_matrix)
        return super().changes(split, values, users, seed)


def _planned(profiles: Profiles, tuples: Tuples) -> tuple[Any, ...]:
    """For suppression and forgery, sparse whole quotas and then each user's rounding errors; and the promised risk."""
    from scipy.sparse import csr_array

    wanted = [shares * profiles.totals for shares in (tuples.suppression, tuples.forgery)]
    quotas = [round_half_away(amounts) for amounts in wanted]
    errors = (np.square(whole - amounts).mean(axis=1) for whole, amounts in zip(quotas, wanted, strict=True))
    return *(csr_array(whole, dtype=np.float64) for whole in quotas), *errors, tuples.promised_risk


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
