"""Whole commands, from the start of the process to its end."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks.measuring import Inputs, print_heading, print_row

DEMO = Path(__file__).resolve().parents[1] / "examples" / "demo.toml"
SAMPLE_SECONDS = 0.1
COLUMNS = ["Command", "Seconds", "Cores busy", "Peak MB"]


def everyday(inputs: Inputs) -> None:
    data = inputs.data or "demo"
    print_heading(f"Commands on {Path(data).name}: medians of {inputs.runs} runs", COLUMNS)
    _time("evaluate, userbased", ["evaluate", data, "--algorithm", "userbased"], inputs.runs)
    _time("the demo study", ["run", str(DEMO), "--out", "{out}"], inputs.runs)
    reproduce = ["reproduce", "--data", data, "--out", "{out}", "--jobs"]
    one, two = (_time(f"reproduce --jobs {jobs}", [*reproduce, jobs], inputs.runs) for jobs in "12")
    print(f"\nTwo jobs are {one / two:.2f} times as fast as one.")


def whole_grid(inputs: Inputs) -> None:
    data = inputs.data or "demo"
    print_heading(f"The whole grid on {Path(data).name}: one run", COLUMNS)
    _time("reproduce --full", ["reproduce", "--full", "--data", data, "--out", "{out}"], 1)


def _time(title: str, arguments: list[str], runs: int) -> float:
    seconds, busy, peak = map(median, zip(*(_run(arguments) for _ in range(runs)), strict=True))
    print_row([title, seconds, busy, peak])
    return float(seconds)


def _run(arguments: list[str]) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as watcher:
        command = [sys.executable, "-m", "preabridge", *(folder if part == "{out}" else part for part in arguments)]
        before = os.times()
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        peak = watcher.submit(_peak_megabytes, process)
        _, printed = process.communicate()
        after = os.times()
    if process.returncode:
        raise RuntimeError(f"{arguments[0]} ended with status {process.returncode}: {printed}")
    seconds = after.elapsed - before.elapsed
    busy = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, busy / seconds, peak.result()


def _peak_megabytes(process: psutil.Process) -> float:
    """Of the process and those that it starts, together."""
    peak = 0
    while process.is_running():
        with suppress(psutil.Error):  # one has just ended
            peak = max(peak, sum(member.memory_info().rss for member in [process, *process.children()]))
        time.sleep(SAMPLE_SECONDS)
    return peak / 1e6
