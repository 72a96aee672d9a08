"""A saved model: NumPy's zip of arrays, one of which is a header in JSON. Nothing in it is pickled, or run."""

import json
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preabridge import __version__
from preabridge.arrays import Floats
from preabridge.data.dataset import Dataset, Split
from preabridge.data.matrix import Matrix
from preabridge.data.published import held_out
from preabridge.data.scale import Scale
from preabridge.engines.interface import Model
from preabridge.errors import InputError, MissingFileError
from preabridge.files import written_whole
from preabridge.models.interface import Recommender

KIND, FORMAT_VERSION = "preabridge model", 1
LEARNT = "learnt_"
PARTS = ("users", "items", "values")
SAMPLE_SIZE = 50
DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError, IndexError, EOFError, RuntimeError, OSError)


@dataclass(frozen=True)
class Origin:
    """How a model came to be."""

    engine: str
    engine_details: dict[str, str]
    seed: int
    rounds: int | None


@dataclass(frozen=True)
class Saved:
    recipe: dict[str, Any]  # from `Recommender.recipe`
    label: str
    origin: Origin
    split: Split
    learnt: dict[str, Floats]  # empty where the model must be fitted again
    sample: Matrix  # some predictions, which such a fit must repeat


def write_model(path: Path, model: Model, recommender: Recommender, split: Split, origin: Origin) -> Path:
    data, recipe, learnt = split.data, recommender.recipe(), model.learnt()
    header = {
        "kind": KIND,
        "format": FORMAT_VERSION,
        "preabridge": __version__,
        "recipe": recipe,
        "label": recommender.label,
        "origin": asdict(origin),
        "data": data.name,
        "scale": asdict(data.scale),
        "user_ids": data.user_ids.tolist(),
        "item_ids": data.item_ids.tolist(),
        "item_titles": None if data.item_titles is None else data.item_titles.tolist(),
    }
    arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    ratings = {"train": split.train_matrix, "held_out": held_out(split), "sample": _sample(model, split, bool(learnt))}
    arrays |= {f"{name}_{part}": getattr(matrix, part) for name, matrix in ratings.items() for part in PARTS}
    arrays |= {LEARNT + name: array for name, array in learnt.items()}
    with written_whole(path) as (draft,), draft.open("wb") as file:
        np.savez(file, **arrays)
    return path


def _sample(model: Model, split: Split, empty: bool) -> Matrix:
    """Of the held-out pairs if there are any, since some of PREA's models predict no others."""
    pairs = held_out(split) if len(held_out(split)) else split.train_matrix
    pairs = pairs.where((np.arange(len(pairs)) % (len(pairs) // SAMPLE_SIZE + 1) == 0) & (not empty))
    return pairs.with_values(model.predict(pairs).values) if len(pairs) else pairs


def read_model(path: Path) -> Saved:
    if not path.is_file():
        raise MissingFileError(f"There is no model file {path}.")
    with path.open("rb") as file:
        try:
            if part := zipfile.ZipFile(file).testzip():
                raise ValueError(f"{part} fails its checksum")
            file.seek(0)
            arrays = np.load(file, allow_pickle=False)
            header = json.loads(arrays["header"].tobytes())
            if header["kind"] != KIND:
                raise ValueError("its header is another program's")
            if header["format"] <= FORMAT_VERSION:
                return _saved(header, dict(arrays))
        except DAMAGE as error:
            raise damaged(path, error) from error
    raise InputError(f"{path} has format {header['format']}, from a later preabridge. Upgrade to open it.")


def damaged(path: Path, cause: Exception) -> InputError:
    return InputError(f"{path} is damaged, or is not a model that preabridge saved: {cause}.")


def _saved(header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Saved:
    users, items = _ids(header["user_ids"]), _ids(header["item_ids"])
    titles = None if header["item_titles"] is None else np.array(header["item_titles"], object).reshape(len(items))
    train, tested, sample = (
        _matrix(arrays, name, (len(users), len(items))) for name in ("train", "held_out", "sample")
    )
    ratings = train.union(tested) if len(tested) else train
    data = Dataset(header["data"], ratings, users, items, Scale(**header["scale"]), item_titles=titles)
    learnt = {name.removeprefix(LEARNT): array for name, array in arrays.items() if name.startswith(LEARNT)}
    if len(ratings) and not learnt and not len(sample):
        raise ValueError("what was learnt is missing")
    return Saved(
        header["recipe"], header["label"], Origin(**header["origin"]), Split(data, train, tested), learnt, sample
    )


def _ids(ids: list[Any]) -> NDArray[Any]:
    if len(set(ids)) < len(ids):
        raise ValueError("it lists an id twice")
    return np.array(ids, object if isinstance(ids[0], str) else np.int64)


def _matrix(arrays: dict[str, NDArray[Any]], name: str, shape: tuple[int, int]) -> Matrix:
    """Compiled loops trust these indices."""
    users, items, values = (arrays[f"{name}_{part}"] for part in PARTS)
    pairs = np.ravel_multi_index((users, items), shape)
    if (
        not users.shape == items.shape == values.shape == (len(pairs),)
        or (np.diff(pairs) <= 0).any()
        or not np.isfinite(values).all()
    ):
        raise ValueError(f"its {name} ratings are out of order, or not finite")
    return Matrix(users.astype(np.int32), items.astype(np.int32), values.astype(np.float64), shape)
