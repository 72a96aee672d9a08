"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder. A name such as ~data stays as it is, where `Path.expanduser` would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
