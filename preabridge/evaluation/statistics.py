"""Confidence intervals, the paired t-test and Holm's correction. NaN in gives NaN out, never a shorter sample."""

import math

import numpy as np

from preabridge.arrays import Floats

CONFIDENCE = 0.95
# Two ways of computing one number differ in the last bits, and steadily enough for a t-test to notice.
ROUNDING_NOISE = 1e-12


def mean_interval(values: Floats) -> tuple[float, float, float]:
    """The mean, and the low and high ends of Student's interval for it."""
    from scipy.special import stdtrit

    mean = float(np.mean(values))
    if len(values) < 2:
        return mean, math.nan, math.nan
    reach = float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * _standard_error(values)
    return mean, mean - reach, mean + reach


def differences(values: Floats, baseline: Floats) -> Floats:
    gaps = values - baseline
    return np.where(np.abs(gaps) <= ROUNDING_NOISE * np.maximum(np.abs(baseline), 1), 0.0, gaps)


def paired_p_value(gaps: Floats) -> float:
    """Two-sided, for a mean difference of zero. It needs two pairs; where no pair differs it is 1."""
    from scipy.special import stdtr

    if len(gaps) < 2:
        return math.nan
    if not gaps.any():
        return 1.0
    error = _standard_error(gaps)
    return 0.0 if error == 0 else float(2 * stdtr(len(gaps) - 1, -abs(np.mean(gaps)) / error))


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment, over an array of any shape. A NaN is no test, and is not counted."""
    flat = p_values.ravel()
    tested = np.flatnonzero(~np.isnan(flat))
    order = tested[np.argsort(flat[tested], kind="stable")]
    adjusted = np.full(len(flat), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted.reshape(p_values.shape)


def _standard_error(values: Floats) -> float:
    return float(np.std(values, ddof=1)) / math.sqrt(len(values))
