"""The training ratings that npca uses in each round, drawn in Java as PREA draws them."""

from typing import Any

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.builtin.arrays import engine_class, java_rows
from preabridge.engines.interface import Problem, Stop


class Draws:
    def __init__(self, problem: Problem, seed: int, validation_size: int, stop: Stop) -> None:
        def begin(flag: Any) -> Any:
            make = engine_class("NpcaDraws")
            return make(_numbered(problem.train), _numbered(problem.held_out), flag, seed, validation_size)

        self._train, self._stop, self._draws = problem.train, stop, jvm.call(begin, stop)

    def left(self) -> Matrix:
        """Those that are not held out for validation."""
        return self._chosen_by(self._draws.left)

    def next_round(self) -> Matrix:
        return self._chosen_by(self._draws.nextRound)

    def _chosen_by(self, method: Any) -> Matrix:
        positions = jvm.call(lambda _: np.array(method(), np.int64), self._stop)
        return self._train.where(np.bincount(positions, minlength=len(self._train)) > 0)


def _numbered(ratings: Matrix) -> Any:
    return java_rows(ratings.with_values(np.arange(len(ratings), dtype=np.float64)))
