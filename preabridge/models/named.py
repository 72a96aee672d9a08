"""A recommender that goes by name: an algorithm of the table, on the engine that the user chose."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from preabridge.data.biases import Biases, fit_biases
from preabridge.data.dataset import Split
from preabridge.data.scale import Scale
from preabridge.engines.algorithms.base import Algorithm, PreaAlgorithm, Rating
from preabridge.engines.choice import BuiltinEngine, Engine
from preabridge.engines.interface import Model, Stop
from preabridge.engines.learnt import restored
from preabridge.errors import InputError
from preabridge.models.mended import MendedModel
from preabridge.models.scaled import ScaledModel, Scaling, on_engines_scale
from preabridge.support.arrays import Floats


@dataclass(frozen=True)
class NamedRecommender:
    algorithm: Algorithm
    label: str
    may_give_scores: ClassVar[bool] = False
    ranks_for_cold_users: ClassVar[bool] = False

    @property
    def identity(self) -> str:
        return self.algorithm.label

    @property
    def predicts_ratings(self) -> bool:
        return self.algorithm.predicts_ratings

    @property
    def mended(self) -> bool | None:
        return self.algorithm.mended

    def unmended(self) -> "NamedRecommender":
        """As PREA computes it, under the same label."""
        return replace(self, algorithm=self.algorithm.unmended())

    def engine_name(self, engine: Engine) -> str:
        return self._engine(engine).name

    def engine_details(self, engine: Engine) -> dict[str, str]:
        return self._engine(engine).identity()

    def check(self, engine: Engine) -> list[str]:
        return self._engine(engine).check(self.algorithm)

    def recipe(self) -> dict[str, Any]:
        if isinstance(self.algorithm, PreaAlgorithm) and self.algorithm.reads_test_values and not self.mended:
            raise InputError(
                f"{self.label} cannot be saved: as PREA computes it, it needs the test ratings, "
                "and a saved model holds none. Mended, it can be."
            )
        given = {name: value for name, value in self.algorithm.values.items() if value is not None}
        return {"algorithm": self.algorithm.name, "parameters": given}

    def turn(self) -> AbstractContextManager[object]:
        return nullcontext()

    def fit(self, split: Split, engine: Engine, seed: int, stop: Stop = None) -> Model:
        scaling, engine = Scaling(split, self.algorithm), self._engine(engine)
        problem, algorithm = scaling.problem(), _with_ratings_mapped(self.algorithm, scaling.scale)
        if isinstance(engine, BuiltinEngine):
            fitted = algorithm.fit(problem, seed, stop)
        else:
            fitted = engine.fit(problem, algorithm, seed, stop)
        model = ScaledModel(fitted, scaling, algorithm.remarks(problem))
        if not self.algorithm.mends_predictions:
            return model
        return MendedModel(model, fit_biases(split.train_matrix, split.data.scale))

    def restore(self, split: Split, learnt: Mapping[str, Floats], biases: Biases | None) -> Model:
        """The model that was fitted on this split, from what it had learnt."""
        scaling = Scaling(split, self.algorithm)
        model = ScaledModel(restored(scaling.problem().train, learnt), scaling)
        return MendedModel(model, biases) if biases and self.algorithm.mends_predictions else model

    def _engine(self, chosen: Engine) -> Engine:
        """The choice of engine is about PREA's algorithms. The others have only ours, and are named so."""
        return chosen if isinstance(self.algorithm, PreaAlgorithm) else BuiltinEngine()


def _with_ratings_mapped(algorithm: Algorithm, scale: Scale) -> Algorithm:
    """A parameter that is a rating, as const's value is, goes onto the engines' scale with the others."""
    names = algorithm.given.keys() & {one.name for one in algorithm.parameters if isinstance(one, Rating)}
    mapped = {name: float(on_engines_scale(np.array(algorithm.given[name]), scale)) for name in names}
    return replace(algorithm, given={**algorithm.given, **mapped})
