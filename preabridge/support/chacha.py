"""ChaCha20 (RFC 8439) as a source of bits for NumPy's `Generator`. Importing this is slow.

NumPy's own generators are not cryptographic. Somebody who knows some real ratings learns the draws behind their
noise, and from enough draws such a generator's state, and so every other draw, can be worked out.
"""

import ctypes
from collections.abc import Callable
from typing import Any, Self

import numba
import numpy as np

# The state is 32-bit words: the cipher's input, then its latest block, then how much of that block is used.
WORDS = 16
KEY, COUNTER, USED = slice(4, 12), 12, 2 * WORDS
COLUMNS = (0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)
DIAGONALS = (0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)


def _mix(block: Any, a: int, b: int, c: int, bits: int) -> None:
    block[a] += block[b]
    word = np.uint32(block[c] ^ block[a])
    block[c] = (word << bits) | (word >> (32 - bits))


def _draw(state: Any) -> Any:
    block = state[WORDS:USED]
    if state[USED] == WORDS:
        for at in range(WORDS):
            block[at] = state[at]
        for _ in range(10):
            for a, b, c, d in COLUMNS + DIAGONALS:
                mix(block, a, b, d, 16)
                mix(block, c, d, b, 12)
                mix(block, a, b, d, 8)
                mix(block, c, d, b, 7)
        for at in range(WORDS):
            block[at] += state[at]
        state[COUNTER] += 1
        state[COUNTER + 1] += state[COUNTER] == 0
        state[USED] = 0
    state[USED] += 2
    return np.uint64(block[state[USED] - 2]) | (np.uint64(block[state[USED] - 1]) << np.uint64(32))


mix, draw = numba.njit(_mix), numba.njit(_draw)


def _next_bits(state: Any) -> Any:
    return draw(numba.carray(state, USED + 1))


def _next_double(state: Any) -> Any:
    return (draw(numba.carray(state, USED + 1)) >> np.uint64(11)) / 2.0**53


def _for_c(function: Callable[[Any], Any], result: Any) -> Any:
    signature = result(numba.types.CPointer(numba.uint32))
    try:
        return numba.cfunc(signature, cache=True)(function)
    except RuntimeError:  # no folder is writable, so every process compiles anew
        return numba.cfunc(signature)(function)


NEXT_64, NEXT_32 = _for_c(_next_bits, numba.uint64), _for_c(_next_bits, numba.uint32)
NEXT_DOUBLE = _for_c(_next_double, numba.float64)
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class ChaCha(np.random.BitGenerator):
    def __init__(self, seed: np.random.SeedSequence | None = None) -> None:
        super().__init__(seed)
        self._words = np.zeros(USED + 1, np.uint32)
        self._words[: KEY.start] = np.frombuffer(b"expand 32-byte k", "<u4")
        self._words[KEY], self._words[USED] = self.seed_seq.generate_state(8), WORDS
        # NumPy's documented bitgen_t: the state, next_uint64, next_uint32, next_double and next_raw.
        fields = (ctypes.c_void_p * 5).from_address(_pointer_in(self.capsule, b"BitGenerator"))
        fields[:] = [self._words.ctypes.data, *(one.address for one in (NEXT_64, NEXT_32, NEXT_DOUBLE, NEXT_64))]

    @property
    def state(self) -> Any:
        return {"bit_generator": "ChaCha", "state": self._words.copy()}

    @state.setter
    def state(self, value: Any) -> None:
        self._words[:] = value["state"]

    def advance(self, delta: int) -> Self:
        """Pass over `delta` draws, as NumPy's usual generator can."""
        self.random_raw(delta, output=False)
        return self
