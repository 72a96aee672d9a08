"""A study's stored results, as tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from preabridge.errors import InputError, unknown_name
from preabridge.evaluation.metrics import METRICS, Metric, metrics_named
from preabridge.privacy.attacks import ATTACKS, stored_gauges, stored_verdicts
from preabridge.privacy.attacks.interface import Gauge
from preabridge.privacy.identical import GUARANTEED
from preabridge.privacy.mechanisms import MECHANISMS
from preabridge.privacy.mechanisms.interface import ERRORS
from preabridge.privacy.mechanisms.two_groups import ATTRIBUTE
from preabridge.study.criterion import FACE_VALUE, GUARANTEE, RISK, Criterion, with_readings
from preabridge.study.migration import is_format_1, migrated
from preabridge.study.plan import OPTION_COLUMNS
from preabridge.study.store import Store
from preabridge.support.arrays import Floats
from preabridge.tabular.spreadsheet import write_csv
from preabridge.thesis.curves import Evidence
from preabridge.thesis.judging import scorecard
from preabridge.thesis.parts import part_of

SETTING = ["mechanism", *OPTION_COLUMNS]
LOSSES = {f"{name}_loss": name for name, metric in METRICS.items() if metric.has_loss}
BY_ATTACK = "attack"
COUNTS = ["original_ratings", "train_ratings", "suppressed", "forged", "users_emptied"]
PRIVACY = ["risk_reduction", RISK, "users_worse_off", "changed_share", GUARANTEED]
MEASURED = [*METRICS, *LOSSES, *PRIVACY, *COUNTS, *ERRORS]
SCORE_COUNTS = ["fallbacks", "cold_predictions", "rounds"]
DETAILS = [*SCORE_COUNTS, "seconds", "status", "reason", "notes", "cell"]
NO_PRIVACY = (
    "This study has no figure of privacy. Risk needs item categories (--categories FILE); "
    "the attacks link and infer need none (--attack link)."
)
TABLES = ("results.csv", "summary.csv", "overview.csv", "claims.csv", "verification.csv")
OUTPUTS = (*TABLES, "report.html", "figures", "cells")


class Results:
    """What a study's folder holds. Users get its subclass in `report.paper`, which can also draw."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        with Store.open(self.folder) as store:
            facts = {name: store.fact(name) for name in ("identity", "info")}
            facts["verification"] = store.fact("verification") or []
            facts = migrated(facts) if is_format_1(facts) else facts
            self.info: dict[str, Any] = facts["info"] | {name: store.fact(name) for name in ("versions", "command")}
            self.info |= {name: facts["identity"][name] for name in ("rules", "revisions")}
            self._points: list[dict[str, Any]] = store.fact("points")
            self._user_ids = store.fact("user_ids")
            self._verification = facts["verification"]
            self._cells = store.cells()
        named = dict.fromkeys([*SETTING, *(name for point in self._points for name in point)])
        self._setting = [name for name in named if name not in ("cell", "algorithms")]
        of_lists = list_metrics(self)
        self._losses = LOSSES | {f"{name}_loss": name for name in of_lists}
        self._baselines = [f"baseline_{metric}" for metric in self._losses.values()]
        self._measured = list(dict.fromkeys([*MEASURED, *of_lists, *self._losses]))
        self._list_counts = ["relevant_users"] if of_lists else []

    def __repr__(self) -> str:
        return f"<Results in {self.folder}: {len(self._cells):,} of {self.info['cells']:,} cells>"

    @property
    def missing_cells(self) -> int:
        """How many cells a stopped run has yet to compute."""
        return int(self.info["cells"]) - len(self._cells)

    @cached_property
    def table(self) -> pd.DataFrame:
        """results.csv: a row for each repeat, setting and algorithm. Losses are against the same repeat's rate 0."""
        return self._saying_if_mended(self._rows.drop(columns=self._baselines))

    @cached_property
    def attack_columns(self) -> list[str]:
        """The columns of the tables that the study's attacks filled."""
        found = dict.fromkeys(name for _, cell in sorted(self._cells.items()) for name in cell.measures)
        return [name for name in found if name not in self._measured]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """summary.csv: means over repeats, with `_min` and `_max` for the losses, the privacy and the attacks.

        As in the thesis, a loss compares mean metrics. Where any repeat lacks a figure, there is no mean.
        """
        groups = self._rows.groupby([*self._setting, "algorithm", "engine", "cell"], sort=False, dropna=False)
        averaged = [*self._measured, *self.attack_columns, *self._baselines]
        complete = groups[averaged].count().eq(groups.size(), axis=0)
        means = groups[averaged].mean().where(complete)
        for loss, metric in self._losses.items():
            means[loss] = _loss(metric, means[metric], means.pop(f"baseline_{metric}"))
        spread = [*self._losses, *PRIVACY, *self.attack_columns]
        extremes = [groups[spread].agg(end).where(complete[spread]).add_suffix(f"_{end}") for end in ("min", "max")]
        summary = pd.concat([groups.size().rename("repeats"), means, *extremes], axis=1).reset_index()
        return self._saying_if_mended(summary)

    @cached_property
    def claims(self) -> pd.DataFrame | None:
        """claims.csv, for a finished reproduction. `holds` is missing unless the data is the thesis's own."""
        part = part_of(self.info)
        if part is None or self.missing_cells:
            return None
        return scorecard(part.claims, evidence_of(self), judged=part.is_that_data(self.info["data"]))

    @property
    def verification(self) -> pd.DataFrame | None:
        """The sampled cells that the original PREA scored again: a row for each metric, with both figures."""
        return pd.DataFrame(self._verification) if self._verification else None

    def users(self, cell: str) -> pd.DataFrame:
        """Each user's risks and errors in one setting.

        Args:
            cell: A value from the `cell` column of `table` or `summary`.

        Returns:
            A row for each repeat and user, with their risks in bits, their changes and their errors.

        Raises:
            InputError: If no such cell is stored.

        Example:
            >>> import preabridge as pb
            >>> study = pb.Study("demo", "direct-forgery", rho=[0.1, 0.3], forged_values="predicted", repeats=1)
            >>> results = study.run("out", report=False, progress=False)
            >>> len(results.users(results.summary["cell"].iloc[-1]))
            300
        """
        with Store.open(self.folder) as store:
            repeats = store.users(cell)
        if not repeats:
            raise InputError(f"{self.folder} has no users' figures for the cell {cell!r}.")
        frames = [
            pd.DataFrame({"repeat": repeat, "user": self._user_ids, **columns}) for repeat, columns in repeats.items()
        ]
        return pd.concat(frames, ignore_index=True)

    def best(self, max_loss: float, *, by: str | None = None, metric: str | None = None) -> pd.DataFrame:
        """For each algorithm, the most private setting within a loss of accuracy.

        Args:
            max_loss: The greatest loss, as a fraction: 0.01 is 1%.
            by: What counts as privacy: a column such as "guaranteed_hidden", or "attack" for what survives the first
                that was run of recover, detect, link, infer and your own. That is the default. With no attack,
                it is the face value, "realised_risk_reduction". A setting that is meant to hide an attribute then
                qualifies only where infer shows that it does, and infer ranks a study of none but such settings.
            metric: The metric whose loss is limited, such as "ndcg@10". By default RMSE, if any algorithm has one.

        Returns:
            Rows of `summary`. A setting qualifies only if it is more private than the unperturbed ratings, and an
            algorithm for which none does has no row. Privacy is a mean over those who perturb, so each percentage of
            users has its own row.

        Raises:
            InputError: If the study did not measure that privacy, or that metric.

        Example:
            >>> import preabridge as pb
            >>> study = pb.Study("demo", "direct-forgery", rho=[0.1, 0.3], forged_values="predicted", repeats=1)
            >>> results = study.run("out", report=False, progress=False)
            >>> results.best(0.05)["rho"].tolist()
            [0.3]
        """
        return best_for_each(self, required_criterion(self, by, metric), max_loss)[self.summary.columns]

    def best_for_all(self, max_loss: float, *, by: str | None = None, metric: str | None = None) -> pd.DataFrame:
        """Like `best`, but one setting with which every algorithm stays within the loss.

        Args:
            max_loss: The greatest loss, as a fraction: 0.01 is 1%.
            by: What counts as privacy, as in `best`.
            metric: The metric whose loss is limited, as in `best`.

        Returns:
            For each percentage of users, the row of `summary` of the algorithm that loses most. A setting for which
            some algorithm has no result is left out.

        Example:
            >>> import preabridge as pb
            >>> study = pb.Study("demo", "direct-forgery", rho=[0.1, 0.3], forged_values="predicted", repeats=1)
            >>> results = study.run("out", report=False, progress=False)
            >>> results.best_for_all(-0.5).empty
            True
        """
        return best_for_all(self, required_criterion(self, by, metric), max_loss)[self.summary.columns]

    def write_tables(self) -> None:
        """Write the folder's CSV files again, from the store. `write_report` does this too."""
        write_csv(self.table, self.folder / "results.csv")
        write_csv(self.summary, self.folder / "summary.csv")
        if self.claims is not None:
            holds = self.claims["holds"].map({True: "true", False: "false"})
            write_csv(self.claims.assign(holds=holds), self.folder / "claims.csv")
        if self.verification is not None:
            write_csv(self.verification, self.folder / "verification.csv")

    def _saying_if_mended(self, rows: pd.DataFrame) -> pd.DataFrame:
        mended = rows["algorithm"].map(self.info["mended"]).astype("boolean")
        rows.insert(list(rows.columns).index("engine") + 1, "mended", mended)
        return rows

    @cached_property
    def _rows(self) -> pd.DataFrame:
        rows = []
        for repeat in range(1, self.info["definition"]["repeats"] + 1):
            baseline = self._cells.get((repeat, self.info["baseline"]))
            for point in self._points:
                if cell := self._cells.get((repeat, point["cell"])):
                    for label in point["algorithms"]:
                        unperturbed = baseline.scores[label] if baseline else {}
                        against = {f"baseline_{metric}": unperturbed.get(metric) for metric in self._losses.values()}
                        named = {"repeat": repeat, "algorithm": label}
                        rows.append(point | named | cell.measures | cell.scores[label] | against)
        numbers, details = [*self._measured, *self.attack_columns], [*self._list_counts, *DETAILS, *self._baselines]
        table = pd.DataFrame(rows, columns=["repeat", *self._setting, "algorithm", "engine", *numbers, *details])
        table = table.astype(dict.fromkeys([*numbers, *self._baselines], "float64"))
        for loss, metric in self._losses.items():
            table[loss] = _loss(metric, table[metric], table[f"baseline_{metric}"])
        return table.astype(dict.fromkeys([*COUNTS, *SCORE_COUNTS, *self._list_counts], "Int64"))


