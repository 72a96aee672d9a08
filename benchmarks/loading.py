"""Reading a large file, beside pandas."""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import preabridge as pb
from benchmarks.data import SHAPES
from benchmarks.measuring import Inputs, in_new_process, peak_megabytes, print_heading, print_row

RATINGS = 5_000_000


def five_million(inputs: Inputs) -> None:
    title = f"Loading five million synthetic ratings in random order: medians of {inputs.runs} runs"
    print_heading(title, ["File", "Seconds", "Peak MB", "pandas.read_csv", "Times as long"])
    with tempfile.TemporaryDirectory() as folder:
        for label, file in in_new_process(f"{__name__}:_write", Path(folder)).items():
            runs = [
                (*in_new_process(f"{__name__}:_load", file), in_new_process(f"{__name__}:_read_csv", file))
                for _ in range(inputs.runs)
            ]
            seconds, megabytes, of_pandas = map(median, zip(*runs, strict=True))
            print_row([label, seconds, megabytes, of_pandas, seconds / of_pandas])


def _write(folder: Path) -> dict[str, Path]:
    stars = SHAPES["MovieLens 10M"]().ratings.sample(RATINGS, random_state=0)
    tables = {
        "Stars": stars,
        "Stars and times": stars.assign(timestamp=range(10**9, 10**9 + RATINGS)),
        "Values that all differ": stars.assign(rating=np.random.default_rng(0).uniform(1, 5, RATINGS)),
        "Text for ids": stars.assign(user="user-" + stars["user"].astype(str), item="tt" + stars["item"].astype(str)),
    }
    paths = {label: folder / f"{number}.csv" for number, label in enumerate(tables)}
    for label, table in tables.items():
        table.to_csv(paths[label], index=False)
    return paths


def _load(file: Path) -> tuple[float, float]:
    load, started = pb.load, time.perf_counter()  # imported first, as pandas is
    load(file)
    return time.perf_counter() - started, peak_megabytes()


def _read_csv(file: Path) -> float:
    started = time.perf_counter()
    pd.read_csv(file)
    return time.perf_counter() - started
