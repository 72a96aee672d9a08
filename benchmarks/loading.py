"""Reading a large file."""

import tempfile
import time
from pathlib import Path
from statistics import median

import preabridge as pb
from benchmarks.data import SHAPES
from benchmarks.measuring import Inputs, in_new_process, peak_megabytes, print_heading, print_row

CSV, DAT = "ratings.csv", "ratings.dat"


def ten_million(inputs: Inputs) -> None:
    title = f"Loading ten million synthetic ratings in random order: medians of {inputs.runs} runs"
    print_heading(title, ["File", "Seconds", "Peak MB"])
    with tempfile.TemporaryDirectory() as folder:
        for file in in_new_process(f"{__name__}:_write", Path(folder)):
            runs = [in_new_process(f"{__name__}:_load", file) for _ in range(inputs.runs)]
            print_row([file.name, *map(median, zip(*runs, strict=True))])


def _write(folder: Path) -> list[Path]:
    ratings = SHAPES["MovieLens 10M"]().ratings.sample(frac=1, random_state=0)
    rows = ratings.assign(timestamp=range(10**9, 10**9 + len(ratings))).to_csv(index=False)
    files = {CSV: rows, DAT: rows.partition("\n")[2].replace(",", "::")}
    paths = [folder / Path(name).suffix[1:] / name for name in files]
    for path in paths:
        path.parent.mkdir()
        path.write_text(files[path.name], encoding="utf-8")
    return paths


def _load(file: Path) -> tuple[float, float]:
    started = time.perf_counter()
    pb.load(file)
    return time.perf_counter() - started, peak_megabytes()
