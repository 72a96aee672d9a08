"""Holding numerical libraries to one thread, so that sums add up alike on any number of cores.

Only libraries that are already loaded can be limited, so import what uses them first.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

_blas_turn = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so callers take turns: none may lift it under another."""
    with _blas_turn, ThreadpoolController().select(user_api="blas").limit(limits=1):
        yield


@contextmanager
def one_openmp_thread() -> Iterator[None]:
    """The limit is the calling thread's alone."""
    with ThreadpoolController().select(user_api="openmp").limit(limits=1):
        yield
