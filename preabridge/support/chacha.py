"""A cryptographic source of bits for NumPy's `Generator`.

NumPy's own are not. Somebody who knows some real ratings learns the draws behind their noise, and from enough draws
such a generator's state, and so every other draw, can be worked out.
"""

import randomgen


class ChaCha(randomgen.ChaCha):  # type: ignore[misc]
    def advance(self, delta: int) -> None:
        """Pass over `delta` draws, as NumPy's usual generator can."""
        self.random_raw(delta, output=False)
