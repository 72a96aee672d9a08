"""What a model saw of each feature, and notes on a new user's values that lie outside it."""

import numpy as np

from preabridge.policy.coding import BLANK, CodedColumn
from preabridge.policy.disclosure import usual_span
from preabridge.policy.model import Model
from preabridge.policy.text import number_text
from preabridge.policy.tree import Categories, Feature, Span, User


def feature_of(column: CodedColumn, min_branch: int) -> Feature:
    """A value too rare for a branch goes unrecorded, since it may be somebody's name or address."""
    if column.numeric:
        numbers = np.array(column.values, np.float64)[column.codes[column.codes != BLANK]]
        return Feature(column.name, True, usual_span(numbers, min_branch))
    users = column.users_by_value()
    common = users >= min_branch
    if users[~common].sum() > users[common].sum():  # as with names, a new value is then nothing odd
        return Feature(column.name, False, None)
    values = [str(column.values[code]) for code in np.flatnonzero(common).tolist()]
    return Feature(column.name, False, Categories(values, bool(common.all())))


def out_of_range_notes(model: Model, user: User) -> dict[int, str]:
    """A note for each feature of which the user's value is outside what the model saw."""
    notes = {}
    extent = "all" if model.holds_extremes else "nearly all"
    for position, (feature, value) in enumerate(zip(model.features, user, strict=True)):
        seen = feature.seen
        if isinstance(seen, Span) and isinstance(value, float) and not seen.least <= value <= seen.greatest:
            span = f"{number_text(seen.least)} to {number_text(seen.greatest)}"
            notes[position] = f"{feature.name} {number_text(value)} is outside {extent} that the model saw, {span}"
        elif isinstance(seen, Categories) and isinstance(value, str) and value not in seen.folded_values:
            verdict = "is outside all that the model saw" if seen.complete else "is unseen or rare"
            notes[position] = f"{feature.name} {value!r} {verdict}"
    return notes
