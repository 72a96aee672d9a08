import numpy as np

from preabridge.privacy.attacks.features import rating_features


def test_rounding_noise_is_no_evidence(small):
    """Forty factors hold 25 rows whole, so they expect nothing of a rating that is left out."""
    ratings = small.matrix.rows(np.arange(25))
    features = rating_features(ratings, small.scale, small.categories)
    assert features["fit at rank 12"].all()
    assert not features["fit at rank 40"].any()
