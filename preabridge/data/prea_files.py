"""Writes PREA's two files: a sparse ARFF file of all ratings, and a split file that names the test ratings."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote

import arff as liac_arff
import numpy as np
from numpy.typing import ArrayLike, NDArray

from preabridge.data.matrix import Matrix
from preabridge.errors import InputError
from preabridge.support.files import written_whole

# The relation's name is the format's version. It tells our reader that ids are percent-encoded.
RELATION = "preabridge-ratings-1"
RATING_PREFIX = "Rate for "
MOST_USERS = 499_999


def fits_arff(values: ArrayLike) -> bool:
    """Whether PREA would read these ratings from a file: it takes single digits only, and 0 for unrated."""
    return bool(np.isin(values, np.arange(1, 10)).all())


def require_fit(ratings: Matrix) -> None:
    """Refuse ratings that PREA would drop or crash on."""
    if not fits_arff(ratings.values):
        example = next(value for value in np.unique(ratings.values) if not fits_arff(value))
        raise InputError(
            "PREA reads only whole ratings from 1 to 9 from an ARFF file, and would silently drop "
            f"a rating of {example:g}. Use CSV instead."
        )
    if ratings.shape[0] > MOST_USERS:
        raise InputError(f"PREA reads at most {MOST_USERS:,} users from a file, not {ratings.shape[0]:,}.")


def prea_contents(
    train: Matrix, test: Matrix, user_ids: NDArray[Any] | None = None, item_ids: NDArray[Any] | None = None
) -> list[bytes]:
    """Those of the ARFF file and of the split file. Without ids, users and items are numbered from 1."""
    ratings = train.union(test)
    require_fit(ratings)
    users, items = ratings.shape
    lines = _arff_lines(ratings, _inert(user_ids, users), _inert(item_ids, items))
    pairs = map("{}\t{}".format, (test.users + 1).tolist(), (test.items + 1).tolist())
    return ["".join(f"{line}\n" for line in content).encode("ascii") for content in (lines, pairs)]


def write_prea_files(train: Matrix, test: Matrix, arff: Path, split_file: Path) -> None:
    """Write both files, or neither."""
    contents = prea_contents(train, test)
    with written_whole(arff, split_file) as drafts:
        for draft, content in zip(drafts, contents, strict=True):
            draft.write_bytes(content)


def _inert(ids: NDArray[Any] | None, count: int) -> list[str]:
    """PREA splits at every comma and looks for @DATA anywhere in a line, so quoting is not enough."""
    return [quote(str(name), safe="") for name in (range(1, count + 1) if ids is None else ids.tolist())]


def _arff_lines(ratings: Matrix, users: list[str], items: list[str]) -> Iterator[str]:
    attributes = [
        ("UserId", "NUMERIC" if all(user.isdigit() and len(user) < 16 for user in users) else "STRING"),
        *((RATING_PREFIX + item, "NUMERIC") for item in items),
        *((f"Date for {item}", "STRING") for item in items),
    ]
    # Integers, as PREA takes "4.0" for a date.
    columns, values = (ratings.items + 1).tolist(), ratings.values.astype(int).tolist()
    rows = [
        {0: user, **dict(zip(columns[start:end], values[start:end], strict=True))}
        for user, (start, end) in zip(users, pairwise(ratings.starts.tolist()), strict=True)
    ]
    # PREA never tries its first rating as the minimum. If no other is as low, that cell is written twice.
    repeat_first = bool(values) and bool((ratings.values[1:] > values[0]).all())
    document = {"relation": RELATION, "attributes": attributes, "data": rows}
    for line in liac_arff.ArffEncoder().iter_encode(document):
        if repeat_first and line.startswith("{") and "," in line:
            line = line.replace(",", f",{columns[0]} {values[0]},", 1)
            repeat_first = False
        if line:
            yield line
