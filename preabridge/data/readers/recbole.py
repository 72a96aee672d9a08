"""RecBole's atomic files: NAME.inter, NAME.item and NAME.user."""

from preabridge.data.readers.delimited import read_ratings
from preabridge.data.readers.folder import Folder
from preabridge.data.readers.headers import CATEGORY, is_named
from preabridge.data.readers.movielens import WHOLE_STARS
from preabridge.data.readers.raw import Options, Raw

INTERACTIONS = r".+\.inter"


def is_recbole(folder: Folder) -> bool:
    return bool(folder.matching(INTERACTIONS))


def read_recbole(folder: Folder, options: Options) -> Raw:
    data = folder.only(INTERACTIONS)
    name = data.name[: -len(".inter")]
    stems = name, name.rpartition(".")[0]  # NAME.train.inter goes with NAME.item
    items, users = (folder.get(*(f"{stem}.{kind}" for stem in stems)) for kind in ("item", "user"))
    bounds = WHOLE_STARS if name in ("ml-100k", "ml-1m") else None
    return Raw(name, [read_ratings(data, options)], [data], bounds, items, users, _lacks_categories)


def _lacks_categories(header: list[str]) -> bool:
    return not any(is_named(cell, CATEGORY) for cell in header)
