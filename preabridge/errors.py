"""The errors that reach users. The command line prints their text and exits with status 2."""

import difflib
from collections.abc import Iterable
from numbers import Integral, Real


class PreabridgeError(Exception):
    """Something that the user can mend; the text says how. Every error of this package is one.

    Example:
        >>> import preabridge as pb
        >>> issubclass(pb.InputError, pb.PreabridgeError) and issubclass(pb.EngineError, pb.PreabridgeError)
        True
    """


class InputError(PreabridgeError, ValueError):
    """A file, name or value that cannot be used. For a missing file it is a FileNotFoundError too.

    Example:
        >>> import preabridge as pb
        >>> pb.load("demo").split(80)
        Traceback (most recent call last):
        preabridge.errors.InputError: train_ratio must be a fraction from 0 to 1, such as 0.3, not 80.
    """


class MissingFileError(InputError, FileNotFoundError):
    """A file or folder that does not exist."""


class EngineError(PreabridgeError, RuntimeError):
    """The JVM, the original PREA, a cluster or your own model could not do its work.

    Example:
        >>> import preabridge as pb
        >>> pb.evaluate(pb.load("demo"), "avg", engine="prea", prea="nowhere")  # doctest: +ELLIPSIS
        Traceback (most recent call last):
        preabridge.errors.EngineError: ...nowhere does not exist...
    """


class VerificationError(EngineError):
    """The original PREA gave other numbers. The results and the report are written all the same.

    Example:
        >>> import preabridge as pb
        >>> issubclass(pb.VerificationError, pb.EngineError)
        True
    """


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name outside `known`, with the nearest one suggested."""
    choices = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {choices[nearest[0]]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices.values())}.")


def fraction(name: str, value: object) -> float:
    """`value` as a float, if it is a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or not value <= 1:
        raise InputError(f"{name} must be a fraction from 0 to 1, such as 0.3, not {value!r}.")
    return abs(float(value))  # -0.0 would make another key than 0.0


def whole_number(name: str, value: object, least: int) -> int:
    """`value` as an int, if it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def true_or_false(name: str, value: object) -> bool:
    """`value`, if it is one of the two. The text "false" would otherwise count as true."""
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return value
