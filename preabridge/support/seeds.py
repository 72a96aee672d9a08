"""Random streams derived from a seed and a name, so that no draw depends on what else was drawn."""

import hashlib
import os

import numpy as np

from preabridge.errors import whole_number


class Secret(int):
    """A seed that nobody may learn. All that is derived from it is secret too, and its streams are cryptographic."""

    def __repr__(self) -> str:
        return "<secret>"


def secret_seed() -> Secret:
    """256 bits of the system's entropy."""
    return Secret.from_bytes(os.urandom(32))


def derive(seed: int, name: str) -> int:
    """A seed for the stream called `name`. It has 63 bits, to fit Java's long, unless it is a secret's."""
    digest = hashlib.sha256(f"{whole_number('seed', seed, 0)}/{name}".encode()).digest()
    return Secret.from_bytes(digest) if isinstance(seed, Secret) else int.from_bytes(digest[:8], "big") >> 1


def stream(seed: int, name: str) -> np.random.Generator:
    if not isinstance(seed, Secret):
        return np.random.default_rng(derive(seed, name))
    from preabridge.support.chacha import ChaCha

    return np.random.Generator(ChaCha(np.random.SeedSequence(int(derive(seed, name)), pool_size=8)))


def model_seed(seed: int) -> int:
    """The one that a fit is given, whether it is then scored or kept."""
    return derive(seed, "model")


def repeat_seed(seed: int, repeat: int) -> int:
    """The seed of a repeat, counted from 1. The first is `seed` itself, so single commands can redo it."""
    return seed if repeat == 1 else derive(seed, f"repeat {repeat}")
