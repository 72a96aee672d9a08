"""Ratings' times as moments in the calendar. Numbers are kept as the file has them, so their size tells their unit."""

import numpy as np

from preabridge.support.arrays import Floats

# As seconds since 1970, these are the years 1973 and 5138. Smaller numbers are likelier to be counters.
EARLIEST, LATEST = 1e8, 1e11


def units_per_second(times: Floats) -> int:
    """1 for seconds, 1,000 for milliseconds, and so on to nanoseconds."""
    usual = abs(np.median(times))
    return next((units for units in (1, 10**3, 10**6) if usual < LATEST * units), 10**9)


def are_dates(times: Floats) -> bool:
    if not len(times):
        return False
    seconds = times / units_per_second(times)
    return bool(np.median(seconds) >= EARLIEST and np.abs(seconds).max() < LATEST)


def span(times: Floats) -> str:
    """The first and the last time, as the numbers that they are and as the dates that they seem to be."""
    ends = np.array([times.min(), times.max()])
    numbers = " to ".join(np.format_float_positional(end, trim="-") for end in ends)
    if not are_dates(times):
        return numbers
    first, last = (ends // units_per_second(times)).astype(np.int64).astype("datetime64[s]").astype("datetime64[D]")
    return f"{numbers} ({first} to {last}, UTC)"
