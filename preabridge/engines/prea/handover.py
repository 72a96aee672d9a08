"""Handing classes and ratings over to the bridge, for one fit."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.data.prea_files import MOST_USERS, fits_arff, write_prea_files
from preabridge.engines import jvm
from preabridge.engines.interface import Problem
from preabridge.engines.prea.model import bridge_class, java_ratings

ASCII_TEMPORARY_FOLDER = "/tmp"


def new_toolkit(preas: dict[str, bytes], own: dict[str, bytes], classpath: Sequence[Path] = ()) -> Any:
    """From class files by name. The user's `own` take the place of any of PREA's that have their names."""
    url = jvm.java_class("java.net.URL")
    toolkit = bridge_class("Toolkit")(url[:]([url(place.as_uri() + "/" * place.is_dir()) for place in classpath]))
    for name, content in (preas | own).items():
        toolkit.add(name, content, name in own)
    return toolkit


@contextmanager
def java_input(problem: Problem) -> Iterator[Any]:
    """The ratings as a `FittedModel` takes them. Their files last as long as the block."""
    with tempfile.TemporaryDirectory(prefix="preabridge-", dir=_temporary_folder(), ignore_cleanup_errors=True) as made:
        ratings = problem.train.union(problem.held_out)
        files = _write_files(problem, ratings, Path(made))
        parts = java_ratings(ratings), java_ratings(problem.held_out)
        yield bridge_class("Input")(*ratings.shape, problem.low, problem.high, *parts, *files)


def _temporary_folder() -> str:
    """Under a locale such as C, Java cannot open a path that has a letter beyond ASCII."""
    usual = tempfile.gettempdir()
    spelt = usual.encode(errors="replace").decode()  # as JPype takes no bytes that Python could not decode
    return usual if jvm.java_class("java.io.File")(spelt).isDirectory() else ASCII_TEMPORARY_FOLDER


def _write_files(problem: Problem, ratings: Matrix, folder: Path) -> tuple[str | None, str]:
    """The paths of the ARFF and the split file. There is no ARFF where PREA's reader could not take the ratings."""
    arff, split_file, held_out = folder / "ratings.arff", folder / "split.txt", problem.held_out
    if fits_arff(ratings.values) and ratings.shape[0] <= MOST_USERS:
        write_prea_files(problem.train, held_out, arff, split_file)
        return str(arff), str(split_file)
    np.savetxt(split_file, np.column_stack([held_out.users, held_out.items]) + 1, "%d", "\t")
    return None, str(split_file)