def perturbed_users(folder: Path, cell: str, column: str) -> Floats:
    """One figure of each user who perturbs in a cell, over all repeats."""
    with Store.open(folder) as store:
        return np.concatenate([users[column][users["perturbed"]] for users in store.users(cell).values()])


def evidence_of(results: Results) -> Evidence:
    return Evidence(results.summary, partial(perturbed_users, results.folder))


def by_repeat(results: Results, rows: pd.DataFrame, column: str) -> Floats:
    """For rows of the summary, a figure in each repeat. A loss is scaled so that its mean is the summary's."""
    runs = results._rows.drop_duplicates(["repeat", "cell", "algorithm"])
    wanted, repeats = pd.MultiIndex.from_frame(rows[["cell", "algorithm"]]), results.info["definition"]["repeats"]

    def spread(name: str) -> Floats:
        wide = runs.set_index(["cell", "algorithm", "repeat"])[name].astype(float).unstack()
        return wide.reindex(index=wanted, columns=range(1, repeats + 1)).to_numpy()

    if column not in results._losses:
        return spread(column)
    baselines = spread(f"baseline_{results._losses[column]}")
    with np.errstate(invalid="ignore"):
        return np.asarray(spread(column) * baselines / baselines.mean(axis=1, keepdims=True))


def points_of(results: Results) -> list[dict[str, Any]]:
    """Every setting that was asked for, finished or not, with its cell and its algorithms."""
    return results._points


