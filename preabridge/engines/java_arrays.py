"""Whole arrays across the bridge, for the built-in engine and the metrics. Use these inside `jvm.call`."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import jpype
import numpy as np

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.engines import jvm

Key = TypeVar("Key")


class Prepared(Generic[Key]):
    """Java objects made from immutable Python ones, each kept for as long as its source lives."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._made: WeakKeyDictionary[Key, dict[object, Any]] = WeakKeyDictionary()

    def get(self, source: Key, make: Callable[[], Any], variant: object = None) -> Any:
        with self._lock:
            variants = self._made.setdefault(source, {})
        # Made outside the lock: two threads may both make it, but neither waits for unrelated work.
        return variants[variant] if variant in variants else variants.setdefault(variant, make())


_rows: Prepared[Matrix] = Prepared()


def engine_class(name: str) -> Any:
    return jvm.java_class(f"preabridge.engine.{name}")


def to_java(values: Floats) -> Any:
    return jpype.JDouble[:](np.ascontiguousarray(values, np.float64))


def from_java(values: Any) -> Floats:
    return np.array(values, np.float64)


def java_rows(matrix: Matrix) -> Any:
    def make() -> Any:
        starts, items = (jpype.JInt[:](np.ascontiguousarray(part, np.int32)) for part in (matrix.starts, matrix.items))
        return engine_class("Rows")(starts, items, to_java(matrix.values), int(matrix.shape[1]))

    return _rows.get(matrix, make)
