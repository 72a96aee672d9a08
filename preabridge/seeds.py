"""Random streams derived from a seed and a name, so that no draw depends on what else was drawn."""

import hashlib

import numpy as np

from preabridge.errors import whole_number


def derive(seed: int, name: str) -> int:
    """A 63-bit seed for the stream called `name`; it fits Java's long."""
    text = f"{whole_number('seed', seed, 0)}/{name}"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big") >> 1


def stream(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng(derive(seed, name))


def model_seed(seed: int) -> int:
    """The one that a fit is given, whether it is then scored or kept."""
    return derive(seed, "model")


def repeat_seed(seed: int, repeat: int) -> int:
    """The seed of a repeat, counted from 1. The first is `seed` itself, so single commands can redo it."""
    return seed if repeat == 1 else derive(seed, f"repeat {repeat}")
