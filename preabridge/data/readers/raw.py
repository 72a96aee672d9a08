"""What a reader finds, still in the user's ids, and the options that it is given."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from preabridge.arrays import Floats, Mask
from preabridge.tabular.columns import Column, Places
from preabridge.tabular.file import File


@dataclass(frozen=True)
class Options:
    columns: Sequence[str | int] | None = None
    first_users: int | None = None
    genres: str | None = None
    split_file: File | None = None
    has_scale: bool = False
    has_test: bool = False


@dataclass(frozen=True)
class Ratings:
    users: Column
    items: Column
    values: Floats

    @property
    def places(self) -> Places:
        return self.users.places

    def where(self, keep: Mask) -> Ratings:
        places = Places(self.places.source, self.places.labels[keep], self.places.unit)
        return Ratings(self.users.where(keep, places), self.items.where(keep, places), self.values[keep])


@dataclass(frozen=True)
class ItemCategories:
    source: str
    items: list[str]  # a row of `flags` each; may repeat
    names: list[str]
    flags: Mask


@dataclass(frozen=True)
class RatedItems:
    """What a categories file is read against, where it has no header or no ids."""

    ids: Collection[str]
    from_zero: bool


@dataclass(frozen=True)
class Raw:
    name: str
    ratings: Sequence[Ratings]
    test: Sequence[Ratings] = ()
    bounds: tuple[float, float] | None = None
    # These two are read only if the user gives no others.
    categories: Callable[[RatedItems], ItemCategories | None] = lambda rated: None
    attributes: Callable[[], pd.DataFrame | None] = lambda: None  # indexed by id, as text
    # Users and items that count even without a rating.
    users: Sequence[str] = ()
    items: Sequence[str] = ()
    items_from_zero: bool = False
    first_users: int | None = None
    files: Sequence[File | None] = ()
