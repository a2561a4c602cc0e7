"""What `run` and `load_results` return."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import pandas as pd

from viewshift.arguments import split_names
from viewshift.benchmarks.running.runner import Sweep
from viewshift.catalogue import Catalogue
from viewshift.metrics import find_metric
from viewshift.reports import render
from viewshift.reports.beside import Baselines, Joined, join
from viewshift.reports.results import CELL_COLUMNS, Results
from viewshift.reports.tables.paper import PaperTable, paper_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = str | Sequence[str] | None


@dataclass(frozen=True, repr=False, eq=False)
class BenchmarkResults:
    """The scores of a benchmark, and the tables and plots that are made of them.

    `run` and `load_results` return one. Printing it shows every table, as does a notebook.

    Attributes
    ----------
    cells : pandas.DataFrame
        One row for each task, method variant and seed, with the columns of results.csv.
    left_out : pandas.DataFrame
        How many stored cells of these tables are superseded, by variant and cause.
    n_computed : int
        How many of the cells the run computed. The others were reused.

    Examples
    --------
    >>> from viewshift.benchmarks import run
    >>> results = run("digits-offline", ["source-nn", "tca"], seeds=2)  # doctest: +SKIP
    >>> len(results.cells)  # doctest: +SKIP
    8
    >>> results.table().to_frame().index.tolist()  # doctest: +SKIP
    ['Source 1-NN', 'TCA']
    """

    results: Results
    catalogue: Catalogue
    sweep: Sweep | None = None
    baselines: Baselines | None = None
    metric: str | None = None

    @classmethod
    def of_sweep(cls, sweep: Sweep, catalogue: Catalogue) -> Self:
        """Keep those of a folder's cells that a sweep asked for, as `run` does.

        Parameters
        ----------
        sweep : Sweep
            The finished sweep.
        catalogue : Catalogue
            The descriptions of its methods and suites.

        Returns
        -------
        BenchmarkResults
            The sweep's cells, whether it computed or reused them.
        """
        keys = {record.cell.key for record in sweep.records}
        return cls(sweep.results.where(sweep.results.cells["key"].isin(keys)), catalogue, sweep)

    @property
    def cells(self) -> pd.DataFrame:
        return self.results.cells[list(CELL_COLUMNS)]

    @property
    def left_out(self) -> pd.DataFrame:
        return self.results.left_out

    @property
    def n_computed(self) -> int:
        return self.sweep.n_computed if self.sweep else 0

    @property
    def whole_folder(self) -> Results:
        """The folder's current cells, with those that earlier runs asked for."""
        return self.sweep.results if self.sweep else self.results

    def table(
        self, against: str | None = None, *, suite: str | None = None, methods: Names = None
    ) -> PaperTable:
        """Make one suite's table for a paper: mean accuracy and standard error on each task.

        Parameters
        ----------
        against : str, default=None
            The method that every other is tested against.
        suite : str, default=None
            The suite to show. It may be left out if there is only one.
        methods : list of str, default=None
            The rows, in order. None means all.

        Returns
        -------
        PaperTable
            The table, which has `to_latex`, `to_markdown`, `to_csv` and `to_frame`.
        """
        results, catalogue = self._joined.results, self._joined.catalogue
        return paper_table(results, catalogue, suite, _names(methods), against, self.metric)

    def plot(self, setting: str) -> "Figure":
        """Plot mean accuracy along one axis of a grid.

        Parameters
        ----------
        setting : str
            A key of the `grid` that was run, such as "tca.n_components".

        Returns
        -------
        matplotlib.figure.Figure
            The mean and its standard error at each of the setting's values.
        """
        from viewshift.reports.figures.grids import grid_figure

        return grid_figure(self.results, self.catalogue, setting, self.metric)

    def critical_difference(self, methods: Names = None) -> "Figure":
        """Draw the methods' mean ranks over the suites.

        Parameters
        ----------
        methods : list of str, default=None
            The methods to rank. None means all.

        Returns
        -------
        matplotlib.figure.Figure
            A diagram in which bars join the methods that cannot be told apart.
        """
        from viewshift.reports.figures.critical_difference import critical_difference_figure

        results, catalogue = self._joined.results, self._joined.catalogue
        return critical_difference_figure(results, catalogue, _names(methods), self.metric)

    @cached_property
    def _joined(self) -> Joined:
        return join(self.results, self.baselines, self.catalogue)

    def __repr__(self) -> str:
        return render.render_tables(self.results, self.catalogue, "md", True, self.metric)

    def _repr_markdown_(self) -> str:
        return repr(self)


def printed(outcome: BenchmarkResults, format: str) -> str:
    """What a command shows: after a sweep, all cells on its tasks, without the long notes."""
    sweep, catalogue = outcome.sweep, outcome.catalogue
    results = outcome.results if sweep is None else sweep.on_its_tasks()
    if format == "html":
        return render.render_page(results, catalogue, outcome.metric)
    return render.render_tables(results, catalogue, format, sweep is not None, outcome.metric)


def checked_metric(metric: str | None) -> str | None:
    return None if metric is None else find_metric(metric).name


def _names(methods: Names) -> list[str] | None:
    if methods is None:
        return None
    return list(split_names(methods) if isinstance(methods, str) else methods)
