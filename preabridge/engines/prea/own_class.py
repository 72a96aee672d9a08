"""A user's own Java recommender, run among the classes of the original PREA."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jpype
import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.interface import Model, Predictions, Problem, Stop
from preabridge.engines.prea.classpath import ClassPath
from preabridge.engines.prea.handover import java_input, new_toolkit
from preabridge.engines.prea.location import Installation
from preabridge.engines.prea.model import BridgedModel, ask, bridge_class, checked_output, quoted
from preabridge.errors import InputError
from preabridge.support.arrays import Floats

Argument = bool | int | float | str

JAVA_TYPES = {bool: jpype.JBoolean, int: jpype.JLong, float: jpype.JDouble, str: str}
MOST_NAMED = 3


@dataclass(frozen=True)
class OwnClass:
    name: str
    arguments: tuple[Argument, ...]
    classpath: ClassPath
    installation: Installation

    def check(self) -> list[str]:
        """Raise InputError if it cannot be made; otherwise give any cautions."""
        toolkit, replaced = _toolkit(self.name, self.classpath, self.installation)
        if (refusal := jvm.call(lambda flag: self._in_java().refusal(toolkit))) is not None:
            raise InputError(f"{self.name} cannot be run: {refusal}.")
        if not replaced:
            return []
        named = ", ".join(replaced[:MOST_NAMED]) + (" and more" if len(replaced) > MOST_NAMED else "")
        return [f"{self.name} runs with its class path's own version of PREA's {named}."]

    def fit(self, problem: Problem, seed: int, stop: Stop = None) -> Model:
        self.check()
        toolkit, _ = _toolkit(self.name, self.classpath, self.installation)

        def job(flag: Any) -> Model:
            with java_input(problem) as given:
                fitted = bridge_class("FittedModel")(toolkit, given, seed)
                result = fitted.fitOwn(self._in_java(), flag)
            printed = checked_output(result, self.name, "while fitting")
            return _OwnClassModel(fitted, problem, printed, None, float(result.seconds), self.name)

        return jvm.call(job, stop)

    def _in_java(self) -> Any:
        arguments = [JAVA_TYPES[type(value)](value) for value in self.arguments]
        return bridge_class("OwnClass")(self.name, jvm.java_class("java.lang.Object")[:](arguments))


@dataclass(frozen=True)
class _OwnClassModel(BridgedModel):
    """The class never sees a test rating, so it cannot use one by mistake, and its own metrics mean nothing."""

    name: str

    def _predict_held_out(self, stop: Stop) -> Predictions:
        values, printed = self._ask(self.fitted.predict, self.problem.held_out, stop)
        return Predictions(values, notes=quoted(self.name, list(dict.fromkeys(self.printed + printed))))

    def _predict_others(self, pairs: Matrix, stop: Stop) -> Floats:
        self._held_out(stop)  # always first, as in PREA, in case evaluating changes the model
        return self._ask(self.fitted.predictByRows, pairs, stop)[0]

    def _ask(self, method: Any, pairs: Matrix, stop: Stop) -> tuple[Floats, list[str]]:
        result = ask(method, pairs, stop)
        printed = checked_output(result, self.name, "while predicting")
        values = np.array(result.predictions, np.float64)
        if missing := np.count_nonzero(values == 0):
            problem = (
                f"{self.name} gave no prediction for {missing:,} of {len(values):,} pairs. evaluate must store one for "
                "every cell of its matrix, even where the user or item has no training rating. "
                "PREA's matrices cannot hold a prediction of exactly 0."
            )
            raise InputError(" ".join([problem, *quoted(self.name, printed)]))
        return values, printed


@lru_cache(maxsize=4)
def _toolkit(name: str, classpath: ClassPath, installation: Installation) -> tuple[Any, list[str]]:
    """With the names of the classes of PREA's that the user's replace, other than the one named."""
    preas, files = installation.read(), classpath.read(name)
    named = {one for one in files if one == name or one.startswith(f"{name}$")}
    own = {one: content for one, content in files.items() if one in named or content != preas.get(one)}
    return new_toolkit(preas, own, classpath.places), sorted(own.keys() & preas.keys() - named)
