"""A study's results as users get them: the stored tables, and a table and a figure of their own choosing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from preabridge.report.selection import chosen_rows
from preabridge.report.side_by_side import side_by_side
from preabridge.report.styles import COLUMN_WIDTH
from preabridge.study import results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = str | Sequence[str] | None


class Results(results.Results):
    """What a study's folder holds. `Study.run` returns one, and `Results(folder)` opens one, finished or not.

    Args:
        folder: A study's folder.

    Attributes:
        folder: The same, as a Path.
        info: The definition, the data's description and hash, the engine, the rules, the versions and any warnings.

    Raises:
        InputError: If the folder holds no study, or one from a later release.

    Example:
        >>> import preabridge as pb
        >>> study = pb.Study("demo", "optimal-suppression", sigma=[0.5], repeats=1)
        >>> study.run("out", report=False, progress=False)
        <Results in out: 2 of 2 cells>
        >>> pb.Results("out").summary["sigma"].tolist()
        [0.0, 0.5]
    """

    def compare(
        self,
        by: str = "mechanism",
        *,
        columns: Names = None,
        baseline: str | None = None,
        mechanisms: Names = None,
        algorithms: Names = None,
    ) -> pd.DataFrame:
        """Set mechanisms or algorithms side by side, with 95% intervals and paired t-tests over the repeats.

        Args:
            by: "mechanism" tests each setting against one other, with the same algorithm. "algorithm" tests each
                algorithm against one other, at the same setting.
            columns: Columns of `table`, such as "rmse_loss" and "recover_hidden". By default RMSE, the metrics of
                lists and their losses, and, between mechanisms, the figures of privacy.
            baseline: What the others are tested against: an algorithm, or a setting such as "pool:size=3". By default
                the first algorithm, or the unperturbed ratings.
            mechanisms: Only these, as in "direct-forgery" or "direct-forgery:rho=0.3". By default all.
            algorithms: Only these. By default all.

        Returns:
            A row for each setting and algorithm, which `format_comparison` can print. Columns that end in `_low` and
            `_high` hold the intervals, and those in `_difference`, `_p` and `_p_holm` the tests. Both need two repeats.

        Raises:
            InputError: If the study has no such column, setting or algorithm.

        Example:
            >>> import preabridge as pb
            >>> study = pb.Study("demo", "optimal-suppression", sigma=[0.5], repeats=2)
            >>> study.run("out", report=False, progress=False).compare()["mechanism"].tolist()
            ['unperturbed', 'optimal-suppression (sigma 0.5, suppress by random)']
        """
        return side_by_side(self, by, columns, baseline, mechanisms, algorithms)

    def plot(
        self, x: str, y: str, *, mechanisms: Names = None, algorithms: Names = None, width: float = COLUMN_WIDTH
    ) -> Figure:
        """Draw any two columns against each other, with no title, for a paper.

        Args:
            x: A column of numbers in `table`, such as "rho" or "ndcg@10_loss". Shares are drawn as percentages.
            y: Another, such as "recover_hidden".
            mechanisms: Only these, as in `compare`. Each mechanism and selector has a line.
            algorithms: Only these. Each has a panel if a column depends on it, or a line if there is one mechanism.
            width: In inches. The default fits a journal's column.

        Returns:
            A matplotlib Figure, whose marks are means over the repeats and whose bars are 95% intervals. Its
            `savefig` embeds TrueType fonts in a PDF, as publishers ask.

        Raises:
            InputError: If the study has no such column, setting or algorithm, or no result has both columns.

        Example:
            >>> import preabridge as pb
            >>> study = pb.Study("demo", "optimal-suppression", sigma=[0.5], repeats=1)
            >>> figure = study.run("out", report=False, progress=False).plot(x="sigma", y="rmse_loss")
            >>> figure.savefig("loss.pdf")
        """
        from preabridge.report.plot import plot  # matplotlib is slow to import

        return plot(self, chosen_rows(self, mechanisms, algorithms), x, y, width)
