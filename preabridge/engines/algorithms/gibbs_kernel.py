"""The inner loop of bpmf's Gibbs sampler. It calls no BLAS, so that fits in several threads need not take turns."""

import numpy as np

from preabridge.support.arrays import Counts, Floats, Indices
from preabridge.support.compiling import compiled


@compiled
def draw_vectors(
    vectors: Floats,
    others: Floats,
    starts: Counts,
    columns: Indices,
    ratings: Floats,
    prior_precision: Floats,
    prior_pull: Floats,
    noise_precision: float,
    draws: Floats,
) -> float:
    """Replaces each row's vector by a draw from its posterior, and gives the sum of squared errors afterwards."""
    width, squared_errors = vectors.shape[1], 0.0
    features = np.ones(width)  # the first is for the row's own bias
    for row in range(len(vectors)):
        precision, pull = prior_precision.copy(), prior_pull.copy()
        for at in range(starts[row], starts[row + 1]):
            other = others[columns[at]]
            for a in range(1, width):
                features[a] = other[a]
            for a in range(width):
                weight = noise_precision * features[a]
                pull[a] += weight * (ratings[at] - other[0])
                for b in range(a + 1):
                    precision[a, b] += weight * features[b]
        _draw_normal(precision, pull, draws[row], vectors[row])
        for at in range(starts[row], starts[row + 1]):
            other = others[columns[at]]
            error = ratings[at] - other[0] - vectors[row, 0]
            for a in range(1, width):
                error -= vectors[row, a] * other[a]
            squared_errors += error * error
    return squared_errors


@compiled
def _draw_normal(precision: Floats, pull: Floats, draws: Floats, drawn: Floats) -> None:
    """With L L' the precision, of which only the lower triangle is read, it solves L' drawn = pull / L + draws."""
    width, root = len(pull), precision  # in place
    for a in range(width):
        for b in range(a + 1):
            rest = precision[a, b]
            for c in range(b):
                rest -= root[a, c] * root[b, c]
            root[a, b] = np.sqrt(rest) if a == b else rest / root[b, b]
        for c in range(a):
            pull[a] -= root[a, c] * pull[c]
        pull[a] /= root[a, a]
    for a in range(width - 1, -1, -1):
        rest = pull[a] + draws[a]
        for c in range(a + 1, width):
            rest -= root[c, a] * drawn[c]
        drawn[a] = rest / root[a, a]
