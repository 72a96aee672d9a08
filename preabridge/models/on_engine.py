"""An algorithm of the table as a recommender."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from preabridge.arrays import Floats
from preabridge.data.dataset import Split
from preabridge.engines.algorithms import Algorithm
from preabridge.engines.algorithms.entry import Rating
from preabridge.engines.builtin.engine import BuiltinEngine
from preabridge.engines.choice import Engine
from preabridge.engines.interface import Model, Problem, Stop
from preabridge.engines.learnt import restored
from preabridge.models.scaled import FoldIn, fitted_on_scale, on_engines_scale, problem_of


@dataclass(frozen=True)
class OnEngine:
    algorithm: Algorithm
    label: str
    may_give_scores: ClassVar[bool] = False

    @property
    def identity(self) -> str:
        return self.algorithm.label

    @property
    def predicts_ratings(self) -> bool:
        return self.algorithm.entry.predicts_ratings

    @property
    def mended(self) -> bool | None:
        return self.algorithm.mended

    def unmended(self) -> "OnEngine":
        """As PREA computes it, under the same label."""
        return replace(self, algorithm=self.algorithm.unmended())

    def engine_name(self, engine: Engine) -> str:
        return self._engine(engine).name

    def engine_details(self, engine: Engine) -> dict[str, str]:
        return self._engine(engine).identity()

    def check(self, engine: Engine) -> list[str]:
        return self._engine(engine).check(self.algorithm)

    def recipe(self) -> dict[str, Any]:
        given = {name: value for name, value in self.algorithm.parameters.items() if value is not None}
        return {"algorithm": self.algorithm.name, "parameters": given}

    def turn(self) -> AbstractContextManager[object]:
        return nullcontext()

    def fit(self, split: Split, engine: Engine, seed: int, stop: Stop = None) -> Model:
        values = dict(self.algorithm.parameters)
        for parameter in self.algorithm.entry.parameters:
            if isinstance(parameter, Rating) and values[parameter.name] is not None:
                values[parameter.name] = float(on_engines_scale(np.array(values[parameter.name]), split.data.scale))
        algorithm = replace(self.algorithm, given=values)
        return self._model(split, lambda problem: self._engine(engine).fit(problem, algorithm, seed, stop))

    def restore(self, split: Split, learnt: Mapping[str, Floats]) -> Model:
        """The model that was fitted on this split, from what it had learnt."""
        return self._model(split, lambda problem: restored(problem.train, learnt))

    def _model(self, split: Split, fit: Callable[[Problem], Model]) -> Model:
        notes = self.algorithm.entry.remarks(self.algorithm.parameters, problem_of(split))
        return fitted_on_scale(split, fit, self._fold_in(), self.predicts_ratings, notes)

    def _fold_in(self) -> FoldIn | None:
        if (fold_in := self.algorithm.entry.fold_in) is None:
            return None
        return lambda factors, ratings: fold_in(factors, ratings, self.algorithm.parameters)

    def _engine(self, chosen: Engine) -> Engine:
        """The choice of engine is about PREA's algorithms. The others have only ours, and are named so."""
        return chosen if self.algorithm.entry.original else BuiltinEngine()
