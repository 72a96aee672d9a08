"""An algorithm of the table as a recommender. This is the one place that maps a scale that PREA cannot take."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

import numpy as np

from preabridge.arrays import Floats
from preabridge.cache import kept_with_first_argument
from preabridge.data.dataset import Split
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.engines.algorithms import Algorithm
from preabridge.engines.algorithms.entry import Rating
from preabridge.engines.choice import Engine
from preabridge.engines.interface import Model, Predictions, Problem, Stop

MAPPED_SCALE = Scale(1.0, 5.0)
NOTE = "Ratings were mapped from {0} onto {1}; predictions were mapped back and scored on {0}."


@dataclass(frozen=True)
class OnEngine:
    algorithm: Algorithm
    label: str

    @property
    def identity(self) -> str:
        return self.algorithm.label

    def engine_name(self, engine: Engine) -> str:
        return engine.name

    def check(self, engine: Engine) -> list[str]:
        return engine.check(self.algorithm)

    def turn(self) -> AbstractContextManager[object]:
        return nullcontext()

    def fit(self, split: Split, engine: Engine, seed: int, stop: Stop = None) -> Model:
        scale, problem, values = split.data.scale, problem_of(split), dict(self.algorithm.parameters)
        if scale.is_positive_whole:
            return engine.fit(problem, self.algorithm, seed, stop)
        for parameter in self.algorithm.entry.parameters:
            if isinstance(parameter, Rating) and values[parameter.name] is not None:
                values[parameter.name] = float(_rescale(np.array(values[parameter.name]), scale, MAPPED_SCALE))
        model = engine.fit(problem, replace(self.algorithm, parameters=values), seed, stop)
        return _MappedModel(model, split, model.rounds, model.fit_seconds)


@dataclass(frozen=True)
class _MappedModel(Model):
    model: Model
    split: Split
    rounds: int | None
    fit_seconds: float

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        scale = self.split.data.scale
        found = self.model.predict(problem_of(self.split).held_out if pairs is self.split.test_matrix else pairs, stop)
        note = NOTE.format(scale, MAPPED_SCALE)
        return Predictions(_rescale(found.values, MAPPED_SCALE, scale), found.fallbacks, (*found.notes, note))


@kept_with_first_argument
def problem_of(split: Split) -> Problem:
    """Kept while the split lives, so that an engine can reuse what it prepared for it."""
    scale, train, test = split.data.scale, split.train_matrix, split.test_matrix
    if not scale.is_positive_whole:
        train, test = (part.with_values(_rescale(part.values, scale, MAPPED_SCALE)) for part in (train, test))
        scale = MAPPED_SCALE
    return Problem(train, test, int(scale.minimum), int(scale.maximum))


def _rescale(values: Floats, source: Scale, target: Scale) -> Floats:
    share = (values - source.minimum) / (source.maximum - source.minimum)
    return target.minimum + share * (target.maximum - target.minimum)
