"""The commands that look at stored results."""

import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from viewshift.benchmarks.cli import options as flag
from viewshift.benchmarks.cli.options import OutputFormat
from viewshift.benchmarks.lookup import catalogue
from viewshift.benchmarks.request import DEFAULT_OUT, Options
from viewshift.errors import InputError

if TYPE_CHECKING:
    from viewshift.benchmarks.store import Store
    from viewshift.reports.results import Results

logger = logging.getLogger(__name__)


def report(
    out: flag.Out = DEFAULT_OUT,
    output_format: flag.Format = OutputFormat.MD,
    export: Annotated[
        Path | None,
        typer.Option(help="Write the CSV files, tables, figures and verdicts into this folder."),
    ] = None,
) -> None:
    """Render the results in OUT: a store, or a folder that --export wrote."""
    from viewshift.benchmarks.cli.sweeping import show
    from viewshift.reports.render import write_report

    results = _load_results(out)
    if export is None:
        show(results, output_format, out)
        return
    export.mkdir(parents=True, exist_ok=True)
    results.write(export)
    for path in write_report(results, catalogue(), export):
        print(path)


def verify(
    out: flag.Out = DEFAULT_OUT,
    sample: Annotated[int, typer.Option(min=1, help="How many cells to recompute.")] = 10,
    seed: Annotated[int, typer.Option(help="Picks the sample.")] = 0,
    jobs: flag.Jobs = None,
    scheduler: flag.Scheduler = None,
    timeout: flag.Timeout = None,
) -> None:
    """Recompute a sample of stored cells and compare. Exit with status 1 if any differs."""
    from viewshift.benchmarks import verification
    from viewshift.benchmarks.latest import latest_records

    records = verification.sample_records(latest_records(_open(out).records()), sample, seed)
    if not records:
        raise InputError(f"{out} holds no finished cell to verify.")
    checks = verification.verify(records, Options(out, jobs, scheduler, timeout))
    for check in checks:
        print(check)
    n_same = sum(not check.problem for check in checks)
    print(f"{n_same} of {len(checks)} cells gave the same predictions.")
    if n_same < len(checks):
        raise typer.Exit(1)


def ui(
    out: flag.Out = DEFAULT_OUT,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 5000,
) -> None:
    """Bring MLflow up to date with OUT, and serve its UI until Ctrl-C."""
    from viewshift.benchmarks.mlflow_runs import runs_page
    from viewshift.benchmarks.tracking import BackgroundSync, Tracker, tracking_uri

    records = _open(out).records()
    is_current = BackgroundSync(out, records).finish()
    uri = tracking_uri(out)
    if uri.startswith(("http://", "https://")):
        print(f"The runs are on your tracking server: {uri}")
        return
    if not is_current:
        raise InputError("MLflow's store could not be brought up to date; the reason is above.")
    tracker = Tracker(out)
    for suite in sorted({record.cell.suite for record in records}):
        page = runs_page(tracker.experiment_id(suite))
        print(f"{suite}: http://127.0.0.1:{port}{page}", flush=True)
    # Nothing here uses MLflow's job queue, whose workers take a gigabyte.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    server = ["server", "--backend-store-uri", uri, "--port", str(port), "--workers", "1"]
    server += ["--host", "127.0.0.1", "--no-serve-artifacts"]
    server += ["--default-artifact-root", (out.resolve() / "artifacts").as_uri()]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "mlflow", *server])


def _open(out: Path) -> "Store":
    from viewshift.benchmarks.store import Store

    store = Store(out)
    if not store.exists():
        raise InputError(f"{out} holds no stored cells. Start with `viewshift run`, or give --out.")
    return store


def _load_results(out: Path) -> "Results":
    from viewshift.benchmarks.store import Store
    from viewshift.reports.results import CELLS_FILE, Results

    if (out / CELLS_FILE).exists() and not Store(out).exists():
        return Results.read(out)
    store = _open(out)
    try:
        results = store.write_results()
    except OSError as error:
        logger.warning("%s was not refreshed: %s.", out / CELLS_FILE, error.strerror)
        results = store.results()
    if results.cells.empty:
        raise InputError(f"No cell in {out} has finished yet.")
    return results
