"""What `run` and `load_results` return."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, overload

import pandas as pd

from viewshift.arguments import split_names
from viewshift.benchmarks.running.runner import Sweep
from viewshift.catalogue import Catalogue
from viewshift.errors import InputError
from viewshift.metrics import find_metric
from viewshift.reports import render
from viewshift.reports.beside import Baselines, Joined, join
from viewshift.reports.document import Document
from viewshift.reports.results import CELL_COLUMNS, Results
from viewshift.reports.tables import formats
from viewshift.reports.tables.latex import latex
from viewshift.reports.tables.leaderboard import Leaderboard, every_leaderboard, leaderboard
from viewshift.reports.tables.main_table import MainTable, main_table
from viewshift.reports.tables.paper import PaperTable, paper_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = str | Sequence[str] | None
_WRITERS = {"md": formats.markdown, "latex": latex, "csv": formats.comma_separated}


@dataclass(frozen=True, repr=False, eq=False)
class BenchmarkResults:
    """The scores of a benchmark, and the tables and plots that are made of them.

    `run` and `load_results` return one. Printing it shows every table, as does a notebook.

    Attributes
    ----------
    cells : pandas.DataFrame
        One row for each task, method variant and seed, with the columns of results.csv. The
        baselines' are not among them, unless no method was run.
    left_out : pandas.DataFrame
        How many stored cells of these tables are superseded, and how many of the baselines' had
        other rows, by variant and cause.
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
        return self._joined.results.left_out

    @property
    def n_computed(self) -> int:
        return self.sweep.n_computed if self.sweep else 0

    @property
    def whole_folder(self) -> Results:
        """The folder's current cells, with those that earlier runs asked for."""
        return self.sweep.results if self.sweep else self.results

    def leaderboard(self, suites: Names = None, *, metric: str | None = None) -> Leaderboard:
        """Rank every method, the baselines among them, with its gain over the best control.

        Parameters
        ----------
        suites : str or list of str, default=None
            The suites to rank over, or their tables, such as "wine [label_shift=0.1]". None means
            all that have the usual protocol.
        metric : str, default=None
            What to rank by, such as "macro_f1". None means the run's, or else each suite's own.

        Returns
        -------
        Leaderboard
            The table, which has `to_latex`, `to_markdown`, `to_csv` and `to_frame`.
        """
        return leaderboard(self._joined, _names(suites), metric or self.metric)

    @overload
    def table(
        self,
        against: str | None = None,
        *,
        suite: str | None = None,
        suites: None = None,
        methods: Names = None,
        metric: str | None = None,
    ) -> PaperTable: ...

    @overload
    def table(
        self,
        against: str | None = None,
        *,
        suites: str | Sequence[str],
        methods: Names = None,
        metric: str | None = None,
    ) -> MainTable: ...

    def table(
        self,
        against: str | None = None,
        *,
        suite: str | None = None,
        suites: Names = None,
        methods: Names = None,
        metric: str | None = None,
    ) -> PaperTable | MainTable:
        """Make a table for a paper: methods by one suite's tasks, or by several suites.

        Parameters
        ----------
        against : str, default=None
            The method that every other is tested against. "controls" means the best control.
        suite : str, default=None
            The suite whose tasks are the columns. It may be left out if there is only one.
        suites : list of str, default=None
            In place of `suite`: the suites whose means are the columns, in order.
        methods : list of str, default=None
            The rows, in order. None means all, the baselines among them.
        metric : str, default=None
            What to show, such as "macro_f1". None means the run's, or else each suite's own.

        Returns
        -------
        PaperTable or MainTable
            The table, which has `to_latex`, `to_markdown`, `to_csv` and `to_frame`.
        """
        joined, rows, metric = self._joined, _names(methods), metric or self.metric
        if suites is not None:
            if suite is not None:
                raise InputError("Give suite, for one suite's tasks, or suites, but not both.")
            return main_table(joined, _names(suites), rows, against, metric)
        found = paper_table(joined.results, joined.catalogue, suite, rows, against, metric)
        stored = joined.notes([found.group], found.variants)
        return replace(found, general_notes=[*found.general_notes, *stored])

    def plot(self, setting: str) -> "Figure":
        """Plot the mean score along one axis of a grid.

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
        joined = join(self.results, self.baselines, self.catalogue)
        if not self._is_baselines_alone:
            return joined
        cells = self.results.cells
        own = dict(zip(cells["key"], cells["release"], strict=True))
        return replace(joined, releases={**joined.releases, **own})

    @property
    def _is_baselines_alone(self) -> bool:
        if self.baselines is None or self.sweep:
            return False
        return bool(self.results.cells["key"].isin(self.baselines.results.cells["key"]).all())

    def __repr__(self) -> str:
        return _as_text(self, "md", brief=True)

    def _repr_markdown_(self) -> str:
        return repr(self)


def printed(outcome: BenchmarkResults, format: str) -> str:
    """What a command shows: after a sweep, all cells on its tasks, without the long notes.

    With baselines, the leaderboard follows the tables. The page has the folder's own cells alone.
    """
    if sweep := outcome.sweep:
        outcome = replace(outcome, results=sweep.on_its_tasks())
    if format == "html":
        return render.render_page(outcome.results, outcome.catalogue, outcome.metric)
    return _as_text(outcome, format, brief=sweep is not None)


def _as_text(outcome: BenchmarkResults, format: str, brief: bool) -> str:
    results, catalogue, metric = outcome.results, outcome.catalogue, outcome.metric
    boards = every_leaderboard(outcome._joined, metric) if outcome.baselines else []
    tables = [board.as_table for board in boards]
    if tables and outcome._is_baselines_alone:
        return _WRITERS[format](tables)
    if tables and format == "latex":
        return latex([*Document(results, catalogue, metric).tables, *tables])
    own = render.render_tables(results, catalogue, format, brief, metric)
    return f"{own}\n{_WRITERS[format](tables)}" if tables else own


def checked_metric(metric: str | None) -> str | None:
    return None if metric is None else find_metric(metric).name


def _names(methods: Names) -> list[str] | None:
    if methods is None:
        return None
    return list(split_names(methods) if isinstance(methods, str) else methods)
