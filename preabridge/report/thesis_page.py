"""What a finished reproduction adds to the page: the scorecard and the thesis's figures. thesis.html sets them."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from preabridge.report import wording
from preabridge.report.chart import Chart
from preabridge.report.numbers import Table
from preabridge.report.styles import Palette
from preabridge.report.thesis_charts import ThesisChart, thesis_chart
from preabridge.study.results import Results, evidence_of
from preabridge.thesis.experiments import ALIASES
from preabridge.thesis.parts import Part, part_of


@dataclass(frozen=True)
class Exhibit:
    number: int
    chart: Chart
    table: Table
    claims: list[int]  # those that rest on it


@dataclass(frozen=True)
class ThesisPage:
    part: Part
    is_judged: bool
    engine: str
    claims: list[dict[Any, Any]]
    experiments: dict[str, list[Exhibit]]  # by heading

    aliases = ALIASES

    @property
    def charts(self) -> list[Chart]:
        return [exhibit.chart for exhibits in self.experiments.values() for exhibit in exhibits]


def thesis_page(results: Results) -> ThesisPage | None:
    part, scorecard = part_of(results.info), results.claims
    if part is None or scorecard is None:
        return None
    evidence, palette, engine = evidence_of(results), Palette(results.summary), wording.engines(results.summary)
    experiments: dict[str, list[Exhibit]] = {}
    for figure in part.figures:
        drawn = thesis_chart(figure, evidence, palette, engine)
        claims = [claim.number for claim in part.claims if figure.number in claim.figures]
        heading = f"{figure.algorithm} under {figure.mechanism} ({ALIASES[figure.mechanism]})"
        experiments.setdefault(heading, []).append(Exhibit(figure.number, drawn.chart, _table(drawn), claims))
    verdicts = ["not judged" if pd.isna(holds) else "yes" if holds else "no" for holds in scorecard["holds"]]
    rows = scorecard.assign(holds=verdicts).to_dict("records")
    return ThesisPage(part, part.is_that_data(results.info["data"]), engine, rows, experiments)


def _table(drawn: ThesisChart) -> Table:
    numbers = drawn.numbers.map(lambda value: wording.MISSING if pd.isna(value) else f"{value:z,.2f}")
    if "Mean error" in numbers:
        numbers["Mean error"] = drawn.numbers["Mean error"].map(wording.decimal)
    cells = numbers.reset_index().map(lambda cell: cell if isinstance(cell, str) else f"{cell:g}")
    return Table(drawn.unit, cells, drawn.chart.engine, numbers.index.nlevels)
