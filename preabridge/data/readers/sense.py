"""Whether what was read makes sense as ratings, whatever its format. Each doubt is a warning that names its mend."""

import re
import warnings
from collections.abc import Iterator

import numpy as np

from preabridge.arrays import Counts, Floats, Indices, Mask
from preabridge.data.matrix import Matrix
from preabridge.data.readers.merge import end_to_end
from preabridge.data.readers.raw import WIDE, Options, Ratings, Raw
from preabridge.data.readers.roles import IF_WIDE, NAME_THEM
from preabridge.tabular.columns import as_text, shown
from preabridge.wording import counted

# With fewer ratings than these, a pattern may well be chance.
FEW, SOME = 5, 20
RARE = 200  # times as rare as the next value. The ends of real scales are up to about 100 times as rare
MOST_LEVELS = 21  # of a scale on which people choose, such as 0 to 10 in halves
_AMAZONS_ITEM = re.compile(r"B0[0-9A-Z]{8}")


def check(raw: Raw, matrix: Matrix, options: Options) -> None:
    doubts = [*_of_columns(raw, matrix, options)]
    if not (options.scale or raw.bounds) and len(matrix) >= FEW:  # a scale that is known has been checked
        doubts += _of_values(raw.parts, matrix, options)
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)


def _of_columns(raw: Raw, matrix: Matrix, options: Options) -> Iterator[str]:
    first = raw.parts[0]
    source = first.places.source
    users, items = (int(np.count_nonzero(counts)) for counts in (matrix.user_counts, matrix.item_counts))
    if len(matrix) == users >= FEW:
        yield (
            f"{source}: each of the {users:,} users has one rating. Was a column of row numbers taken for the "
            f"users? {NAME_THEM} {IF_WIDE}"
        )
    elif options.first_users:  # a few users of any data set have many items, and share few
        return
    elif len(matrix) == items >= SOME and users > 1:
        yield f"{source}: each of the {items:,} items has one rating. Is that the items' column? {NAME_THEM}"
    elif first.by_position and not (raw.bounds or raw.categories) and _may_be_swapped(first, users, items):
        yield (
            f"{source} has no header, so column 1 was taken for the user ({users:,} ids), 2 for the item "
            f"({items:,} ids) and 3 for the rating. If the items come first, give --columns 2,1,3; if not, "
            "--columns 1,2,3."
        )
    for kind, indices, count in ("item", matrix.items, items), ("user", matrix.users, users):
        if len(matrix) - count >= FEW and _are_means(matrix.values, indices):
            yield f"{source}: all the ratings of any one {kind} are equal. Are they the {kind}s' means? {NAME_THEM}"


def _may_be_swapped(ratings: Ratings, users: int, items: int) -> bool:
    """Most data has more users than items, or not many fewer."""
    are_amazons = 2 * sum(bool(_AMAZONS_ITEM.fullmatch(text)) for text in ratings.users.texts[:100]) > min(users, 100)
    return are_amazons or (items >= 3 * users > 3 and len(ratings.values) >= 2 * FEW)


def _are_means(values: Floats, indices: Indices) -> bool:
    """Whether all the values with one index are equal, and are not whole or half stars."""
    one_of_each = np.empty(indices.max() + 1)
    for part in slice(1000), slice(None):  # the first few settle nearly every case
        one_of_each[indices[part]] = values[part]
        if (one_of_each[indices[part]] != values[part]).any():
            return False
    return bool((values % 0.5).any())


