"""Which splits a comparison runs on, and with which seeds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from preabridge.data.dataset import THESIS_TRAIN_RATIO, Dataset, Split
from preabridge.data.splitters import USUAL_SPLITTER, splitter_in
from preabridge.errors import InputError, fraction, whole_number
from preabridge.support.seeds import repeat_seed

MOST_FOLDS = 100
MOST_REPEATS = 1_000


@dataclass(frozen=True)
class Trial:
    repeat: int
    fold: int
    seed: int
    split: Split


@dataclass(frozen=True)
class Design:
    data: Dataset
    draw: Callable[[int], list[Split]]  # a repeat's splits, from its seed
    folds: int
    repeats: int
    seed: int
    split_kind: str
    fixed: bool = False  # whether every repeat has the same splits, but for ratings made at the same moment

    @classmethod
    def of(
        cls, given: object, folds: int | None, repeats: int | None, train_ratio: float | None, split_by: str, seed: int
    ) -> Design:
        seed = whole_number("seed", seed, 0)
        repeats = 1 if repeats is None else _count("repeats", repeats, 1, MOST_REPEATS)
        ratio_applies = train_ratio is not None or split_by != USUAL_SPLITTER
        if not isinstance(given, Dataset):
            splits = _splits(given)
            if folds is not None or ratio_applies:
                raise InputError("folds and train_ratio say how to split a data set, but this is split already.")
            kind = "a given split" if len(splits) == 1 else f"{len(splits)} given splits"
            return cls(splits[0].data, lambda _: splits, len(splits), repeats, seed, kind, fixed=True)
        if folds is not None:
            if ratio_applies:
                raise InputError(f"Give folds or {'split_by' if train_ratio is None else 'train_ratio'}, not both.")
            count = _count("folds", folds, 2, MOST_FOLDS)
            return cls(given, lambda drawn: given.folds(count, drawn), count, repeats, seed, f"{count} folds")
        if not ratio_applies and given.given_test is not None:
            return cls.of(given.split(), None, repeats, None, split_by, seed)
        ratio = THESIS_TRAIN_RATIO if train_ratio is None else fraction("train_ratio", train_ratio)
        splitter, values = splitter_in(split_by)
        kind = splitter.describe(ratio, values)
        return cls(
            given,
            lambda drawn: [given.split(ratio, drawn, by=split_by)],
            1,
            repeats,
            seed,
            kind,
            fixed=splitter.needs_times,
        )

    def __len__(self) -> int:
        return self.folds * self.repeats

    def __iter__(self) -> Iterator[Trial]:
        for repeat in range(1, self.repeats + 1):
            seed = repeat_seed(self.seed, repeat)
            for fold, split in enumerate(self.draw(seed), 1):
                yield Trial(repeat, fold, seed, split)

    def __str__(self) -> str:
        repeats = f", {self.repeats} repeats" if self.repeats > 1 else ""
        return f"{self.data.name}, scale {self.data.scale}, {self.split_kind}{repeats}, seed {self.seed}"


def _count(name: str, value: object, least: int, most: int) -> int:
    if (count := whole_number(name, value, least)) > most:
        raise InputError(f"The limit is {most:,} {name}; {count:,} is past it.")
    return count


def _splits(given: object) -> list[Split]:
    splits: list[Any] = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not splits or not all(isinstance(split, Split) for split in splits):
        raise InputError(
            f"Give a data set from load(), a split, or a list of splits, not this {type(given).__name__}. "
            "A perturbed copy keeps its split in .split."
        )
    first = splits[0].data
    for data in (split.data for split in splits):
        same_scale = (data.scale.minimum, data.scale.maximum) == (first.scale.minimum, first.scale.maximum)
        if not same_scale or not np.array_equal(data.user_ids, first.user_ids):
            raise InputError("Splits that are averaged must have the same users and scale. Compare these one by one.")
    return splits
