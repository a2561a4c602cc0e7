"""`viewshift verify`."""

from typing import Annotated

from typer import Exit, Option

from viewshift.cli.options import WorkerFlags, takes_flags


@takes_flags()
def verify(
    workers: WorkerFlags,
    sample: Annotated[int, Option(min=1, help="How many cells to recompute.")] = 10,
    every: Annotated[bool, Option("--all", help="Recompute every cell.")] = False,
    seed: Annotated[int, Option(help="Picks the sample.")] = 0,
) -> None:
    """Check every score in OUT, a results folder or an export, and recompute a sample of its cells.

    This runs the code that OUT holds. Exit with status 1 if anything differs or cannot be checked.
    """
    from viewshift.benchmarks.experiments.stored_run import StoredRun
    from viewshift.benchmarks.planning.request import Options
    from viewshift.benchmarks.running import verification

    run, options = StoredRun(workers.out), Options(**vars(workers))
    verdict = verification.verify(run, None if every else sample, seed, options)
    print(verdict)
    if not verdict.passed:
        raise Exit(1)
