"""Computing cells on a Dask cluster. Workers only compute; the client alone writes the store."""

from __future__ import annotations

import asyncio
import logging
import threading
import uuid
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

from preabridge.errors import EngineError
from preabridge.study.cells import Cell, CellRunner
from preabridge.study.store import CellRecord

try:
    import distributed
except ImportError as error:
    raise EngineError('A cluster needs Dask. In the clone, install it with: pip install ".[cluster]"') from error

CONNECT_SECONDS = 10


class _Delivery(distributed.WorkerPlugin):  # type: ignore[misc]
    """The scheduler hands a plugin to each worker once, also to one that joins or restarts later."""

    def __init__(self, runner: CellRunner) -> None:
        self.runner = runner
        self.version = version("preabridge")

    def setup(self, worker: Any) -> None:
        self.stop = threading.Event()

    def teardown(self, worker: Any) -> None:
        self.stop.set()


def _compute(cell: Cell, delivery_name: str) -> CellRecord:
    delivery = distributed.get_worker().plugins[delivery_name]
    if (installed := version("preabridge")) != delivery.version:
        raise EngineError(f"A worker has preabridge {installed}, and the client has {delivery.version}.")
    record: CellRecord = delivery.runner.compute(cell, delivery.stop)
    return record


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address, closed afterwards; a client of the caller's is left open."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EngineError(
            f"No Dask scheduler answers at {scheduler} ({error}). "
            "Start one with `dask scheduler`, and give its address as tcp://HOST:PORT."
        ) from error
    with _reconnecting_quietly(), client:
        yield client


@contextmanager
def _reconnecting_quietly() -> Iterator[None]:
    """Dask logs a traceback when it gives up on a lost scheduler, which we report ourselves."""

    def is_news(record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError | OSError))

    log = logging.getLogger("distributed.client")
    log.addFilter(is_news)
    try:
        yield
    finally:
        log.removeFilter(is_news)


def on_cluster(client: Any, runner: CellRunner, cells: Sequence[Cell]) -> Generator[CellRecord, None, None]:
    name = f"preabridge-{uuid.uuid4().hex}"
    pending: dict[Any, Cell] = {}
    # Dask logs a traceback if Ctrl-C lands just as one of its blocking calls begins, so another thread fetches.
    fetcher = ThreadPoolExecutor(1, thread_name_prefix="preabridge-fetch")
    try:
        if not client.nthreads():
            warnings.warn("The scheduler has no workers yet. The study starts when one joins.", stacklevel=2)
        _deliver(client, runner, name)
        keys = [f"{name}-{position}" for position in range(len(cells))]
        pending = dict(zip(client.map(_compute, cells, key=keys, delivery_name=name), cells, strict=True))
        for future in distributed.as_completed(pending, loop=client.loop):
            try:
                yield fetcher.submit(future.result).result()
            except distributed.KilledWorker as error:
                yield runner.failure(pending[future], error)
            del pending[future]
            future.release()
    except Exception as error:
        # What Dask raises depends on the call that was under way, and on how far the client has got with closing.
        if isinstance(error, CancelledError | OSError) or client.status != "running":
            raise EngineError("The scheduler was lost. Finished cells are stored: the same command resumes.") from error
        raise
    finally:
        if client.status == "running":
            with suppress(Exception):  # the scheduler may be going just now
                client.cancel(list(pending))
                client.unregister_worker_plugin(name)
        fetcher.shutdown()  # after cancelling, which ends a fetch that is still waiting


def _deliver(client: Any, runner: CellRunner, name: str) -> None:
    try:
        client.register_plugin(_Delivery(runner), name=name)
    except distributed.comm.CommClosedError:
        raise
    except Exception as error:
        raise EngineError(
            f"The study could not be sent to the workers ({type(error).__name__}: {error}). "
            "The scheduler and each worker need preabridge, and any module of your own that the study uses."
        ) from error
