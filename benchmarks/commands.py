"""Whole commands, from the start of the process to its end."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.measuring import Inputs, peak_megabytes, print_heading, print_row

DEMO = Path(__file__).resolve().parents[1] / "examples" / "demo.toml"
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
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as printed:
        command = [sys.executable, "-m", "preabridge", *(folder if part == "{out}" else part for part in arguments)]
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=printed)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            printed.seek(0)
            raise RuntimeError(f"{arguments[0]} ended with status {process.returncode}: {printed.read()}")
    return seconds, (usage.ru_utime + usage.ru_stime) / seconds, peak_megabytes(usage)
