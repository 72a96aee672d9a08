"""The command that is running, which a study records so that its report can say how to repeat it."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

# These flags change no result, and their values are a machine's own. With each, the words that follow it.
LOCAL_FLAGS = {"--out": 1, "--jobs": 1, "--scheduler": 1, "--extend": 0}

COMMAND: ContextVar[str | None] = ContextVar("command", default=None)


@contextmanager
def invoked_with(arguments: Sequence[str]) -> Iterator[None]:
    words, kept = iter(arguments), ["preabridge"]
    for word in words:
        if word.partition("=")[0] not in LOCAL_FLAGS:
            kept.append(word)
        elif LOCAL_FLAGS.get(word):
            next(words, None)
    token = COMMAND.set(shlex.join(kept))
    try:
        yield
    finally:
        COMMAND.reset(token)
