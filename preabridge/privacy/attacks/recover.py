"""Getting users' real profiles back from what they published."""

import math

import numpy as np

from preabridge.data.dataset import Dataset
from preabridge.errors import InputError
from preabridge.privacy.attacks.interface import Attack
from preabridge.privacy.identical import guaranteed_hidden
from preabridge.privacy.perturb import Perturbation
from preabridge.privacy.profiles import NO_RISK
from preabridge.support.columns import SHARE, Column
from preabridge.support.threads import one_openmp_thread

HIDDEN = Column(
    "recover_hidden",
    "Hidden under attack",
    "the share of what profiles tell that the attack recover fails to get back",
    SHARE,
    higher_is_better=True,
    title="Attacker recovering profiles",
    phrase="{value} of the profile hidden under attack",
)


class Recover(Attack):
    """The attacker learns from other users' published and real ratings, and so adapts to any mechanism."""

    usage = "recover"
    columns = (HIDDEN,)

    def check(self, data: Dataset) -> None:
        if data.categories is None:
            raise InputError(f"recover needs item categories, and {data.name} has none. Add --categories FILE.")

    def run(self, perturbation: Perturbation, random: np.random.Generator) -> dict[str, float]:
        """With m the mean q of those who publish one row, their sum of KL(q || guess) is that of KL(q || m), which
        is guaranteed, plus that of KL(m || guess). So the attacker works on distinct rows, and aims at m.
        """
        from preabridge.privacy.attacks.guessing import guessed_profiles
        from preabridge.privacy.attacks.rows import Rows

        real, published = perturbation.original, perturbation.split.train_matrix
        floor = guaranteed_hidden(real, published, perturbation.by_user["perturbed"])
        if math.isnan(floor):
            return {HIDDEN.name: math.nan}
        rows = Rows.of(real, published, perturbation.by_user["perturbed"], random)
        with one_openmp_thread():
            missed = rows.divergence_from(guessed_profiles(rows, random))
        told = rows.divergence_from(rows.population)
        return {HIDDEN.name: 1.0 if missed >= told or told < NO_RISK else floor + (1 - floor) * missed / told}
