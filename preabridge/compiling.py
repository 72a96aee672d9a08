"""Compiling loops with numba, so that they run without the GIL. Importing this is slow."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))
