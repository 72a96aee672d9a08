"""Telling a fit that diverged from its predictions. PREA's ranking metrics look plausible even then."""

import numpy as np

from preabridge.arrays import Floats
from preabridge.data.dataset import Split
from preabridge.engines.interface import Undefined

ADVICE = "Lower the rate, or add --rescale (rescale=True) if the scale is not like 1 to 5."
MOST_WIDTHS = 2  # outside the scale, as a root mean square. On a handful of ratings, pmf comes to about 1
SOME_FAR = "Some predictions lie outside the scale by more than its width. They are scored as they are."


def review(predictions: Floats, split: Split) -> tuple[str, ...]:
    """Notes on some predictions far outside the scale. Raises Undefined where they are that far as a whole."""
    total, scale = len(predictions), split.data.scale
    if bad := np.count_nonzero(~np.isfinite(predictions)):
        cause = "the training set is empty." if len(split.train_matrix) == 0 else f"training diverged. {ADVICE}"
        raise Undefined(f"{bad:,} of {total:,} predictions are not finite: {cause}")
    low = scale.minimum if scale.is_mapped else 0  # PREA's factor models give about 0 where they know nothing
    widths_outside = np.abs(predictions - np.clip(predictions, low, scale.maximum)) / (scale.maximum - low)
    if not (far := np.count_nonzero(widths_outside > 1)):
        return ()
    mean_square = np.mean(np.minimum(widths_outside, MOST_WIDTHS * (total + 1)) ** 2)  # which stays finite
    if far > total / 2 or mean_square > MOST_WIDTHS**2:
        raise Undefined(
            f"{far:,} of {total:,} predictions lie far outside the scale of {scale}, the furthest at "
            f"{predictions[widths_outside.argmax()]:.3g}: training diverged. {ADVICE}"
        )
    return (SOME_FAR,)
