"""What is installed, and how to mend what is missing."""

import platform
from collections.abc import Callable, Iterator
from importlib.metadata import version
from importlib.util import find_spec
from os import PathLike

from preabridge.data import download
from preabridge.data.synthetic import synthetic
from preabridge.engines import jvm
from preabridge.engines.algorithms import ALGORITHMS
from preabridge.engines.choice import BuiltinEngine
from preabridge.engines.prea.engine import PreaEngine
from preabridge.errors import InputError, PreabridgeError
from preabridge.evaluation.scoring import score
from preabridge.models.choice import recommender


def _java() -> Iterator[str]:
    yield f"Java {jvm.java_version()}, from {jvm.find_library()}"
    yield f"Heap of up to {jvm.heap_bytes() >> 20:,} MB ({jvm.HEAP_SETTING} changes it)"


def _builtin() -> Iterator[str]:
    trial = score(synthetic(20, 30, 200).split(), recommender("userbased"), BuiltinEngine(), seed=0)
    yield f"A trial on synthetic data ran: {trial.status}"
    refusals = {}
    for name in ALGORITHMS:
        try:
            recommender(name).check(BuiltinEngine())
        except InputError as refusal:
            refusals[name] = str(refusal)
    yield f"Can run: {', '.join(name for name in ALGORITHMS if name not in refusals)}"
    yield from refusals.values()


def _data_sets() -> Iterator[str]:
    yield "demo: synthetic, always there"
    for name in download.DATASETS:
        yield f"{name}: {download.cached(name) or f'not fetched (preabridge data fetch {name})'}"


def _cluster() -> Iterator[str]:
    yield "Dask is installed" if find_spec("distributed") else 'Needs Dask: in the clone, pip install ".[cluster]"'


def doctor(prea: str | PathLike[str] | None = None) -> bool:
    """Print which JVM, engines and data sets were found, and how to mend what is missing.

    Args:
        prea: Where the original PREA is. Without it, PREA_HOME is tried, and a missing original is no fault.

    Returns:
        Whether all is well.

    Example:
        >>> import preabridge as pb
        >>> pb.doctor()  # doctest: +ELLIPSIS
        preabridge ...
        True
    """
    sections: list[tuple[str, Callable[[], Iterator[str] | list[str]], bool]] = [
        ("JVM", _java, True),
        ("Built-in engine", _builtin, True),
        ("Original PREA", lambda: PreaEngine.find(prea).describe(), prea is not None),
        ("Data sets", _data_sets, True),
        ("Clusters", _cluster, False),
    ]
    lines, healthy = [f"preabridge {version('preabridge')}, on Python {platform.python_version()}"], True
    for title, examine, needed in sections:
        try:
            found = list(examine())
        except PreabridgeError as error:
            found, healthy = [f"Not available. {error}"], healthy and not needed
        lines += ["", title, *(f"  {line}" for line in found)]
    print("\n".join(lines))
    return healthy
