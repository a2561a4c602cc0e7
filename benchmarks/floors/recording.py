"""From a results folder to floors."""

import glob
import os
from collections.abc import Callable
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from viewshift.benchmarks.floors.floors import Floor, usual_margin
from viewshift.benchmarks.planning.cell import Cell
from viewshift.benchmarks.planning.variants import SET_BY_HARNESS
from viewshift.benchmarks.storage.store import open_store
from viewshift.benchmarks.suites.lookup import catalogue, has_name_or_recipe
from viewshift.errors import InputError
from viewshift.reports.arms import Arm, Grid, make_grids
from viewshift.reports.scores import at_seed, common_seeds, score


def floors_from(out: Path, beside: Path, margin: float | None = None) -> list[Floor]:
    """A floor for each variant with an accuracy, studies aside. Paths lead from `beside`."""
    store = open_store(out)
    floors: dict[tuple[str, ...], Floor] = {}
    # The running release's tables come first, and so are preferred.
    for grid in make_grids(store.results(), catalogue()):
        for arm in () if grid.study else grid.arms:
            record = store.get(arm.first.key)
            if record and (floor := _floor(grid, arm, record.cell, beside, margin)):
                floors.setdefault((grid.suite.name, grid.protocol, arm.first.variant), floor)
    if not floors:
        raise InputError(f"{out} holds no accuracy to make a floor of.")
    return list(floors.values())


def with_paths(recipe: Any, change: Callable[[str], str]) -> Any:
    """The recipe with each of its files' paths changed."""
    if isinstance(recipe, list):
        return [with_paths(item, change) for item in recipe]
    if not isinstance(recipe, dict):
        return recipe
    return {
        key: change(value)
        if key == "file" and isinstance(value, str)
        else with_paths(value, change)
        for key, value in recipe.items()
    }


def _floor(grid: Grid, arm: Arm, cell: Cell, beside: Path, margin: float | None) -> Floor | None:
    tasks = [task for task in grid.tasks if score(arm, [task])]
    runs = [arm.finished(task) for task in tasks]
    if (shared := common_seeds(runs)) is None:
        return None
    if not (seeds := list(takewhile((shared or (0,)).__contains__, count()))):
        return None
    accuracies = [at_seed(run, seed).accuracy for run in runs for seed in seeds]
    is_stochastic = any(name.endswith("random_state") for name in cell.assigned)
    can_be_run = cell.location is not None and has_name_or_recipe(cell.suite, cell.recipe)
    own = {name: value for name, value in cell.params.items() if name not in SET_BY_HARNESS}
    return Floor(
        suite=cell.suite,
        tasks="*" if tuple(tasks) == grid.suite.tasks else ",".join(map(glob.escape, tasks)),
        method=cell.location or cell.method,
        measured=round(100 * sum(accuracies) / len(accuracies), 2),
        margin=usual_margin(is_stochastic, len(seeds)) if margin is None else margin,
        data=cell.data_note,
        seeds=len(seeds),
        parameters=own if cell.location else arm.setting,
        options=cell.suite_options,
        select=cell.selection,
        recipe=with_paths(cell.recipe or {}, lambda p: Path(os.path.relpath(p, beside)).as_posix()),
        stored="" if can_be_run else cell.variant,
    )
