"""Telling a fit that diverged from its predictions. PREA's ranking metrics look plausible even then."""

from dataclasses import replace

import numpy as np

from preabridge.data.dataset import Split
from preabridge.engines.interface import Model, Predictions, Undefined

ADVICE = "Lower the rate."
TO_RESCALE = "Lower the rate, or add --rescale (rescale=True), as the scale is not like 1 to 5."
MOST_CLAMPED_FROM_AFAR = 0.1  # of the predictions
SOME_FAR = "Some predictions lie outside the scale by more than its width. They are scored as they are."


def reviewed(found: Predictions, model: Model, split: Split) -> Predictions:
    """As users get them. Raises Undefined where they lie far outside the scale, which clamping would hide."""
    predictions, total, scale = found.values, len(found.values), split.data.scale
    advice = TO_RESCALE if scale.wants_rescaling and not model.is_clamped else ADVICE
    if bad := np.count_nonzero(~np.isfinite(predictions)):
        cause = "the training set is empty." if len(split.train_matrix) == 0 else f"training diverged. {advice}"
        raise Undefined(f"{bad:,} of {total:,} predictions are not finite: {cause}")
    low = scale.minimum if scale.is_mapped else 0  # PREA's factor models give about 0 where they know nothing
    widths_outside = np.abs(predictions - np.clip(predictions, low, scale.maximum)) / (scale.maximum - low)
    far = np.count_nonzero(widths_outside > 1)
    if model.is_clamped:
        diverged = far > MOST_CLAMPED_FROM_AFAR * total
    else:
        diverged = far > total / 2 or np.sum(np.minimum(widths_outside, total + 1) ** 2) > total  # stays finite
    if diverged:
        raise Undefined(
            f"{far:,} of {total:,} predictions lie far outside the scale of {scale}, the furthest at "
            f"{predictions[widths_outside.argmax()]:.3g}: training diverged. {advice}"
        )
    if model.is_clamped:
        return replace(found, values=np.clip(predictions, scale.minimum, scale.maximum))
    return replace(found, notes=(*found.notes, SOME_FAR)) if far else found
