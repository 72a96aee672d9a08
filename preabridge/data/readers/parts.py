"""Training and test ratings in two DataFrames, as `Split` takes them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from preabridge.data.lookup import UNKNOWN, Lookup
from preabridge.data.matrix import Matrix
from preabridge.data.readers.assemble import Fields, assemble
from preabridge.data.readers.memory import read_frame
from preabridge.data.readers.merge import merge
from preabridge.data.readers.raw import Options, Ratings, Raw
from preabridge.data.scale import DECIMALS, Scale
from preabridge.errors import InputError
from preabridge.support.arrays import Counts
from preabridge.tabular.columns import Column, shown

WITHOUT_DATA = "Split(train, test), with no data set, takes the ids and the scale from the two DataFrames."


def read_parts(train: pd.DataFrame, test: pd.DataFrame) -> Fields:
    """The data set that the two make together."""
    return assemble(_raw(train, test, Options()), Options())


def matrices_of(
    train: pd.DataFrame, test: pd.DataFrame, user_ids: NDArray[Any], item_ids: NDArray[Any], scale: Scale
) -> tuple[Matrix, Matrix]:
    """The two by the indices of a data set that exists already."""
    raw = _raw(train, test, Options(scale=(scale.minimum, scale.maximum)))
    if test.empty:
        raise InputError("The test DataFrame holds no test ratings.")
    users, items, pairs = Lookup(user_ids), Lookup(item_ids), []
    for part in raw.parts:
        pairs.append(_indices(part.users, users, "user") * len(item_ids) + _indices(part.items, items, "item"))
        _require_on_scale(part, scale)
    shape = len(user_ids), len(item_ids)
    matrix, tested, _ = merge(raw.ratings, raw.test, np.concatenate(pairs), shape, mend="Keep one of them.")
    return matrix.where(~tested), matrix.where(tested)


def _raw(train: pd.DataFrame, test: pd.DataFrame, options: Options) -> Raw:
    training = read_frame(train, options, "The training DataFrame")
    return Raw(training.name, training.ratings, test=read_frame(test, options, "The test DataFrame").ratings)


def _indices(ids: Column, known: Lookup, kind: str) -> Counts:
    indices = known.positions(np.array(ids.texts, object))[ids.codes]
    if len(unknown := np.flatnonzero(indices == UNKNOWN)):
        raise ids.places.error(unknown[0], f"the data set has no {kind} {shown(ids[unknown[0]])}. {WITHOUT_DATA}")
    return indices.astype(np.int64)


def _require_on_scale(part: Ratings, scale: Scale) -> None:
    if len(off := np.flatnonzero(np.abs(scale.nearest_step(part.values) - part.values) > 10**-DECIMALS)):
        raise part.places.error(
            off[0],
            f"the rating {part.values[off[0]]:.10g} is not on the data set's scale of {scale}, "
            f"in steps of {scale.step:g}. {WITHOUT_DATA}",
        )
