"""Running benchmarks and opening their results, for Python and the command line alike."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from viewshift.arguments import DEFAULT_OUT
from viewshift.benchmarks.outcome import BenchmarkResults, checked_metric
from viewshift.benchmarks.planning.batches import (
    Workload,
    check_request,
    requested_workloads,
    study_workloads,
)
from viewshift.benchmarks.planning.publication import (
    PUBLISHED_SUITES,
    only_methods,
    published_studies,
    published_workloads,
)
from viewshift.benchmarks.planning.request import (
    Options,
    PathLike,
    Request,
    Settings,
    SuitesLike,
    as_request,
    as_suites,
)
from viewshift.benchmarks.planning.studies import STUDIES
from viewshift.benchmarks.running.runner import run_workloads
from viewshift.benchmarks.storage.store import Store
from viewshift.benchmarks.stored_baselines import (
    cells_asked_for,
    fitted_to,
    open_baselines,
    read_folder,
    remember,
    remembered,
)
from viewshift.benchmarks.suites import PAPER_SUITES, SUITES
from viewshift.benchmarks.suites.lookup import DEFAULT_SUITE, catalogue
from viewshift.benchmarks.suites.suite import Suite
from viewshift.datasets.pretrained import extracting_on
from viewshift.errors import InputError
from viewshift.reports.results import CELLS_FILE, Results

logger = logging.getLogger(__name__)


def run(
    suites: SuitesLike = DEFAULT_SUITE,
    methods: Any = None,
    *,
    tasks: str | Iterable[str] | None = None,
    seeds: int | None = None,
    set: Settings = None,
    grid: Settings = None,
    select: str | None = None,
    trials: int | None = None,
    metric: str | None = None,
    baselines: PathLike | None = None,
    device: str = "cpu",
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    out: PathLike = DEFAULT_OUT,
) -> BenchmarkResults:
    """Run methods on benchmark suites, and return their scores.

    The work is divided into cells: one for each task, method and seed. Each is computed in a worker
    process, kept in the folder `out` and logged to MLflow. Cells that the folder already holds are
    reused, unless their method's code, settings or data have changed. A cell that fails stops
    nothing: it is shown as failed, and tried again next time.

    Parameters
    ----------
    suites : str, path, suite, or a list of them, default="digits-offline"
        The data to run on: names from `viewshift list`, TOML files, or what `own_suite` returns.
    methods : str, estimator, list or dict, default=None
        Names of methods and groups, "package.module:Class", and instances, whose class may come
        from a script or a notebook. A dict gives each a name for the tables. None means the group
        "core" or, with `baselines`, that nothing is run and they are shown alone.
    tasks : str or list of str, default=None
        The tasks to run, as names or globs such as `"C->*"`. None means all, or all that
        `baselines` has.
    seeds : int, default=None
        How many seeds to run, counting from 0. They replace an instance's `random_state`. None
        means 5, or as many as `baselines` has.
    set : dict, default=None
        Changes to methods and suites, as in `{"dlrc.n_layers": 3, "corel.held_out": 0.3}`.
    grid : dict, default=None
        Values to try, as in `{"tca.n_components": [10, 20]}`. Every combination is run.
    select : str, default=None
        The rule by which each method's settings are chosen, such as "circular". None leaves them
        as they are.
    trials : int, default=None
        How many settings of each method the rule tries, by random search. Alone, it selects by the
        default rule. `set={"tca.search_space": {...}}` replaces a method's search space.
    metric : str, default=None
        What the tables show and rank by: "accuracy", "balanced_accuracy", "macro_f1", "roc_auc" or
        "average_precision". None means each suite's own. It changes no cell.
    baselines : str or path, default=None
        Stored results to put beside these without computing them: "published", or the folder of
        any results or export. They stand in `leaderboard` and `table`, wherever they had the same
        rows. The folder `out` remembers where they are.
    device : str, default="cpu"
        Where the methods on torch and pretrained encoders run: "cpu", "cuda" or "cuda:N".
    jobs : int, default=None
        The number of worker processes. None means one for each core.
    scheduler : str, default=None
        The address of a dask scheduler to run on, in place of this machine.
    timeout : float, default=None
        The seconds after which a cell is stopped and counted as failed. None means no limit.
    out : str or path, default="results"
        The folder that keeps the cells, and MLflow's copy of them.

    Returns
    -------
    BenchmarkResults
        The cells that were asked for. `load_results` gives all that the folder holds.

    Examples
    --------
    >>> from viewshift.benchmarks import run
    >>> results = run("digits-offline", ["source-nn", "tca"], seeds=2)  # doctest: +SKIP
    >>> results.cells.groupby("method")["accuracy"].mean().round(2).to_dict()  # doctest: +SKIP
    {'source-nn': 0.66, 'tca': 0.66}
    >>> run("digits-offline", ["source-nn", "tca"], seeds=3).n_computed  # doctest: +SKIP
    4
    """
    metric = checked_metric(metric)
    stored = None if baselines is None else open_baselines(baselines)
    if methods is None and stored is None:
        methods = "core"
    request = as_request(methods, tasks, seeds, set, grid, select, device, trials)
    with extracting_on(device):
        options, chosen = Options(Path(out), jobs, scheduler, timeout), as_suites(suites)
    workloads = requested_workloads(chosen, request)
    if stored:
        workloads = fitted_to(stored, workloads, any_tasks=not tasks, any_seeds=seeds is None)
        if not request.methods:
            alone = cells_asked_for(stored, workloads)
            return BenchmarkResults(alone, catalogue(chosen), None, stored, metric)
    sweep = run_workloads(workloads, options)
    if stored:
        remember(stored, options.out)
    outcome = BenchmarkResults.of_sweep(sweep, catalogue(chosen))
    return replace(outcome, baselines=stored, metric=metric)


def run_studies(names: Iterable[str], request: Request, options: Options) -> BenchmarkResults:
    """Run these studies on the request's tasks and seeds, wherever the data can be had."""
    check_request(list(SUITES.values()), request)
    names = list(dict.fromkeys(names))
    workloads = [workload for name in names for workload in study_workloads(name, request)]
    if not workloads:
        tasks = ",".join(request.tasks)
        raise InputError(f"--tasks {tasks!r} leaves nothing of {', '.join(names)}.")
    return _run_available(workloads, options)


