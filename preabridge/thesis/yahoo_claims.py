"""The thesis's claims about its sample of Yahoo! Music R2. Their numbers follow those about MovieLens."""

from preabridge.thesis.curves import Curve, Evidence
from preabridge.thesis.experiments import OFTA, OSTA, RFTA
from preabridge.thesis.judging import (
    RANKED,
    Claim,
    Verdict,
    all_of,
    errors_grow,
    final,
    final_rmse,
    labelled,
    peak_within,
    random_is_lowest,
    rmse_suffers_less,
    within,
)

BANDS = (
    "The thesis does not say which 356 users it kept, and its numbers are read off plots, so each claim has a band. "
    "All were set by one rule, without the data: a quarter of the thesis's number either way, or only upwards where "
    "it says at most. A statement without a number is taken literally. The data is recognised by its layout and size "
    "alone."
)
OTHER_GENRES = (
    'No cause is confirmed. Here a song of the genre "Unknown" has none, and is never forged or suppressed. The '
    "thesis may have counted that as a genre, and does not say at which level it took the others."
)


def _random_is_best_in_both(evidence: Evidence) -> Verdict:
    mae, rmse = (random_is_lowest(evidence.each("itembased", OFTA, read)) for read in (final, final_rmse))
    return all_of(labelled("MAE", mae), labelled("RMSE", rmse))


def _regsvd_peaks(evidence: Evidence) -> Verdict:
    curve = evidence.curve("regsvd", OSTA)
    return all_of(
        peak_within({"MAE": curve.worst()}, 56.25, 93.75), within({"RMSE": curve.worst("rmse_loss")}, 41.25, 68.75)
    )


CLAIMS = [
    Claim(
        28,
        "userbased, random forgery: at most 1.5% loss with random",
        "1.875% or less at every rate",
        [84],
        lambda evidence: peak_within(evidence.each("userbased", RFTA, Curve.worst, "random"), most=1.875),
        OTHER_GENRES,
    ),
    Claim(
        29,
        "userbased, random forgery: loss reaches a little over 2% with most-popular and most-voted",
        "1.5 to 2.5%",
        [84],
        lambda evidence: peak_within(evidence.each("userbased", RFTA, Curve.worst, *RANKED), 1.5, 2.5),
        OTHER_GENRES,
    ),
    Claim(
        30,
        "userbased, random forgery: RMSE suffers less than MAE",
        "at rho 1, each selector",
        [86, 87, 88],
        lambda evidence: rmse_suffers_less(evidence, "userbased", RFTA),
    ),
    Claim(
        31,
        "userbased, random forgery: 0.5% loss comes with nearly 1,000% more risk",
        "750 to 1,250%, most-popular and most-voted",
        [89],
        lambda evidence: within(evidence.each("userbased", RFTA, lambda curve: -curve.buys(0.5), *RANKED), 750, 1250),
        OTHER_GENRES,
    ),
    Claim(
        32,
        "random forgery: rounding and shortfall errors grow with rho",
        "each mean rises at every step",
        [90, 91],
        lambda evidence: errors_grow(evidence, "userbased", RFTA, up_to=1),
        "With one genre a song, there is no shortfall until a genre runs out of songs. Rounding moves a quota by a "
        "half at most, so its error levels off.",
    ),
    Claim(
        33,
        "itembased, optimal forgery: random is the best selector in both metrics",
        "lowest at rho 1",
        [92, 93],
        _random_is_best_in_both,
    ),
    Claim(
        34,
        "regsvd, optimal suppression: loss reaches 75% in MAE and 55% in RMSE, with random",
        "56.25 to 93.75%, and 41.25 to 68.75%",
        [95],
        _regsvd_peaks,
        OTHER_GENRES,
    ),
    Claim(
        35,
        "regsvd, optimal suppression: 10% loss buys 45% risk reduction, with random",
        "33.75 to 56.25%",
        [96],
        lambda evidence: within(evidence.each("regsvd", OSTA, lambda curve: curve.buys(10), "random"), 33.75, 56.25),
        OTHER_GENRES,
    ),
]
