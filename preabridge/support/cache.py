"""Work that many cells share, kept for as long as the split or matrix that it came from."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

Function = TypeVar("Function", bound=Callable[..., Any])


def kept_with_first_argument(function: Function) -> Function:
    """Caches by positional arguments alone. The result must not refer to the first, or neither is ever freed."""
    kept: WeakKeyDictionary[Any, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()

    @wraps(function)
    def cached(owner: Any, /, *others: Any, **unkeyed: Any) -> Any:
        results = kept.setdefault(owner, {})
        # Two threads may both do the work, but they get one result, and neither waits.
        return results[others] if others in results else results.setdefault(others, function(owner, *others, **unkeyed))

    return cast(Function, cached)