def reproduce(
    suites: SuitesLike | None, request: Request, options: Options, studies: bool, published: bool
) -> BenchmarkResults:
    """Run these suites, or the two papers', and their studies, wherever the data can be had.

    With `published`, run those cells of the published results that the suites and request leave.
    """
    if published and (request.overrides or request.grid or request.selection):
        raise InputError("--published fixes every setting, so it takes no --set or --select.")
    chosen = as_suites(suites or (PUBLISHED_SUITES if published else PAPER_SUITES))
    names = [suite.info.name for suite in chosen]
    of_studies = [
        workload
        for study in (STUDIES if studies else ())
        for workload in study_workloads(study, request, reproducing=True)
        if workload.suite.info.name in names
    ]
    if not published:
        return _run_available(requested_workloads(chosen, request) + of_studies, options, chosen)
    check_request(chosen, request)
    workloads = [*published_workloads(chosen, request), *published_studies(of_studies)]
    if not (workloads := only_methods(workloads, request.methods)):
        raise InputError("The published results hold none of those methods on those tasks.")
    return _run_available(workloads, options, chosen)


def _run_available(
    workloads: Sequence[Workload], options: Options, suites: Sequence[Suite] = ()
) -> BenchmarkResults:
    sweep = run_workloads(workloads, options, skip_unavailable=True)
    return BenchmarkResults.of_sweep(sweep, catalogue(suites))


def load_results(
    out: PathLike = DEFAULT_OUT, *, baselines: PathLike | None = None, metric: str | None = None
) -> BenchmarkResults:
    """Open the results of earlier runs, without computing or writing anything.

    Parameters
    ----------
    out : str or path, default="results"
        A folder that `run` or the command line filled, or that `viewshift report --export` wrote.
        "published" gives the published results, unless a folder of that name holds others.
    baselines : str or path, default=None
        Stored results to put beside these, as for `run`. None means those that the folder was last
        run with, if any.
    metric : str, default=None
        What the tables show and rank by, as for `run`.

    Returns
    -------
    BenchmarkResults
        Its current cells. Those that newer ones have superseded are counted in `left_out`.

    Examples
    --------
    >>> from viewshift.benchmarks import load_results, run
    >>> for method in ["source-nn", "tca"]:  # doctest: +SKIP
    ...     _ = run("digits-offline", method, seeds=1, out="digits")
    >>> load_results("digits").cells["method"].value_counts().to_dict()  # doctest: +SKIP
    {'source-nn': 2, 'tca': 2}
    """
    return _loaded(Path(out), read_folder(Path(out)), baselines, metric)


def refresh_results(
    folder: Path, *, baselines: PathLike | None = None, metric: str | None = None
) -> BenchmarkResults:
    """Like `load_results`, but also rewrite the folder's results table where that is possible."""
    if not (store := Store(folder)).exists():
        return load_results(folder, baselines=baselines, metric=metric)
    try:
        store.write_results()
    except OSError as error:
        logger.warning("%s was not refreshed: %s.", folder / CELLS_FILE, error.strerror)
    return _loaded(folder, store.results(), baselines, metric)


def _loaded(
    folder: Path, results: Results, baselines: PathLike | None, metric: str | None
) -> BenchmarkResults:
    if results.cells.empty:
        raise InputError(f"No cell in {folder} has finished yet.")
    stored = remembered(folder) if baselines is None else open_baselines(baselines)
    return BenchmarkResults(results, catalogue(), None, stored, checked_metric(metric))