def revised_since(results: Results) -> list[str]:
    """The mechanisms of ours whose stored cells are of another revision than this release computes."""
    stored = {key.partition(" ")[0] for (_, key), cell in results._cells.items() if cell.results}
    ours = {name: mechanism for name, mechanism in MECHANISMS.items() if name in stored}
    return [name for name, one in ours.items() if results.info["revisions"].get(name, 1) != one.revision]


def list_metrics(results: Results) -> dict[str, Metric]:
    return metrics_named(results.info["definition"].get("metrics", ()))


def measuring(results: Results, metric: str) -> pd.DataFrame:
    """The summary, without the algorithms that cannot have this metric as they only rank."""
    lacking = [] if metric in list_metrics(results) else results.info.get("ranks_only", [])
    return results.summary[~results.summary["algorithm"].isin(lacking)]


def judged_metrics(results: Results) -> list[str]:
    """Those against which privacy is set: RMSE, unless every algorithm only ranks, and the metrics of lists."""
    only_ranks = set(results.info["definition"]["algorithms"]) <= set(results.info.get("ranks_only", []))
    of_lists = list(list_metrics(results))
    return of_lists if only_ranks and of_lists else ["rmse", *of_lists]


def gauges_of(results: Results) -> list[Gauge]:
    """Of the attacks that have results so far."""
    return stored_gauges(results.info["definition"]["attacks"], results.attack_columns)


def verdicts_of(results: Results) -> list[Gauge]:
    """What survives each attack, in the order in which they are preferred for ranking."""
    declared = stored_verdicts(results.info["definition"]["attacks"], results.attack_columns)
    return [one for one in declared if with_readings(results.summary, one)[one.column].notna().any()]


