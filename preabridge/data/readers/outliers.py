"""Values that are not on the scale of the other ratings: codes for no rating, such as 99 among stars, and slips."""

import numpy as np

from preabridge.data.readers.merge import end_to_end
from preabridge.data.readers.raw import Ratings
from preabridge.errors import InputError
from preabridge.support.arrays import Counts, Floats, Mask
from preabridge.support.tally import tally
from preabridge.support.wording import counted
from preabridge.tabular.columns import as_text, shown

SOME, MANY = 20, 100  # ratings. With fewer, a pattern may well be chance
RARE = 200  # times as rare as the next value. The ends of real scales are up to about 100 times as rare
MOST_LEVELS = 21  # of a scale on which people choose, such as 0 to 10 in halves
MOST_NAMED = 8  # values in one message
NINES = [10.0**digits - 1 for digits in range(2, 10)]  # 99, 999 ...


def refuse_outliers(parts: list[Ratings], is_full_table: bool) -> None:
    """For ratings whose scale nobody has stated. `is_full_table` is a wide table with no empty cell."""
    # As they were in the file, since the mean of a repeated rating lies on no step.
    levels, counts = tally(end_to_end([part.values for part in parts]))
    outlying = _outliers(levels, counts, is_full_table)
    if not outlying.any():
        return
    names = [as_text(level) for level in levels[outlying][np.argsort(-counts[outlying], kind="stable")]]
    leave_out = " ".join(f"--missing {name}" for name in names[:MOST_NAMED])
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    low, high = map(as_text, levels[~outlying][[0, -1]])
    total = int(counts[outlying].sum())
    raise InputError(
        f"{_first(parts, levels[outlying])} does not fit the other ratings, which go from {low} to {high}. "
        f"In all, {counted(total, 'rating')} of {counts.sum():,} {'does' if total == 1 else 'do'} not. "
        f"Mend a slip, or leave out a code for no rating with {leave_out}{more}. "
        f"If all is right, say so with --scale {as_text(levels[0])} {as_text(levels[-1])}."
    )


def look_like_counts(values: Floats) -> bool:
    """Whole numbers that pass the end of any usual scale, though most are small."""
    some = values[:: max(len(values) // 10_000, 1)]
    low, high = values.min(), values.max()
    return bool(low >= 0 and high > 10 and not (some % 1).any() and np.median(some) - low < 0.15 * (high - low))


def _outliers(levels: Floats, counts: Counts, is_full_table: bool) -> Mask:
    """One code can hide another, so what is left is searched again, and one message names them all."""
    outlying = np.zeros(len(levels), np.bool_)
    outlying[0] = is_full_table and levels[0] == 0 < levels[-1] and (levels[-1] <= 5 or counts.argmax() == 0)
    while True:
        searches = _negative_codes, _heaped_nines, _far, _rare_ends, _heaped_zero, _off_step
        left = (levels[~outlying], counts[~outlying]) if outlying.any() else (levels, counts)
        findings = (search(*left) for search in searches)
        found = next((found for found in findings if found.any() and not found.all()), None)
        if found is None:
            return outlying
        outlying[~outlying] = found


def _negative_codes(levels: Floats, counts: Counts) -> Mask:
    """-1, -9, -99 and the like below a scale that has no other negative value, and -2 too if the scale has no 0."""
    negative = levels < 0
    if not negative.any():
        return negative
    codes = [1, 9, *NINES] if 0 in levels else [1, 2, 9, *NINES]
    others = levels[~negative & ~np.isin(levels, NINES)]
    is_scale = len(others) > 2 and others[-1] > 3
    return np.asarray(negative & (is_scale and np.isin(-levels[negative], codes).all()))


def _heaped_nines(levels: Floats, counts: Counts) -> Mask:
    """Such as a 999 among counts of plays, where it is far commoner than the values on either side."""
    if levels[-1] < NINES[0]:
        return np.zeros(len(levels), np.bool_)
    padded = np.pad(counts, 1)
    return np.asarray(np.isin(levels, NINES) & (counts >= SOME * np.maximum(padded[:-2], padded[2:])))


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
    needed = width * (1 if counts.sum() >= SOME else 4)
    # Among a few values that seldom repeat, any may lie far from the rest.
    is_settled = counts[start:end].sum() >= min(MANY, 3 * sizes[main])
    is_nines = np.isin(np.abs(levels), NINES)
    # Whatever lies between 0 and 5 is a rating that few gave.
    if start > 0 and gaps[start - 1] >= needed and levels[start - 1] < 0:
        far[:start] = is_settled | is_nines[:start]
    if end < len(levels) and gaps[end - 1] >= needed and levels[end] > 5:
        if _thins_out(levels[start:end], counts[start:end]):  # the greatest counts of plays always lie far apart
            far[end:] = is_nines[end:] & ((counts[end:] > 2) | (levels[end - 1] <= 10))
        else:
            far[end:] = is_settled | is_nines[end:]
    return far


def _thins_out(levels: Floats, counts: Counts) -> bool:
    """Whether most values are at the low end, as counts of plays or purchases are and ratings are not."""
    mean = np.average(levels, weights=counts)
    return bool(levels[0] >= 0 and mean - levels[0] < 0.4 * (levels[-1] - levels[0]))


def _rare_ends(levels: Floats, counts: Counts) -> Mask:
    """Such as one 0 or 6 among thousands of 1 to 5."""
    rare = np.zeros(len(levels), np.bool_)
    if 3 < len(levels) <= MOST_LEVELS and not _thins_out(levels, counts):
        for at in range(1, 4):
            rare[:at] |= RARE * counts[:at].sum() < counts[at] and levels[at - 1] <= 0
            rare[-at:] |= RARE * counts[-at:].sum() < counts[-at - 1]
    return rare


def _heaped_zero(levels: Floats, counts: Counts) -> Mask:
    """A 0 that far outnumbers the lowest ratings. It takes less among five stars, which seldom start at 0."""
    if levels[0] != 0 or not 3 < len(levels) <= MOST_LEVELS or _thins_out(levels[1:], counts[1:]):
        return np.zeros(len(levels), np.bool_)
    is_heap = counts[0] >= (3 if levels[-1] <= 5 else 5) * counts[1] and min(counts[0], counts[1:].sum()) >= SOME
    return np.asarray((levels == 0) & is_heap)


def _off_step(levels: Floats, counts: Counts) -> Mask:
    """Such as one 3.3 among thousands of whole stars, which would make the scale's steps finer."""
    if len(levels) <= 2 * MOST_LEVELS:
        for step in 1, 0.5:
            off = levels % step != 0
            if 0 < 5 * RARE * counts[off].sum() < counts.sum():
                return np.asarray(off)
    return np.zeros(len(levels), np.bool_)


def _first(parts: list[Ratings], wanted: Floats) -> str:
    part, found = next((part, found) for part in parts if (found := np.isin(part.values, wanted)).any())
    row = int(found.argmax())
    return f"{part.places.of(row)}: the rating {as_text(part.values[row])} (item {shown(part.items[row])})"
