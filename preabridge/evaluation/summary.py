"""Turning the scores on each split into one row for each algorithm."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from preabridge.arrays import Floats
from preabridge.evaluation import statistics
from preabridge.evaluation.design import Design
from preabridge.evaluation.metrics import METRICS
from preabridge.evaluation.scoring import Score
from preabridge.wording import joined_by_and


class Tally:
    """One algorithm's running results. It keeps no predictions, so memory does not grow with the splits."""

    def __init__(self, label: str, users: int, cautions: Sequence[str]) -> None:
        self.label = label
        self.engine = ""
        self.metrics: list[list[float]] = []
        self.seconds: list[float] = []
        self.fallbacks: list[int | None] = []
        self.reasons: list[str] = []
        self.notes = list(cautions)
        self.cold_predictions = 0
        self.test_ratings = 0
        self.tested = np.zeros(users, np.bool_)
        self.most_untested = 0
        self._gap_sums: Floats | float = 0.0
        self._gap_counts: Floats | float = 0.0

    def add(self, score: Score) -> None:
        self.engine = score.engine
        self.metrics.append(list(score.metrics.values()))
        self.seconds.append(score.seconds)
        self.fallbacks.append(score.fallbacks)
        self.notes += score.notes
        self.cold_predictions += score.cold_predictions
        self.test_ratings += len(score.split.test_matrix)
        self.tested |= score.split.test_matrix.user_counts > 0
        self.most_untested = max(self.most_untested, len(self.tested) - score.tested_users)
        if score.status != "ok":
            self.reasons.append(score.reason)

    def add_gaps(self, own: Floats, baseline: Floats) -> None:
        gaps = statistics.differences(own, baseline)
        self._gap_sums = self._gap_sums + np.where(np.isnan(gaps), 0.0, gaps)
        self._gap_counts = self._gap_counts + np.where(np.isnan(gaps), 0.0, 1.0)

    def gaps(self) -> list[Floats]:
        """For each metric, one difference for each user: the mean over the splits that gave that user a value."""
        sums, counts = np.asarray(self._gap_sums), np.asarray(self._gap_counts)
        return [total[count > 0] / count[count > 0] for total, count in zip(sums, counts, strict=True)]

    def defined(self) -> list[bool]:
        return [all(map(math.isfinite, column)) for column in zip(*self.metrics, strict=True)]


def summarise(
    tallies: Sequence[Tally], design: Design, baseline: Tally | None, details: dict[str, str]
) -> pd.DataFrame:
    """`details` describes each engine, by name."""
    rows = [_row(tally, design, details) for tally in tallies]
    if baseline is not None:
        _add_tests(rows, tallies, baseline)
    for row in rows:
        row["notes"] = tuple(dict.fromkeys(row.pop("notes")))
    return pd.DataFrame(rows).astype({"fallbacks": "Int64"})


def _row(tally: Tally, design: Design, details: dict[str, str]) -> dict[str, Any]:
    values = np.array(tally.metrics).T
    row: dict[str, Any] = {"algorithm": tally.label, "engine": tally.engine}
    row |= {name: float(np.mean(column)) for name, column in zip(METRICS, values, strict=True)}
    row |= {
        "seconds": float(np.mean(tally.seconds)),
        "fallbacks": None if None in tally.fallbacks else sum(filter(None, tally.fallbacks)),
        "cold_predictions": tally.cold_predictions,
        "tested_users": int(tally.tested.sum()),
        "test_ratings": tally.test_ratings,
        "splits": len(design),
        "status": "undefined" if tally.reasons else "ok",
        "reason": _reason(tally, values),
        "engine_details": details.get(tally.engine, ""),
        "design": str(design),
        "notes": [_directions(), *tally.notes],
    }
    if tally.most_untested:
        row["notes"].append(
            f"{'Up to ' if len(design) > 1 else ''}{tally.most_untested:,} of {len(tally.tested):,} users have no test "
            "rating in a split. As in PREA, they count as 0 in NDCG, Kendall and Spearman, which lowers all three."
        )
    if len(design) > 1:
        for name, column in zip(METRICS, values, strict=True):
            row[f"{name}_low"], row[f"{name}_high"] = statistics.interval(column)
        row["notes"].append(_interval_note(design))
    return row


def _directions() -> str:
    distances = joined_by_and(metric.heading for metric in METRICS.values() if metric.is_distance)
    rising = joined_by_and(metric.heading for metric in METRICS.values() if metric.higher_is_better)
    return f"{distances} are distances: 0 is best. Higher is better only for {rising}."


def _reason(tally: Tally, values: Floats) -> str:
    def where(count: int) -> str:
        return f" in {count} of {values.shape[1]} splits" if values.shape[1] > 1 else ""

    if tally.reasons:
        return f"Undefined{where(len(tally.reasons))}: {tally.reasons[0]}"
    return " ".join(
        f"{metric.heading} is undefined{where(count)}: {metric.undefined_when}."
        for metric, column in zip(METRICS.values(), values, strict=True)
        if (count := int(np.count_nonzero(~np.isfinite(column))))
    )


def _interval_note(design: Design) -> str:
    start = f"Means of {len(design):,} runs, with {statistics.CONFIDENCE:.0%} confidence intervals (Student's t)."
    if design.fixed and design.folds == 1:
        return f"{start} The split is fixed, so they cover only the models' seeds."
    return f"{start} The runs share ratings, so the intervals are optimistic about other data."


def _add_tests(rows: list[dict[str, Any]], tallies: Sequence[Tally], baseline: Tally) -> None:
    means, raw = np.full((2, len(rows), len(METRICS)), np.nan)
    for position, tally in enumerate(tallies):
        if tally is baseline:
            continue
        for metric, (gaps, *defined) in enumerate(zip(tally.gaps(), tally.defined(), baseline.defined(), strict=True)):
            if all(defined) and len(gaps):
                means[position, metric], raw[position, metric] = gaps.mean(), statistics.paired_p_value(gaps)
    adjusted = statistics.holm(raw)
    method = (
        f"Paired t-tests against {baseline.label}, with one value for each user; "
        f"Holm's correction is over all {np.count_nonzero(~np.isnan(raw))} tests."
    )
    for position, (row, tally) in enumerate(zip(rows, tallies, strict=True)):
        row["baseline"] = baseline.label
        for metric, name in enumerate(METRICS):
            row[f"{name}_difference"] = means[position, metric]
            row[f"{name}_p"] = raw[position, metric]
            row[f"{name}_p_holm"] = adjusted[position, metric]
        row["notes"].append(method)
        untested = [METRICS[name].heading for name in METRICS if math.isnan(row[f"{name}_p"])]
        if untested and tally is not baseline and not tally.reasons:
            row["notes"].append(
                f"No test of {', '.join(untested)}: a test needs both results defined, and two users with a value."
            )
