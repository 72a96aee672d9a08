"""The ratings in a column of text."""

import shlex

import numpy as np

from preabridge.data.readers.missing import Missing
from preabridge.support.arrays import Floats
from preabridge.tabular.columns import Column, shown


def rating_values(cells: Column, missing: Missing | None) -> Floats:
    """NaN where `missing` names the text. Any other cell that is no number is refused."""
    values = cells.numbers()
    unread = np.isnan(values)
    if len(broken := np.flatnonzero(unread & ~cells.holds(missing.is_text) if missing else unread)):
        text = cells[broken[0]]
        problem = f"the rating {shown(text)} is not a finite number" if text else "the rating is missing or NaN"
        others = f" ({len(broken):,} ratings cannot be read)" if len(broken) > 1 else ""
        is_code = len(text) <= 12 and text.isprintable() and not any(map(str.isdigit, text))
        mend = f" If that means no rating, add --missing {shlex.quote(text or 'nan')}." if is_code else ""
        raise cells.places.error(broken[0], f"{problem}{others}.{mend}")
    return values + 0.0  # -0 is 0
