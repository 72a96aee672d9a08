"""Holding numerical libraries to one thread, so that sums add up alike on any number of cores."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_lock = threading.Lock()
_blas_limit = ExitStack()
_holders = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """OpenMP's limit is the calling thread's. BLAS's is the process's, so the last to leave lifts it."""
    import sklearn.utils  # noqa: F401  (only libraries that are loaded can be limited)
    from threadpoolctl import ThreadpoolController

    global _holders
    with _lock:
        libraries = ThreadpoolController()
        if not _holders:
            _blas_limit.enter_context(libraries.select(user_api="blas").limit(limits=1))
        _holders += 1
    try:
        with libraries.select(user_api="openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _blas_limit.close()
