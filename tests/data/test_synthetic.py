"""The demo is the same on every processor."""

import numpy as np

from preabridge.data.synthetic import synthetic

DEMO = "ebb9f421a857946e5ce3d6a305ce9187258541ed09c163a8022f5237f36808b0"


def test_the_demo_has_one_fingerprint():
    assert synthetic().fingerprint == DEMO


def test_the_demo_does_not_depend_on_the_order_that_a_partition_leaves(monkeypatch):
    monkeypatch.setattr(np, "argpartition", lambda values, _: np.argsort(values))
    assert synthetic().fingerprint == DEMO


def test_the_demo_survives_far_more_rounding_than_processors_differ_by(monkeypatch):
    """Processors differ by about 1e-16. Every draw of an item passes through exp, and every star through log."""
    random = np.random.default_rng(0)

    def roughly(exact):
        return lambda values: exact(values) * random.uniform(1 - 1e-10, 1 + 1e-10, np.shape(values))

    monkeypatch.setattr(np, "exp", roughly(np.exp))
    monkeypatch.setattr(np, "log", roughly(np.log))
    assert synthetic().fingerprint == DEMO
