"""From the names that a user gives, to one table and its rows."""

from collections.abc import Iterable, Sequence

from viewshift.catalogue import CONTROLS
from viewshift.errors import InputError, nearest_match
from viewshift.reports.arms import Arm, Grid
from viewshift.reports.scores import control_arms

CONTROL_GROUP = "controls"


def choose_grid(grids: Sequence[Grid], suite: str | None) -> Grid:
    """By an arena's name, or else a suite's: its usual protocol and running release go first."""
    grids = [grid for grid in grids if not grid.study]
    if not grids:
        raise InputError("These results hold no suite's table; studies have tables of their own.")
    found = [grid for grid in grids if grid.arena.name == suite]
    found = found or [grid for grid in grids if suite in (None, grid.suite.name)]
    if not found:
        names = [grid.arena.name for grid in grids]
        raise InputError(
            f"These results have no table {suite!r}. {nearest_match(str(suite), names)}"
        )
    if len({grid.suite.name for grid in found}) == 1:
        found = [grid for grid in found if not grid.arena.is_earlier] or found
        found = [grid for grid in found if not grid.arena.options] or found
    if len(found) > 1:
        choices = ", ".join(repr(grid.arena.name) for grid in found)
        raise InputError(f"These results hold several tables; name one as the suite: {choices}.")
    return found[0]


def matching_arms(grid: Grid, name: str) -> list[Arm]:
    """The row with this variant or label; failing that, every variant of that method."""
    if name == CONTROL_GROUP:
        return control_arms(grid) or [arm for arm in grid.arms if arm.method.name in CONTROLS]
    ways = (
        [arm for arm in grid.arms if name in (arm.variant, arm.first.variant)],
        [arm for arm in grid.arms if name == arm.label],
        [arm for arm in grid.arms if name in (arm.name, arm.method.name, arm.method.title)],
    )
    return next(filter(None, ways), [])


def check_names(grids: Sequence[Grid], names: Iterable[str]) -> None:
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"Choose a table's methods by their names, not by {name!r}.")
        if not any(matching_arms(grid, name) for grid in grids):
            where = grids[0].arena.name if len(grids) == 1 else "these suites"
            known = dict.fromkeys(arm.variant for grid in grids for arm in grid.arms)
            raise InputError(f"{name!r} has no results on {where}. {nearest_match(name, known)}")


def choose_arms(grid: Grid, names: Iterable[str]) -> list[Arm]:
    """In the order given, each once."""
    return list(dict.fromkeys(arm for name in names for arm in matching_arms(grid, name)))


def as_names(methods: str | Iterable[str]) -> list[str]:
    names = [methods] if isinstance(methods, str) else list(methods)
    if not names:
        raise InputError("No method was chosen; name some, or leave the choice out to have all.")
    return names
