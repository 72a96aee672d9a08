import copy

import numpy as np
import pytest
from scipy import stats

from preabridge.support.chacha import ChaCha
from preabridge.support.seeds import Secret, derive, repeat_seed, secret_seed, stream


def test_the_bits_are_chacha20s_and_its_key_is_all_of_the_seed():
    """The first block for a key of zeros, as in RFC 8439."""
    assert ChaCha(key=0).random_raw(4).astype("<u8").tobytes().hex() == (
        "76b8e0ada0f13d90405d6ae55386bd28bdd219b8a08ded1aa836efcc8b770dc7"
    )
    bits = stream(Secret(5), "noise").bit_generator
    assert bits.state["state"]["keysetup"].tolist() == bits.seed_seq.generate_state(8).tolist()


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