def _of_values(parts: list[Ratings], matrix: Matrix, options: Options) -> Iterator[str]:
    # As they were in the file, since the mean of a repeated rating lies on no step.
    levels, counts = np.unique(end_to_end([part.values for part in parts]), return_counts=True)
    is_full_table = options.layout == WIDE and len(matrix) == matrix.shape[0] * matrix.shape[1]
    odd = _far(levels, counts) | _rare_ends(levels, counts) | _codes(levels, counts, is_full_table)
    if odd.any() and not odd.all():
        names = [as_text(level) for level in levels[odd][np.argsort(-counts[odd], kind="stable")][:4]]
        low, high = map(as_text, levels[~odd][[0, -1]])
        yield (
            f"{_first(parts, levels[odd])} stands apart from the other ratings, which go from {low} to {high}. "
            f"In all, {counted(int(counts[odd].sum()), 'rating')} of {counts.sum():,} "
            f"{'does' if counts[odd].sum() == 1 else 'do'}. Mend a slip, or leave out a code for no rating with "
            f"{' '.join(f'--missing {name}' for name in names)}. If all is right, say so with "
            f"--scale {as_text(levels[0])} {as_text(levels[-1])}."
        )
    elif len(levels) <= 2 * MOST_LEVELS:
        for step, steps in (1, "whole numbers"), (0.5, "whole or half numbers"):
            if 0 < RARE * 5 * counts[off := levels % step != 0].sum() < counts.sum():
                yield (
                    f"{_first(parts, levels[off])} makes the scale's steps finer, though {counts[~off].sum():,} of "
                    f"the {counts.sum():,} ratings are {steps}. Mend a slip, or leave it out with --missing "
                    f"{as_text(levels[off][0])}."
                )
                return


def _far(levels: Floats, counts: Counts) -> Mask:
    """The values beyond a gap that is as wide as all the rest, and much wider than any gap among those."""
    far, gaps = np.zeros(len(levels), np.bool_), np.diff(levels)
    if len(gaps) < 2:
        return far
    starts = np.append(0, np.flatnonzero(gaps > gaps.max() / 4) + 1)
    sizes = np.diff(starts, append=len(levels))
    shares = sizes / len(levels), np.add.reduceat(counts, starts) / counts.sum()
    main = int(np.argmax((shares[0] + shares[1]) * (sizes > 1)))
    start, end = starts[main], starts[main] + sizes[main]
    width = levels[end - 1] - levels[start]
    if not width or max(shares[0][main], shares[1][main]) < 0.5:
        return far
    far[start:end] = _far(levels[start:end], counts[start:end]) if width < gaps.max() else False
    # Counts of plays or purchases thin out upwards, so their greatest always lie far apart.
    mean = np.average(levels[start:end], weights=counts[start:end])
    has_long_tail = sizes[main] > MOST_LEVELS and mean - levels[start] < width / 10
    needed = width * (1 if counts.sum() >= SOME else 4)
    # Whatever lies between 0 and 5 is a rating that few gave.
    far[:start] = start > 0 and gaps[start - 1] >= needed and levels[start - 1] < 0
    far[end:] = end < len(levels) and gaps[end - 1] >= needed and levels[end] > 5 and not has_long_tail
    return far


def _rare_ends(levels: Floats, counts: Counts) -> Mask:
    """Such as one 0 or 6 among thousands of 1 to 5."""
    rare = np.zeros(len(levels), np.bool_)
    if 3 < len(levels) <= MOST_LEVELS:
        for at in range(1, 4):
            rare[:at] |= RARE * counts[:at].sum() < counts[at] and levels[at - 1] <= 0
            rare[-at:] |= RARE * counts[-at:].sum() < counts[-at - 1]
    return rare


def _codes(levels: Floats, counts: Counts, is_full_table: bool) -> Mask:
    """A -1 below a scale with no other negative value, and a 0 that fills a table or outnumbers its neighbours."""
    codes = np.zeros(len(levels), np.bool_)
    if len(levels) > 3 and levels[0] < 0 <= levels[1]:
        codes[0] = levels[0] % 1 == 0 and (levels[-1] > -2 * levels[0] or levels[0] <= -9)
    elif levels[0] == 0 and len(levels) > 3:
        # Counts fall away from 0, whereas ratings rise towards the upper half of their scale.
        is_spike = counts[0] >= max(SOME, 5 * counts[1]) and counts[len(levels) // 2 :].max() >= counts[1]
        codes[0] = is_spike and len(levels) <= MOST_LEVELS
    codes[levels == 0] |= is_full_table
    return codes


def _first(parts: list[Ratings], wanted: Floats) -> str:
    part, found = next((part, found) for part in parts if (found := np.isin(part.values, wanted)).any())
    row = int(found.argmax())
    return f"{part.places.of(row)}: the rating {as_text(part.values[row])} (item {shown(part.items[row])})"
