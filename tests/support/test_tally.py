from collections import Counter

import numpy as np
import pytest

from preabridge.support.tally import tally


@pytest.mark.parametrize("size", [0, 1, 1000, 5000])
@pytest.mark.parametrize("levels", [1, 10, 10**6])
def test_values_are_counted_in_order_however_many_they_are(size, levels):
    values = np.random.default_rng(size).integers(-1, levels, size) / 2
    values[1:2] = 99.25  # which the sample passes over
    assert list(zip(*tally(values), strict=True)) == sorted(Counter(values.tolist()).items())
