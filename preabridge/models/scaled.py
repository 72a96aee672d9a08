"""Fitting on the user's scale. This is the one place that maps a scale that PREA cannot take."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from preabridge.arrays import Floats, Indices
from preabridge.cache import kept_with_first_argument
from preabridge.data.dataset import Split
from preabridge.data.matrix import Matrix
from preabridge.data.published import held_out
from preabridge.data.scale import Scale
from preabridge.engines.interface import Block, Factors, Model, Predictions, Problem, Stop
from preabridge.engines.learnt import FactorModel

MAPPED_SCALE = Scale(1.0, 5.0)
NOTE = "Ratings were mapped from {0} onto {1}; predictions were mapped back and scored on {0}."
TOO_LARGE = (
    "Ratings of {0} went to the algorithms as they are, as in PREA, but the defaults were chosen for {1} and may do "
    "badly. Add --rescale (rescale=True) to fit on {1} and score on your scale."
)

FoldIn = Callable[[Factors, Matrix], Floats]


def fitted_on_scale(
    split: Split,
    fit: Callable[[Problem], Model],
    fold_in: FoldIn | None = None,
    predicts_ratings: bool = True,
    notes: tuple[str, ...] = (),
) -> Model:
    """`fit` and `fold_in` are given ratings on the engines' scale. The model takes and gives the user's."""
    model, mapped_back = fit(problem_of(split)), predicts_ratings and split.data.scale.is_mapped
    if predicts_ratings:
        notes = (*notes, *_notes_on(split.data.scale))
    return _ScaledModel(model, split, fold_in, mapped_back, notes, model.rounds, model.fit_seconds)


def _notes_on(scale: Scale) -> list[str]:
    if scale.wants_rescaling:
        return [TOO_LARGE.format(scale, MAPPED_SCALE)]
    is_moved = scale.is_mapped and (scale.minimum, scale.maximum) != (MAPPED_SCALE.minimum, MAPPED_SCALE.maximum)
    return [NOTE.format(scale, MAPPED_SCALE)] if is_moved else []


@kept_with_first_argument
def problem_of(split: Split) -> Problem:
    """Kept while the split lives, so that an engine can reuse what it prepared for it."""
    scale = split.data.scale
    used = MAPPED_SCALE if scale.is_mapped else scale
    train, test = (_for_engines(part, scale) for part in (split.train_matrix, held_out(split)))
    return Problem(train, test, int(used.minimum), int(used.maximum))


def on_engines_scale(values: Floats, scale: Scale) -> Floats:
    return _rescale(values, scale, MAPPED_SCALE) if scale.is_mapped else values


def _for_engines(ratings: Matrix, scale: Scale) -> Matrix:
    return ratings.with_values(on_engines_scale(ratings.values, scale)) if scale.is_mapped else ratings


def _rescale(values: Floats, source: Scale, target: Scale) -> Floats:
    share = (values - source.minimum) / (source.maximum - source.minimum)
    return target.minimum + share * (target.maximum - target.minimum)


@dataclass(frozen=True)
class _ScaledModel(Model):
    model: Model
    split: Split
    fold_in: FoldIn | None
    mapped_back: bool
    notes: tuple[str, ...]
    rounds: int | None
    fit_seconds: float

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        found = self.model.predict(problem_of(self.split).held_out if pairs is held_out(self.split) else pairs, stop)
        if self.mapped_back:  # the original's own metrics are on the other scale
            found = Predictions(self._on_users_scale(found.values), found.fallbacks, found.notes)
        return replace(found, notes=(*found.notes, *self.notes))

    def blocks(self, users: Indices, shape: tuple[int, int], stop: Stop = None) -> Iterator[Block]:
        return (replace(one, scores=self._on_users_scale(one.scores)) for one in self.model.blocks(users, shape, stop))

    def factors(self) -> Factors | None:
        if (factors := self.model.factors()) is None or not self.mapped_back:
            return factors
        zero, one, offset = self._on_users_scale(np.array([0, 1, factors.offset]))
        return Factors(factors.users * (one - zero), factors.items, offset)

    def for_users(self, ratings: Matrix) -> Model | None:
        ratings = _for_engines(ratings, self.split.data.scale)
        if self.fold_in and (factors := self.model.factors()):
            return replace(self, model=FactorModel(replace(factors, users=self.fold_in(factors, ratings))))
        model = self.model.for_users(ratings)
        return model and replace(self, model=model)

    def learnt(self) -> dict[str, Floats]:
        return self.model.learnt()

    def _on_users_scale(self, values: Floats) -> Floats:
        return _rescale(values, MAPPED_SCALE, self.split.data.scale) if self.mapped_back else values
