"""The figures' files: drawing and naming them, and replacing those of an earlier drawing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from preabridge.files import write_whole
from preabridge.report.chart import Chart, Picture, render
from preabridge.study.parallel.local import in_processes
from preabridge.tabular.spreadsheet import write_csv

FOLDER = "figures"
CAPTIONS = "captions.csv"
LONGEST_NAME = 100
PANELS_WORTH_A_PROCESS = 25


@dataclass(frozen=True)
class Plate:
    number: int
    name: str
    chart: Chart
    picture: Picture


class Gallery:
    """Holds figures until all are drawn, so that an interrupted drawing leaves the earlier one whole."""

    def __init__(self, charts: Sequence[Chart], footer: str, jobs: int) -> None:
        self._plates: dict[str, Plate] = {}
        processes = min(jobs, sum(len(chart.panels) for chart in charts) // PANELS_WORTH_A_PROCESS)
        pictures = in_processes(partial(render, footer=footer), charts, processes)  # matplotlib holds the GIL
        for number, (chart, picture) in enumerate(zip(charts, pictures, strict=True), 1):
            name = re.sub(r"[^a-z0-9]+", "-", chart.name.lower())[:LONGEST_NAME].strip("-")
            if name in self._plates:
                name = f"{name}_{number}"
            self._plates[name] = Plate(number, name, chart, picture)

    def __iter__(self) -> Iterator[Plate]:
        return iter(self._plates.values())

    def write(self, study_folder: Path) -> None:
        """The captions list what is ours to replace: a user's own files in the folder are left alone."""
        folder = study_folder / FOLDER
        folder.mkdir(exist_ok=True)
        captions = folder / CAPTIONS
        earlier = captions.read_bytes().splitlines() if captions.is_file() else []
        stale = {line.partition(b",")[0].decode(errors="replace") for line in earlier} - set(self._plates)
        for path in list(folder.iterdir()):
            if path.suffix in (".png", ".svg") and path.stem in stale:
                path.unlink()
        rows = [(name, plate.chart.title, plate.chart.caption) for name, plate in self._plates.items()]
        write_csv(pd.DataFrame(rows, columns=["figure", "title", "caption"]), captions)
        for name, plate in self._plates.items():
            write_whole(folder / f"{name}.png", plate.picture.png)
            write_whole(folder / f"{name}.svg", plate.picture.svg)
