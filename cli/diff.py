"""`viewshift diff`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from viewshift.errors import InputError


def diff(
    old: Annotated[Path, Argument(help="A results folder, or one that --export wrote.")],
    new: Annotated[Path, Argument(help="The folder to compare with it.")],
    tolerance: Annotated[
        float, Option(min=0, max=100, help="The points that a method's mean may fall.")
    ] = 1.0,
) -> None:
    """Compare two results folders. Exit with status 1 if a method is worse in NEW, or fails."""
    from viewshift.benchmarks.api import load_results
    from viewshift.reports.changes import Reading, change_table, changes
    from viewshift.reports.tables.formats import markdown

    before, after = load_results(old), load_results(new)
    found = changes(before.results, after.results, after.catalogue, tolerance)
    if all(change.reading is Reading.NOT_COMPARED for change in found):
        raise InputError(f"{old} and {new} have no accuracy of one method on one task in common.")
    print(markdown([change_table(found, tolerance)]), end="")
    if any(change.is_regression for change in found):
        raise Exit(1)
