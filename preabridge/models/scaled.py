"""Fitting on the user's scale. This is the one place that maps a scale that PREA cannot take."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from preabridge.data.dataset import Split
from preabridge.data.matrix import Matrix
from preabridge.data.published import held_out
from preabridge.data.scale import Scale
from preabridge.engines.algorithms.base import Algorithm, Factorising
from preabridge.engines.interface import NO_EVIDENCE, Block, Factors, Model, Predictions, Problem, Request, Stop
from preabridge.engines.learnt import FactorModel
from preabridge.support.arrays import Floats
from preabridge.support.cache import kept_with_first_argument
from preabridge.support.threads import one_blas_thread

MAPPED_SCALE = Scale(1.0, 5.0)
NOTE = "Ratings were mapped from {0} onto {1}; predictions were mapped back and scored on {0}."
TOO_LARGE = (
    "Ratings of {0} went to the algorithms as they are, as in PREA, but the defaults were chosen for {1} and may do "
    "badly. Add --rescale (rescale=True) to fit on {1} and score on your scale."
)


@dataclass(frozen=True)
class Scaling:
    """Between a split on the user's scale and the problem that an engine is given."""

    split: Split
    algorithm: Algorithm | None = None  # None for a user's own Java class

    @property
    def scale(self) -> Scale:
        scale = self.split.data.scale
        wanted = self.is_bare and self.algorithm is not None and self.algorithm.wants_small_ratings
        return scale.to_be_mapped() if wanted else scale

    @property
    def is_bare(self) -> bool:
        return self.algorithm is not None and self.algorithm.mends_predictions

    @property
    def predicts_ratings(self) -> bool:
        return self.algorithm is None or self.algorithm.predicts_ratings

    @property
    def maps_back(self) -> bool:
        return self.predicts_ratings and self.scale.is_mapped

    def problem(self) -> Problem:
        problem = _problem(self.split, self.scale, self.is_bare)
        return problem if self.predicts_ratings else replace(problem, train=self.for_engine(self.split.train_matrix))

    def for_engine(self, ratings: Matrix) -> Matrix:
        if self.algorithm is None or self.algorithm.predicts_ratings:
            return _mapped(ratings, self.scale)
        return self.algorithm.weighed(ratings, self.scale)

    def for_user(self, values: Floats) -> Floats:
        if not self.maps_back:
            return values
        with np.errstate(over="ignore"):
            return np.where(values == NO_EVIDENCE, NO_EVIDENCE, _rescale(values, MAPPED_SCALE, self.scale))

    def notes(self) -> tuple[str, ...]:
        scale = self.scale
        if scale.wants_rescaling and self.predicts_ratings and not self.is_bare:
            return (TOO_LARGE.format(scale, MAPPED_SCALE),)
        is_moved = self.maps_back and (scale.minimum, scale.maximum) != (MAPPED_SCALE.minimum, MAPPED_SCALE.maximum)
        return (NOTE.format(scale, MAPPED_SCALE),) if is_moved else ()


@kept_with_first_argument
def _problem(split: Split, scale: Scale, bare: bool) -> Problem:
    """Kept while the split lives, so that an engine can reuse what it prepared for it."""
    used, train = MAPPED_SCALE if scale.is_mapped else scale, split.train_matrix
    # A mended fit owes nothing to the test set, not even the order of its steps.
    removed = Matrix.empty(train.shape) if bare else held_out(split)
    return Problem(_mapped(train, scale), _mapped(removed, scale), int(used.minimum), int(used.maximum), bare)


def on_engines_scale(values: Floats, scale: Scale) -> Floats:
    return _rescale(values, scale, MAPPED_SCALE) if scale.is_mapped else values


def _mapped(ratings: Matrix, scale: Scale) -> Matrix:
    return ratings.with_values(on_engines_scale(ratings.values, scale)) if scale.is_mapped else ratings


def _rescale(values: Floats, source: Scale, target: Scale) -> Floats:
    share = (values - source.minimum) / (source.maximum - source.minimum)
    return target.minimum + share * (target.maximum - target.minimum)


class ScaledModel(Model):
    """A model of `scaling.problem()` that takes and gives ratings on the user's scale."""

    def __init__(self, model: Model, scaling: Scaling, notes: tuple[str, ...] = ()) -> None:
        self._model, self._scaling, self._notes = model, scaling, notes
        self.rounds, self.fit_seconds = model.rounds, model.fit_seconds

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        scaling = self._scaling
        if pairs is held_out(scaling.split) and not scaling.is_bare:
            pairs = _problem(scaling.split, scaling.scale, False).held_out  # which the original scores itself
        found = self._model.predict(pairs, stop)
        if scaling.maps_back:  # the original's own metrics are on the other scale
            found = Predictions(scaling.for_user(found.values), found.fallbacks, found.notes)
        return replace(found, notes=(*found.notes, *self._notes, *scaling.notes()))

    def blocks(self, request: Request, stop: Stop = None) -> Iterator[Block]:
        for block in self._model.blocks(request, stop):
            yield replace(block, scores=self._scaling.for_user(block.scores))

    def factors(self) -> Factors | None:
        if (factors := self._model.factors()) is None or not self._scaling.maps_back:
            return factors
        zero, one, offset = self._scaling.for_user(np.array([0, 1, factors.offset]))
        return Factors(factors.users * (one - zero), factors.items, offset)

    def for_users(self, ratings: Matrix) -> Model | None:
        ratings, algorithm = self._scaling.for_engine(ratings), self._scaling.algorithm
        if isinstance(algorithm, Factorising) and (factors := self._model.factors()):
            with one_blas_thread():
                users = algorithm.fold_in(factors, ratings)
            users[ratings.user_counts == 0] = 0
            return ScaledModel(FactorModel(replace(factors, users=users)), self._scaling)
        model = self._model.for_users(ratings)
        return model and ScaledModel(model, self._scaling)

    def learnt(self) -> dict[str, Floats]:
        return self._model.learnt()
