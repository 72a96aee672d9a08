"""Studies as users meet them: defined, run, verified and reported."""

from __future__ import annotations

import warnings
from os import PathLike
from pathlib import Path
from typing import Any, Self

from preabridge.engines.choice import open_engine
from preabridge.errors import VerificationError, whole_number
from preabridge.progress import no_progress, progress_bar
from preabridge.study.definition import Definition
from preabridge.study.folder import writing
from preabridge.study.parallel.local import job_count
from preabridge.study.results import Results
from preabridge.study.running import run_study
from preabridge.study.study_file import study_arguments
from preabridge.study.verify import Verification, verdict
from preabridge.thesis.experiments import PUBLISHED, WHOLE_GRID

Folder = str | PathLike[str]


class Study(Definition):
    """A sweep over mechanisms, selectors and rates, each cell scored by every algorithm.

    `data` is a Dataset, or whatever `load` takes, with `load`'s options beside it. Lists are crossed, and rate 0 is
    always run. `sweeps` lists several such crossings, each a dict. Everything is checked here, before any work.
    """

    @classmethod
    def from_file(cls, path: Folder, **overrides: Any) -> Self:
        """From a TOML file whose keys are this class's arguments."""
        return cls(**study_arguments(Path(path), overrides))

    def run(
        self,
        out: Folder = "out",
        *,
        jobs: int | None = None,
        scheduler: Any = None,
        verify: int = 0,
        report: bool = True,
        progress: bool = True,
    ) -> Results:
        """Compute the cells that the folder `out` lacks, then write the tables and the report.

        `scheduler` is a Dask scheduler's address or a `distributed.Client`. `verify` scores that many sampled cells
        again on the original PREA, and raises VerificationError if they differ.
        """
        cells = self._plan.cells()
        verification = None
        if whole_number("verify", verify, 0):
            verification = Verification(self._bench, cells, verify, open_engine("prea", self._prea))
        results = run_study(
            self._bench,
            cells,
            self._facts(),
            Path(out),
            jobs=jobs,
            scheduler=scheduler,
            keep_files=self._keep_files,
            verification=verification,
            progress=progress_bar if progress else no_progress,
            finish=lambda results: _draw(results, jobs) if report else None,
        )
        failed = results.table.loc[results.table["status"] == "failed", "reason"]
        if len(failed):
            advice = "The same command tries them again."
            warnings.warn(f"{len(failed):,} rows failed. {advice} The first: {failed.iloc[0]}", stacklevel=2)
        if verify and results.verification is not None and not results.verification["passed"].all():
            raise VerificationError(f"{verdict(results.verification)} See {results.folder / 'verification.csv'}.")
        return results


class _Reproduction(Study):
    kind = "reproduction"


def reproduce(
    data: Any,
    out: Folder = "out",
    *,
    full: bool = False,
    seed: int = 0,
    engine: str = "builtin",
    prea: Folder | None = None,
    **running: Any,
) -> Results:
    """Run the thesis's published experiments, or with `full` its whole grid, and judge its claims.

    Further arguments are those of `Study.run`.
    """
    sweeps = WHOLE_GRID if full else PUBLISHED
    return _Reproduction(data, sweeps=sweeps, seed=seed, engine=engine, prea=prea).run(out, **running)


def write_report(results: Results | Folder, *, jobs: int | None = None) -> Path:
    """Write a study's tables, figures and page again from its stored results, and give the page's path."""
    results = results if isinstance(results, Results) else Results(results)
    with writing(results.folder):
        results.write_tables()
        return _draw(results, jobs)


def _draw(results: Results, jobs: int | None) -> Path:
    from preabridge.report import page  # matplotlib is slow to import

    return page.write_report(results, job_count(jobs))
