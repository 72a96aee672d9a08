"""Telling a fit that diverged from its predictions. PREA's ranking metrics look plausible even then."""

import numpy as np

from preabridge.arrays import Floats
from preabridge.data.dataset import Split
from preabridge.engines.interface import Undefined

ADVICE = "Lower the rate, or add --rescale (rescale=True) if the scale is not like 1 to 5."
SOME_FAR = "A few predictions lie outside the scale by more than its width. They are scored as they are."


def review(predictions: Floats, split: Split) -> tuple[str, ...]:
    """Notes on a few predictions far outside the scale. Raises Undefined where they are that far as a whole."""
    total, scale = len(predictions), split.data.scale
    if bad := np.count_nonzero(~np.isfinite(predictions)):
        cause = "the training set is empty." if len(split.train_matrix) == 0 else f"training diverged. {ADVICE}"
        raise Undefined(f"{bad:,} of {total:,} predictions are not finite: {cause}")
    low = scale.minimum if scale.is_mapped else 0  # PREA's factor models give about 0 where they know nothing
    widths_outside = np.abs(predictions - np.clip(predictions, low, scale.maximum)) / (scale.maximum - low)
    if not (far := np.count_nonzero(widths_outside > 1)):
        return ()
    if np.mean(np.minimum(widths_outside, total) ** 2) > 1:  # the minimum keeps the squares finite
        raise Undefined(
            f"{far:,} of {total:,} predictions lie far outside the scale of {scale}, up to "
            f"{predictions[widths_outside.argmax()]:.3g}: training diverged. {ADVICE}"
        )
    return (SOME_FAR,)
