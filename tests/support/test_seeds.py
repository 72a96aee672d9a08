import copy

import numpy as np
import pytest
from scipy import stats

from preabridge.support.chacha import COUNTER, KEY, ChaCha
from preabridge.support.seeds import Secret, derive, repeat_seed, secret_seed, stream


def keystream(key, counter, blocks):
    bits = ChaCha()
    state = bits.state
    state["state"][KEY], state["state"][COUNTER] = np.frombuffer(key, "<u4"), counter
    bits.state = state
    return bits.random_raw(8 * blocks).astype("<u8").tobytes().hex()


def test_the_bits_are_chacha20s():
    """As `openssl enc -chacha20` gives them. The second crosses the end of the counter's first word."""
    assert keystream(bytes(32), 0, 1) == (
        "76b8e0ada0f13d90405d6ae55386bd28bdd219b8a08ded1aa836efcc8b770dc7"
        "da41597c5157488d7724e03fb8d84a376a43b8f41518a11cc387b669b2ee6586"
    )
    assert (
        keystream(bytes(range(32)), 2**32 - 1, 2)[96:160]
        == "b666a5f3858d942a912c4e8800301a42d838fb09536e2e3a10e8f23f486273a6"
    )


def test_the_streams_of_a_given_seed_are_numpys():
    assert derive(0, "noise") == 5127903134280592399
    assert stream(0, "noise").random() == np.random.default_rng(5127903134280592399).random()


def test_a_secret_stays_long_and_unprinted_whatever_is_derived_from_it():
    secret = secret_seed()
    assert secret != secret_seed()
    for seed in secret, derive(secret, "a"), repeat_seed(derive(secret, "a"), 2):
        assert seed.bit_length() > 200
        assert {repr(seed), str(seed), f"{seed}"} == {"<secret>"}
        random = stream(seed, "noise")
        assert all(isinstance(one.bit_generator, ChaCha) for one in (random, *random.spawn(2)))


def test_a_secrets_streams_depend_on_all_of_it_and_on_their_names():
    asked = [(Secret(5), "a"), (Secret(5), "a"), (Secret(5), "b"), (Secret(5 + 2**255), "a")]
    first, again, *others = (stream(seed, name).random() for seed, name in asked)
    assert first == again
    assert len({first, *others}) == 3


def test_a_secret_stream_does_what_any_generator_does():
    random = stream(Secret(1), "any")
    assert stats.kstest(random.random(20_000), "uniform").pvalue > 0.001
    assert stats.kstest(random.laplace(size=20_000), "laplace").pvalue > 0.001
    for kind in np.uint32, np.int64:
        assert stats.chisquare(np.bincount(random.integers(10, size=20_000, dtype=kind))).pvalue > 0.001
    assert random.integers(2**64, size=2_000, dtype=np.uint64).mean() == pytest.approx(2**63, rel=0.05)
    twin = copy.deepcopy(random)
    twin.bit_generator.advance(11)
    assert twin.random() == random.random(12)[-1]
