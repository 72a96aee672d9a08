"""What a comparison's columns of results mean. A study's table carries this in its column `measures`."""

from __future__ import annotations

from dataclasses import dataclass

from preabridge.evaluation.metrics import find_metric

# A measure's name with these endings gives the columns of its interval and its test.
ENDINGS = ("_low", "_high", "_difference", "_p", "_p_holm")


@dataclass(frozen=True)
class Measure:
    name: str
    heading: str
    higher_is_better: bool | None = None  # None where neither way is better, as for a count
    is_share: bool = False  # and so shown as a percentage
    of_lists: bool = False
    of_predictions: bool = False

    @classmethod
    def of_metric(cls, name: str) -> Measure | None:
        """None if no metric has that name."""
        if (metric := find_metric(name)) is None:
            return None
        of_lists = metric.cut_off > 0
        return cls(name, metric.heading, metric.higher_is_better, of_lists=of_lists, of_predictions=not of_lists)

    def text(self, value: float) -> str:
        return f"{value:z,.2%}" if self.is_share else f"{value:.4f}"

    def difference(self, value: float) -> str:
        return f"{value * 100:+z,.2f} points" if self.is_share else f"{value:+.4f}"
