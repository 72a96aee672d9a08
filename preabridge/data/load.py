"""`load`: from a name, a path or a Python object to a Dataset."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from preabridge.data.dataset import Dataset
from preabridge.data.readers import memory
from preabridge.data.readers.assemble import DUPLICATES, LoadedDataset, assemble
from preabridge.data.readers.delimited import read_ratings
from preabridge.data.readers.formats import attributes_from, categories_from, recognise
from preabridge.data.readers.prea import read_arff
from preabridge.data.readers.raw import Options, Raw
from preabridge.data.readers.yahoo import GENRES
from preabridge.data.synthetic import synthetic
from preabridge.errors import InputError, MissingFileError, unknown_name, whole_number
from preabridge.tabular.arff_sheet import is_arff
from preabridge.tabular.file import File
from preabridge.tabular.table import TableSource

if TYPE_CHECKING:
    from scipy.sparse import sparray, spmatrix

DEMO = "demo"


def load(
    source: TableSource | Dataset | sparray | spmatrix,
    *,
    categories: TableSource | Mapping[Any, Any] | None = None,
    scale: tuple[float, float] | None = None,
    test: TableSource | None = None,
    split_file: str | os.PathLike[str] | None = None,
    duplicates: str | None = None,
    columns: str | Sequence[str | int] | None = None,
    encoding: str | None = None,
    first_users: int | None = None,
    genres: str | None = None,
    user_attributes: TableSource | None = None,
) -> Dataset:
    """Read ratings from "demo", a data set's name, a folder, a zip, a file, a DataFrame or a sparse matrix.

    categories: each item's categories: a file, a DataFrame, or a dict of item to names.
    scale: the least and the greatest possible rating. Default: the layout's, or the ratings' range.
    test: test ratings; `source` is then the training set.
    split_file: PREA's list of the test ratings in an ARFF file.
    duplicates: for an item that a user rated twice, keep the "last" or the "mean". Default: refuse.
    columns: the user, item and rating columns, by name or by number from 1.
    encoding: of the files. Default: UTF-8.
    first_users: keep only so many users, in the order of their ids.
    genres: Yahoo! Music's genres as "given", or rolled up to the "top" level.
    user_attributes: a table with a row for each user.
    """
    if test is not None and split_file is not None:
        raise InputError("Give --test or --split-file, not both.")
    if encoding is not None and not isinstance(encoding, str):
        raise InputError(f"An encoding is a name, such as 'cp1252', not {encoding!r}.")
    for kind, name, known in (("rule for duplicates", duplicates, DUPLICATES), ("genres", genres, GENRES)):
        if name is not None and name not in known:
            raise unknown_name(kind, name, known)
    if genres is not None and categories is not None:
        raise InputError("Give --genres or --categories, not both.")
    bounds = None if scale is None else _bounds(scale)
    if isinstance(categories, Mapping | pd.Series):
        categories = pd.DataFrame(list(categories.items()), columns=["item", "categories"], dtype=object)
    tables = [_table(table, encoding) for table in (test, categories, user_attributes)]
    options = Options(
        columns=None if columns is None else _columns(columns),
        first_users=None if first_users is None else whole_number("first_users", first_users, 1),
        genres=genres,
        split_file=None if split_file is None else File.at(split_file, encoding),
        has_scale=scale is not None,
        has_test=test is not None,
    )
    found = _find(source) if isinstance(source, str | os.PathLike) else source
    given = (categories, user_attributes, duplicates, encoding)
    if isinstance(found, Dataset) and options == Options() and all(option is None for option in given):
        return found
    files = [table for table in tables if isinstance(table, File)]
    if encoding is not None and not (files or isinstance(found, Path)):
        raise InputError("--encoding applies to files, and none is read here.")

    raw = _with_tables(_reader(found, options, encoding)(options), options, *tables)
    raw = replace(raw, bounds=bounds or raw.bounds, first_users=options.first_users or raw.first_users)
    paths = [file.path.resolve() for file in (*raw.files, *files) if file]
    return assemble(raw, duplicates, [*paths, *(found.files if isinstance(found, LoadedDataset) else ())])


def _find(source: str | os.PathLike[str]) -> Path | Dataset:
    """A path that exists wins over a data set's name, but not over "demo": results are often put there."""
    if source == DEMO:
        return synthetic()
    path, name = Path(os.path.expanduser(source)), os.fspath(source)  # noqa: PTH111
    if name and os.path.exists(path):  # noqa: PTH110 (Path's own raises on a name that is too long)
        return path
    from preabridge.data import download

    if name in download.DATASETS:
        return download.fetch(name)
    names = [DEMO, *download.DATASETS]
    beside = [str(other) for other in path.parent.glob("*")] if path.parent.is_dir() else []
    nearest = get_close_matches(name.lower(), names, n=1) or get_close_matches(str(path), beside, 1, 0.85)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise MissingFileError(
        f"There is no file, folder or data set {name!r}.{hint} Data sets by name: {', '.join(names)}."
    )


