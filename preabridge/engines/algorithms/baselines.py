"""The recommenders that are no more than a mean, a constant or a draw."""

from preabridge.engines.algorithms.base import ITEM_MEANS, USER_MEANS, PreaAlgorithm, Rating
from preabridge.engines.builtin.model import fit_in_java
from preabridge.engines.interface import Model, Problem, Stop


class Constant(PreaAlgorithm):
    summary = "One value for all: the middle of the scale, unless given"
    parameters = (Rating("value"),)
    prea_class = "baseline.Constant"

    def fit(self, problem: Problem, seed: int, stop: Stop = None) -> Model:
        return fit_in_java("Baseline.constant", problem, stop, self._value(problem))

    def prea_arguments(self, problem: Problem) -> list[object]:
        return [self._value(problem)]

    def reads_values(self) -> bool:
        return False

    def _value(self, problem: Problem) -> float:
        if self.values["value"] is not None:
            return float(self.values["value"])
        middle = (problem.low + problem.high) / 2
        return middle if self.mended else middle // 1


class Average(PreaAlgorithm):
    summary = "The mean of all training ratings"
    prea_class = "baseline.Average"

    def fit(self, problem: Problem, seed: int, stop: Stop = None) -> Model:
        return fit_in_java("Baseline.average", problem, stop)


class UserAverage(PreaAlgorithm):
    summary = "The user's mean"
    prea_class = "baseline.UserAverage"

    def fit(self, problem: Problem, seed: int, stop: Stop = None) -> Model:
        return fit_in_java("Baseline.userAverage", problem, stop)

    def prea_arguments(self, problem: Problem) -> list[object]:
        return [USER_MEANS]


class ItemAverage(PreaAlgorithm):
    summary = "The item's mean"
    prea_class = "baseline.ItemAverage"

    def fit(self, problem: Problem, seed: int, stop: Stop = None) -> Model:
        return fit_in_java("Baseline.itemAverage", problem, stop)

    def prea_arguments(self, problem: Problem) -> list[object]:
        return [ITEM_MEANS]


class Random(PreaAlgorithm):
    summary = "Uniform over the scale"
    prea_class = "baseline.Random"
    other_pairs = "singly"

    def fit(self, problem: Problem, seed: int, stop: Stop = None) -> Model:
        return fit_in_java("Baseline.random", problem, stop, seed)

    def reads_values(self) -> bool:
        return False
