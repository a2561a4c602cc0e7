"""`viewshift verify`."""

from typing import Annotated

from typer import Exit, Option

from viewshift.cli.options import WorkerFlags, takes_flags
from viewshift.errors import InputError


@takes_flags()
def verify(
    workers: WorkerFlags,
    sample: Annotated[int, Option(min=1, help="How many cells to recompute.")] = 10,
    seed: Annotated[int, Option(help="Picks the sample.")] = 0,
) -> None:
    """Recompute a sample of stored cells and compare. Exit with status 1 if any differs."""
    from viewshift.benchmarks.planning.request import Options
    from viewshift.benchmarks.running import verification
    from viewshift.benchmarks.storage.store import latest_records, open_store

    stored = latest_records(open_store(workers.out).records())
    if not (records := verification.sample_records(stored, sample, seed)):
        raise InputError(f"{workers.out} holds no finished cell to verify.")
    checks = verification.verify(records, Options(**vars(workers)))
    for check in checks:
        print(check)
    n_same = sum(not check.problem for check in checks)
    print(f"{n_same} of {len(checks)} cells gave the same predictions.")
    if n_same < len(checks):
        raise Exit(1)
