"""Compiling loops with numba, so that they run without the GIL. Importing this is slow."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    loop = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder is writable, so every process compiles anew
        loop.enable_caching()
    return cast(Function, loop)