def _reader(source: object, options: Options, encoding: str | None) -> Callable[[Options], Raw]:
    if isinstance(source, Path):
        layout, folder = recognise(source, encoding)
        _refuse_unused(options, layout.name, layout.takes)
        return partial(layout.read, folder)
    if isinstance(source, pd.DataFrame):
        _refuse_unused(options, "a DataFrame", ["columns"])
        return partial(memory.read_frame, source)
    if isinstance(source, Dataset):
        _refuse_unused(options, source.name, [])
        return partial(memory.read_dataset, source)
    # Whoever has a sparse matrix has imported SciPy; nobody else should wait for it.
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(source):
        _refuse_unused(options, "a sparse matrix", [])
        return partial(memory.read_sparse, source)
    raise InputError(
        f"Cannot load a {type(source).__name__}. Give a name, a path, a DataFrame or a SciPy sparse matrix."
    )


def _refuse_unused(options: Options, source: str, takes: Collection[str]) -> None:
    uses = {
        "columns": options.columns and not options.has_test and "tables with a row for each rating",
        "genres": options.genres and "Yahoo! Music",
        "split_file": options.split_file and "ARFF files (give other test ratings with --test)",
    }
    for option, use in uses.items():
        if use and option not in takes:
            raise InputError(f"--{option.replace('_', '-')} applies to {use}, not to {source}.")


def _with_tables(
    raw: Raw,
    options: Options,
    test: File | pd.DataFrame | None,
    categories: File | pd.DataFrame | None,
    attributes: File | pd.DataFrame | None,
) -> Raw:
    if test is not None:
        if raw.test:
            raise InputError(f"{raw.name} comes with its own test ratings, so --test does not apply.")
        if isinstance(test, File) and is_arff(test):
            held_out = read_arff(test, options)
            users, items = [*raw.users, *held_out.users], [*raw.items, *held_out.items]
            raw = replace(raw, test=held_out.ratings, users=users, items=items)
        else:
            raw = replace(raw, test=[read_ratings(test, options, "The test DataFrame")])
    if categories is not None:
        raw = replace(raw, categories=partial(categories_from, categories))
    if attributes is not None:
        raw = replace(raw, attributes=partial(attributes_from, attributes))
    return raw


def _table(source: object, encoding: str | None) -> File | pd.DataFrame | None:
    return source if source is None or isinstance(source, pd.DataFrame) else File.at(source, encoding)


def _bounds(scale: object) -> tuple[float, float]:
    ends = list(scale) if isinstance(scale, Collection) else []
    if len(ends) != 2 or not all(isinstance(end, Real) and math.isfinite(end) for end in ends) or ends[0] >= ends[1]:
        raise InputError(f"A scale is two numbers, the smaller first, such as (1, 5), not {scale!r}.")
    return float(ends[0]), float(ends[1])


def _columns(columns: object) -> list[str | int]:
    given = columns.split(",") if isinstance(columns, str) else columns
    names = [str(name).strip() for name in given] if isinstance(given, Collection) else []
    if len(names) != 3 or not all(names):
        raise InputError(f"--columns takes three names or numbers, as USER,ITEM,RATING, not {columns!r}.")
    return [int(name) if name.isdecimal() else name for name in names]
