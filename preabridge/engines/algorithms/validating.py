"""What nmf, npca and sgllorma share: they stop by their error on some training ratings that they hold out."""

import numpy as np

from preabridge.engines.algorithms.base import PreaAlgorithm
from preabridge.engines.interface import Problem, Undefined

KEPT_BY_EACH_USER = 5  # PREA only draws validation ratings from users who have more than this
ONE_ROUND = (
    "With no validation ratings, PREA stops training after one round, however many are asked for. "
    "The built-in engine runs them all with mended=true."
)


class Validating(PreaAlgorithm):
    wants_small_ratings = True

    def caution(self) -> str | None:
        return ONE_ROUND if self.values["validation"] == 0 and self._would_stop_early() else None

    def remarks(self, problem: Problem) -> tuple[str, ...]:
        if 0 < len(problem.train) * self.values["validation"] < 1 and self._would_stop_early():
            return (f"The share for validation comes to less than one rating. {ONE_ROUND}",)
        return ()

    def validation_size(self, problem: Problem) -> int:
        """Raises Undefined where so many cannot be drawn, as PREA would look for them for ever."""
        wanted = int(len(problem.train) * self.values["validation"])
        spare = int(np.maximum(problem.train.user_counts - KEPT_BY_EACH_USER, 0).sum())
        if wanted > spare:
            raise Undefined(
                f"{self.name} holds out {wanted:,} training ratings for validation, but only {spare:,} can be drawn, "
                f"as each user keeps {KEPT_BY_EACH_USER}. Lower its share, or use {self.name}:validation=0,mended=true."
            )
        return wanted

    def _would_stop_early(self) -> bool:
        return self.values["rounds"] > 1 and not self.mended
