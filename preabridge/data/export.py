"""Writes a data set or a split as CSV, or as PREA's ARFF with a split file."""

import os
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from preabridge.arrays import Floats
from preabridge.data.categories import Categories
from preabridge.data.dataset import Dataset, LoadedDataset, Split
from preabridge.data.prea_files import require_fit, write_prea_files
from preabridge.data.published import held_out
from preabridge.errors import InputError, unknown_name
from preabridge.files import spare_inputs, written_whole
from preabridge.tabular.spelling import folded
from preabridge.tabular.spreadsheet import csv_text

FORMATS = "csv", "arff"


def export(
    what: Dataset | Split, folder: str | os.PathLike[str], format: str = "csv", *, times: bool = False
) -> list[Path]:
    """Write a data set or a split into a folder that `load` reads back.

    All the files are written, or none. They hold no scale, titles or user attributes.

    Args:
        what: A data set or a split. A data set keeps the split that came with it. One without is written whole as
            CSV, and split half and half for ARFF.
        folder: Where to write. It is made if it does not exist.
        format: "csv" writes ratings.csv, or train.csv and test.csv, and categories.csv if there are categories.
            "arff" writes NAME.arff and NAME_split.txt, which the original PREA reads.
        times: Whether to give the CSV files a fourth column, timestamp, with each rating's time as a number.

    Returns:
        The paths of the files written.

    Raises:
        InputError: The format is unknown; there are no times to write; a file that the data was read from would be
            overwritten; or PREA would misread the ARFF file, as it takes only whole ratings from 1 to 9 and fewer
            than 500,000 users.

    Example:
        >>> import preabridge as pb
        >>> data = pb.load("demo")
        >>> [path.name for path in pb.export(data.split(0.8), "exported")]
        ['train.csv', 'test.csv', 'categories.csv']
        >>> pb.load("exported").content_hash == data.content_hash
        True
    """
    if not isinstance(what, Dataset | Split):
        raise InputError(f"Can export a Dataset or a Split, not a {type(what).__name__}.")
    if format not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    if times and format != "csv":
        raise InputError("Times can be exported only as CSV.")
    if isinstance(what, Dataset) and (format == "arff" or what.given_test is not None):
        what = what.split()
    if isinstance(what, Split) and format == "arff":
        return _export_arff(what, Path(folder))
    return _export_csv(what, Path(folder), times)


def _export_csv(what: Dataset | Split, folder: Path, times: bool) -> list[Path]:
    data = what.data if isinstance(what, Split) else what
    tables = {"train": what.train, "test": what.test} if isinstance(what, Split) else {"ratings": data.ratings}
    if times:
        for table, column in zip(tables.values(), _times(what), strict=True):
            table["timestamp"] = column
    for table in tables.values():
        for name in table.columns[2:]:
            if (table[name] % 1 == 0).all():
                table[name] = table[name].astype(np.int64)
    if data.categories is not None:
        tables["categories"] = _categories_table(data, data.categories)
    paths = _paths(data, folder, [f"{name}.csv" for name in tables])
    with written_whole(*paths) as drafts:
        for table, draft in zip(tables.values(), drafts, strict=True):
            draft.write_text(csv_text(table), encoding="utf-8", newline="")
    return paths


def _times(what: Dataset | Split) -> list[Floats]:
    if isinstance(what, Dataset):
        return [what.require_times()]
    what.data.require_times()
    train, test = what.train_times, what.test_times
    if train is None or test is None:
        raise InputError("This split has ratings that were added to the data, as forged ones are, and so have no time.")
    return [train, test]


def _categories_table(data: Dataset, categories: Categories) -> pd.DataFrame:
    """Names joined by bars or, where names could be split or merged on reading, a matrix of 0 and 1."""
    alike = len({folded(name, label=True) for name in categories.names}) < len(categories)
    if alike or any(re.search(r"[|,;\[]", name) for name in categories.names):
        table = pd.DataFrame(categories.flags.astype(np.int8), columns=list(categories.names))
        table.insert(0, "item_id" if "item" in categories.names else "item", data.item_ids)
        return table
    rows, row_of_item = categories.distinct
    names = np.array(categories.names, object)
    cells = np.array(["|".join(names[row]) for row in rows], object)
    return pd.DataFrame({"item": data.item_ids, "categories": cells[row_of_item]})


def _export_arff(split: Split, folder: Path) -> list[Path]:
    if both := len(split.test_matrix) - len(held_out(split)):
        raise InputError(f"PREA's files cannot hold the {both:,} pairs that are both trained on and tested. Use CSV.")
    data = split.data
    ratings = split.train_matrix.union(split.test_matrix)
    require_fit(ratings)
    name = re.sub(r"[^\w.-]+", "_", data.name).strip("_.-")[:100] or "ratings"
    arff, split_file = _paths(data, folder, [f"{name}.arff", f"{name}_split.txt"])
    low, high = ratings.values.min(), ratings.values.max()
    if (low, high) != (data.scale.minimum, data.scale.maximum):
        warnings.warn(
            f"PREA on its own takes the scale from the ratings: {low:g} to {high:g} in {arff.name}, "
            f"not {data.scale}. Its numbers will differ where they depend on the scale.",
            stacklevel=3,
        )
    write_prea_files(split.train_matrix, split.test_matrix, arff, split_file, data.user_ids, data.item_ids)
    return [arff, split_file]


def _paths(data: Dataset, folder: Path, names: list[str]) -> list[Path]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to write into.")
    for name in names:
        spare_inputs("The export", folder / name, data.files if isinstance(data, LoadedDataset) else ())
    return [folder / name for name in names]
