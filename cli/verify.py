"""`viewshift verify`."""

from typing import Annotated

import typer

from viewshift.benchmarks.planning.request import DEFAULT_OUT, Options
from viewshift.cli import options as flag
from viewshift.errors import InputError


def verify(
    out: flag.Out = DEFAULT_OUT,
    sample: Annotated[int, typer.Option(min=1, help="How many cells to recompute.")] = 10,
    seed: Annotated[int, typer.Option(help="Picks the sample.")] = 0,
    jobs: flag.Jobs = None,
    scheduler: flag.Scheduler = None,
    timeout: flag.Timeout = None,
) -> None:
    """Recompute a sample of stored cells and compare. Exit with status 1 if any differs."""
    from viewshift.benchmarks.running import verification
    from viewshift.benchmarks.storage.current import latest_records
    from viewshift.benchmarks.storage.store import open_store

    records = verification.sample_records(latest_records(open_store(out).records()), sample, seed)
    if not records:
        raise InputError(f"{out} holds no finished cell to verify.")
    checks = verification.verify(records, Options(out, jobs, scheduler, timeout))
    for check in checks:
        print(check)
    n_same = sum(not check.problem for check in checks)
    print(f"{n_same} of {len(checks)} cells gave the same predictions.")
    if n_same < len(checks):
        raise typer.Exit(1)