def hiding(results: Results) -> Iterator[tuple[str, pd.DataFrame, Gauge | None]]:
    """Each attribute that some settings are meant to hide, with their rows, and its leak if an attack measured that."""
    if ATTRIBUTE.name not in results.summary:
        return
    guesses = [kind for kind in ATTACKS.values() if kind.reads_attributes]
    for attribute, rows in _perturbed(results).groupby(ATTRIBUTE.name, sort=False):
        leaks = [kind(str(attribute)).verdict for kind in guesses]
        yield str(attribute), rows, next((one for one in verdicts_of(results) if one in leaks), None)


def not_hiding(results: Results, rows: pd.DataFrame, leak: Gauge | None) -> pd.DataFrame:
    """Of one attribute's rows, those that are not shown to leak less of it than the unperturbed ratings."""
    if leak is None:
        return rows
    rows = with_readings(rows, leak)
    return rows[~(_judged_by(results, leak, judged_metrics(results)[0]).gain(rows) > 0)]


def criterion_of(results: Results, by: str = BY_ATTACK, metric: str | None = None) -> Criterion | None:
    """None if the study has no figure of privacy at all. With no attack, "attack" is the face value."""
    of_profiles = [FACE_VALUE, GUARANTEE] if results.info["data"]["categories"] else []
    aims = list(hiding(results))
    only_hides = sum(len(rows) for _, rows, _ in aims) == len(_perturbed(results))
    leaks = [leak for _, _, leak in aims if leak and only_hides]
    gauges = {one.column: one for one in (*leaks, *verdicts_of(results), *of_profiles, *gauges_of(results))}
    if not verdicts_of(results) and not of_profiles and by == BY_ATTACK:
        return None
    if by != BY_ATTACK and by not in gauges:
        raise unknown_name("figure of privacy in this study", by, [BY_ATTACK, *gauges])
    (name,) = metrics_named([metric or judged_metrics(results)[0]])
    if name not in (known := [*LOSSES.values(), *list_metrics(results)]):
        raise unknown_name("metric with a loss in this study", metric, known)
    if by != BY_ATTACK:
        return _judged_by(results, gauges[by], name)
    barred = frozenset(cell for _, rows, leak in aims for cell in not_hiding(results, rows, leak)["cell"])
    return replace(_judged_by(results, next(iter(gauges.values())), name), barred=barred)


def _judged_by(results: Results, gauge: Gauge, metric: str) -> Criterion:
    clean = with_readings(results.summary[results.summary["cell"] == results.info["baseline"]], gauge)[gauge.column]
    unmeasured = 0.0 if gauge.higher_is_safer else np.inf
    return Criterion(gauge, metric, float(clean.iloc[0]) if clean.notna().any() else unmeasured)


def _perturbed(results: Results) -> pd.DataFrame:
    return results.summary[results.summary["cell"] != str(results.info["baseline"])]


def required_criterion(results: Results, by: str | None, metric: str | None) -> Criterion:
    """As `Results.best` chooses it."""
    if by == BY_ATTACK and not results.info["definition"]["attacks"]:
        raise InputError("This study ran no attack, so nothing can be ranked by one. Run it with --attack recover.")
    if (criterion := criterion_of(results, by or BY_ATTACK, metric)) is None:
        raise InputError(NO_PRIVACY)
    return criterion


def best_for_each(results: Results, criterion: Criterion, max_loss: float) -> pd.DataFrame:
    """`Results.best`, with the gauge's readings."""
    ranked = criterion.most_private_first(_within(results, criterion, max_loss))
    return ranked.drop_duplicates(["algorithm", "percentage"]).sort_index().reset_index(drop=True)


def best_for_all(results: Results, criterion: Criterion, max_loss: float) -> pd.DataFrame:
    """`Results.best_for_all`, with the gauge's readings."""
    within = _within(results, criterion, max_loss)
    passed = within.groupby("cell")["algorithm"].transform("nunique")
    by_all = within[passed == measuring(results, criterion.metric)["algorithm"].nunique()]
    worst = by_all.sort_values(criterion.loss, ascending=False, kind="stable").drop_duplicates("cell")
    ranked = criterion.most_private_first(worst)
    return ranked.drop_duplicates("percentage").sort_values("percentage").reset_index(drop=True)


def _within(results: Results, criterion: Criterion, max_loss: float) -> pd.DataFrame:
    if not np.isfinite(max_loss):
        raise InputError(f"The greatest loss must be a finite number, not {max_loss}.")
    return criterion.within(with_readings(results.summary, criterion.gauge), max_loss)


def own_parameters(columns: Iterable[Any]) -> list[str]:
    """Among the columns of a study's table or summary, those for what only some of its mechanisms declare."""
    names = list(columns)
    return names[names.index(SETTING[-1]) + 1 : names.index("algorithm")]


def _loss(metric: str, values: pd.Series[float], baseline: pd.Series[float]) -> pd.Series[float]:
    """Positive where worse."""
    gap = baseline - values if metrics_named([metric])[metric].higher_is_better else values - baseline
    return gap / baseline.where(baseline > 0)
