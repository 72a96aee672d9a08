"""RecBole's atomic files: NAME.inter, NAME.item and NAME.user."""

from preabridge.data.readers.attributes import read_attributes
from preabridge.data.readers.categories import read_categories
from preabridge.data.readers.delimited import read_ratings
from preabridge.data.readers.folder import Folder
from preabridge.data.readers.headers import CATEGORY, is_named
from preabridge.data.readers.movielens import WHOLE_STARS
from preabridge.data.readers.raw import ItemCategories, Options, RatedItems, Raw
from preabridge.tabular.sheet import TextSheet

INTERACTIONS = r".+\.inter"


def is_recbole(folder: Folder) -> bool:
    return bool(folder.matching(INTERACTIONS))


def read_recbole(folder: Folder, options: Options) -> Raw:
    data = folder.only(INTERACTIONS)
    name = data.name[: -len(".inter")]
    stems = name, name.rpartition(".")[0]  # NAME.train.inter goes with NAME.item
    items, users = (folder.get(*(f"{stem}.{kind}" for stem in stems)) for kind in ("item", "user"))

    def categories(rated: RatedItems) -> ItemCategories | None:
        if items and any(is_named(cell, CATEGORY) for cell in TextSheet(items).top):
            return read_categories(items, rated)
        return None

    return Raw(
        name,
        [read_ratings(data, options)],
        bounds=WHOLE_STARS if name in ("ml-100k", "ml-1m") else None,
        categories=categories,
        attributes=lambda: read_attributes(users) if users and len(TextSheet(users).top) > 1 else None,
        files=[data, items, users],
    )
