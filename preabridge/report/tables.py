"""The page's tables, as text."""

from collections.abc import Iterator, Sequence

import pandas as pd

from preabridge.report import wording
from preabridge.report.best import best_table, not_run, passed_over, settings_table
from preabridge.report.findings import SMALL_LOSS
from preabridge.report.numbers import Table
from preabridge.report.overview import TITLE, overview_notes, overview_table
from preabridge.study.criterion import Criterion, with_readings
from preabridge.study.results import Results, best_for_each, criterion_of, list_metrics
from preabridge.study.verify import scope

MOST_ROWS = 2_000  # the thesis's whole grid has about 1,100 settings
MOST_CATEGORIES = 300
MOST_NAMES = 4


def overview(results: Results) -> Iterator[Table]:
    yield Table(TITLE, overview_table(results), wording.engines(results.summary), 1, notes=overview_notes(results))


def trade_offs(results: Results, criteria: Sequence[Criterion]) -> Iterator[Table]:
    for criterion in criteria:
        name, best = criterion.metric_name, best_for_each(results, criterion, SMALL_LOSS)
        title = f"Each algorithm's best setting within a {SMALL_LOSS:.0%} loss of {name}"
        cells, engine = best_table(results, best, criterion), wording.engines(results.summary)
        yield Table(title, cells, engine, 2, notes=[*not_run(results, criterion), *passed_over(results, criterion)])
        groups = with_readings(results.summary, criterion.gauge).groupby(["percentage", "algorithm"], sort=False)
        rows = pd.concat(criterion.frontier(group) for _, group in groups)
        if len(rows):
            cells = settings_table(results, rows, criterion)
            yield Table(f"The settings on the frontier of {name}", cells, wording.engines(rows), 2)


def lists(results: Results) -> Iterator[Table]:
    if metrics := list_metrics(results):
        rows = results.summary.drop_duplicates(["cell", "algorithm"])
        cells = rows[["algorithm"]].rename(columns=str.title)
        cells["Setting"] = wording.settings(rows)
        if criterion := criterion_of(results):
            gauge = criterion.gauge
            cells[gauge.heading] = [wording.reading(gauge, one) for one in with_readings(rows, gauge)[gauge.column]]
        for name, metric in metrics.items():
            cells[metric.heading] = rows[name].map(wording.decimal)
            cells[f"{metric.heading} loss"] = rows[f"{name}_loss"].map(wording.loss)
        title = f"Lists by setting, with test ratings relevant from {results.info['definition']['relevant_from']:g}"
        yield Table(title, cells, wording.engines(rows), 2, folded=True)


def caveats(results: Results) -> Iterator[Table]:
    """Undefined and failed rows, and notes, each grouped by what it says."""
    table = results.table.fillna({"reason": "", "notes": ""})
    problems = table[table["status"] != "ok"]
    if len(problems):
        groups = problems.groupby(["status", "algorithm", "reason"], sort=False)
        rows = [(*key, _settings(group), f"{len(group):,}") for key, group in groups]
        cells = pd.DataFrame(rows, columns=["Status", "Algorithm", "Reason", "Settings", "Results"])
        yield Table("Results that are undefined or failed", cells, wording.engines(problems), 4)
    noted = table[table["notes"] != ""]
    if len(noted):
        notes = [
            (note, ", ".join(group["algorithm"].unique()), f"{len(group):,}")
            for note, group in noted.groupby("notes", sort=False)
        ]
        cells = pd.DataFrame(notes, columns=["Note", "Algorithms", "Results"])
        yield Table("Notes on the results", cells, wording.engines(noted), 2)


def _settings(rows: pd.DataFrame) -> str:
    distinct = rows.drop_duplicates("cell")
    named = [wording.setting(row) for _, row in distinct.head(MOST_NAMES).iterrows()]
    return "; ".join(named) + (f"; and {len(distinct) - MOST_NAMES:,} more" if len(distinct) > MOST_NAMES else "")


def verification(results: Results) -> Iterator[Table]:
    checks = results.verification
    if checks is None or checks.empty:
        return
    rows = []
    for (algorithm, metric), group in checks.groupby(["algorithm", "metric"], sort=False):
        worst = group.sort_values(["passed", "difference"], ascending=[True, False]).iloc[0]
        figures = [f"{worst[name]:.8f}" for name in ("ours", "original")]
        limits = [f"{worst[name]:.2g}" for name in ("difference", "tolerance")]
        rows.append([algorithm, metric, "yes" if worst["passed"] else "no", len(group), *figures, *limits])
    columns = ["Algorithm", "Metric", "Passed", "Cells", "Ours", "Original", "Difference", "Tolerance"]
    title = f"The largest differences from the original ({', '.join(checks['prea'].unique())})"
    passed = bool(checks["passed"].all())
    cells, notes = pd.DataFrame(rows, columns=columns), list(filter(None, [scope(checks)]))
    yield Table(title, cells, wording.engines(results.summary), 3, folded=passed, notes=notes)


def provenance(results: Results) -> Iterator[Table]:
    info = results.info
    data, definition = info["data"], info["definition"]
    facts = [
        ("Data", data["name"]),
        ("Size", f"{data['users']:,} users, {data['items']:,} items, {data['ratings']:,} ratings"),
        ("Rating scale", data["scale"]),
        (f"Categories ({len(data['categories']):,})", _text(data["categories"][:MOST_CATEGORIES])),
        ("Hash of the data", data["hash"]),
        ("Split", wording.split(results)),
        *(
            (name.replace("_", " ").capitalize(), _text(value))
            for name, value in definition.items()
            if name not in ("train_ratio", "sweeps")
        ),
        *(("Sweep", _text(sweep)) for sweep in definition["sweeps"]),
        ("Cells", f"{info['cells'] - results.missing_cells:,} of {info['cells']:,} finished"),
        ("Rules", wording.rules(results)),
        ("Engine", _text(info["engine"])),
        *(("Versions", _text(versions)) for versions in info["versions"] or []),
    ]
    yield Table("What was run, and on what", pd.DataFrame(facts, columns=["Fact", "Value"]), info["engine"]["name"], 2)


def _text(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_text(part)}" for name, part in value.items())
    if isinstance(value, list):
        return ", ".join(map(_text, value)) or "none"
    return f"{value:g}" if isinstance(value, float) else str(value)
