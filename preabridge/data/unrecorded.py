"""Folders that version 0.1.0 wrote. They have no record, so what they are is told from their files."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from preabridge.data.dataset import Dataset
from preabridge.data.prea_files import RELATION
from preabridge.data.published import SPLIT_ANEW, PublishedData, PublishedSplit, Recipe
from preabridge.data.readers.folder import Folder
from preabridge.tabular.file import File
from preabridge.tabular.table import open_sheet

RISKS, RISKS_HEADER = "risks.csv", "user,perturbed,risk_before,promised_risk,realised_risk,suppressed,forged,"


def files_left(folder: Path, wanted: Collection[str]) -> set[str]:
    """The names of those that a new export replaces. CSV is known only in a study's cell, or by the risks after it."""

    def starts(name: str, text: str) -> bool:
        return (folder / name).is_file() and _starts(File(folder / name), text)

    def written(name: str) -> float:
        return (folder / name).stat().st_mtime

    is_cell = re.search(r"/cells/repeat-\d+/[^/]+$", folder.absolute().as_posix())
    is_perturbed = starts(RISKS, RISKS_HEADER)
    names = {RISKS} if is_perturbed else set()
    if is_cell or is_perturbed:
        # A ratings.csv beside a train.csv may be what was perturbed.
        tables = ("train.csv", "test.csv") if (folder / "train.csv").exists() else ("ratings.csv",)
        found = [name for name in tables if starts(name, "user,item,rating\n")]
        found += ["categories.csv"] if starts("categories.csv", "item") else []
        names |= {name for name in found if is_cell or written(name) <= written(RISKS)}
    for arff in folder.glob("*.arff"):
        if (is_cell or is_perturbed or arff.name in wanted) and starts(arff.name, f"@RELATION {RELATION}\n"):
            names |= {arff.name, f"{arff.stem}_split.txt"}
    return names


def guarded_if_perturbed(data: Dataset, ratings: File, folder: Folder) -> Dataset:
    """`data` was read from `ratings`. The real ratings were not kept, so where pairs changed no list can be scored."""
    risks = folder.get(RISKS)
    if ratings != folder.get("train.csv", "ratings.csv") or not risks or not _starts(risks, RISKS_HEADER):
        return data
    recipe = Recipe(seeded=True)
    published = PublishedData.of(
        data,
        recipes=(recipe,),
        why_not_to_publish="version 0.1.0 made it, with a seed that can be guessed. Perturb the real data again.",
        why_not_to_split=f"{ratings} holds perturbed ratings, as {RISKS} beside it shows. {SPLIT_ANEW}",
    )
    if data.given_test is None:
        return published
    split = data.split()
    moved = any(column.numbers().any() for column in open_sheet(risks).columns([5, 6], header=True))
    parts = data, split.train_matrix, split.test_matrix
    return replace(
        published, experiment=PublishedSplit(*parts, real=split, blind=False, shuns_test=moved, recipe=recipe)
    )


def _starts(file: File, text: str) -> bool:
    return file.content().getvalue().startswith(text.encode())
