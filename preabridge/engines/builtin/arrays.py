"""Whole arrays across the bridge. What is made from a matrix or a problem is kept for as long as that lives."""

from typing import Any

import jpype
import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.interface import Problem
from preabridge.support.arrays import Counts, Floats, Indices
from preabridge.support.cache import kept_with_first_argument


def engine_class(name: str) -> Any:
    return jvm.java_class(f"preabridge.engine.{name}")


def to_java(values: Floats) -> Any:
    return jpype.JDouble[:](np.ascontiguousarray(values, np.float64))


def java_indices(indices: Indices | Counts) -> Any:
    return jpype.JInt[:](np.ascontiguousarray(indices, np.int32))


def from_java(values: Any) -> Floats:
    return np.array(values, np.float64)


@kept_with_first_argument
def java_rows(matrix: Matrix) -> Any:
    starts, items = java_indices(matrix.starts), java_indices(matrix.items)
    return engine_class("Rows")(starts, items, to_java(matrix.values), int(matrix.shape[1]))


@kept_with_first_argument
def java_problem(problem: Problem) -> Any:
    ratings = java_rows(problem.train), java_rows(problem.held_out)
    return engine_class("Problem")(*ratings, problem.low, problem.high, problem.bare)
