"""Forecast suites, whose tasks are a pair of cities and a horizon."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from viewshift.reports.arms import Arm, Grid, partial_means, sides_and_horizon
from viewshift.reports.scores import score
from viewshift.reports.tables.literature import TABLE_2, TABLE_2_DIFFERS, Figures, figures_for
from viewshift.reports.tables.model import Notes, Table, Text, texts
from viewshift.reports.tables.notes import annotate, arm_label, conditions, extent_notes
from viewshift.reports.tables.scoring import BALANCED_REMARK, rival_cells, score_table, task_columns

ORIGINAL = "Original (Consensus SVM)"
"""The paper's name for it, and ours."""

_TABLE_2 = ("mvt-dae", "floral", "consensus-svm", "persistence")


def is_forecast(grid: Grid) -> bool:
    return grid.built_in and all(sides_and_horizon(task)[2] is not None for task in grid.tasks)


def forecast_tables(grid: Grid) -> list[Table]:
    tables = [_horizon_table(grid), *source_blocks(grid)]
    # With one pair of cities, each horizon is a task already.
    has_several_pairs = len({sides_and_horizon(task)[:2] for task in grid.tasks}) > 1
    return [*tables, _task_table(grid)] if has_several_pairs else tables


def source_blocks(grid: Grid) -> list[Table]:
    """The MVT-DAE paper's Table 2, with one block for each source city."""
    arms = grid.defaults(_TABLE_2)
    has_method = any(arm.method.location for arm in arms)
    by_source = defaultdict(list)
    for task in grid.tasks_of(arms) if has_method else ():
        by_source[sides_and_horizon(task)[0]].append(task)
    return [_source_block(grid, arms, source, tasks) for source, tasks in by_source.items()]


def by_horizon(tasks: Sequence[str]) -> dict[str, Sequence[str]]:
    hours = {task: sides_and_horizon(task)[2] or 0 for task in tasks}
    return {f"{h} h": [t for t in tasks if hours[t] == h] for h in sorted(set(hours.values()))}


def _horizon_table(grid: Grid) -> Table:
    horizons = by_horizon(grid.tasks)
    columns = horizons | {"Mean": grid.tasks} if len(horizons) > 1 else dict(horizons)
    partial = {}
    for name, tasks in partial_means(grid.arms, grid.tasks).items():
        whole = [hours for hours, of_horizon in horizons.items() if set(of_horizon) <= set(tasks)]
        if sum(len(horizons[hours]) for hours in whole) < len(tasks):
            partial[name] = tasks
        elif len(whole) > 1:
            columns[f"Mean of {', '.join(whole)}"] = tasks
    title = f"{grid.arena.name}: accuracy (%) by horizon, averaged over the pairs of cities"
    table = score_table(title, grid.arms, {**columns, **partial}, balanced=True)
    table.notes.remark(*extent_notes(grid, grid.tasks, partial))
    annotate(table.notes, grid, grid.arms)
    return table


def _task_table(grid: Grid) -> Table:
    title = f"{grid.arena.name}: accuracy (%) of every method on every task"
    table = score_table(title, grid.arms, task_columns(grid.tasks), balanced=True)
    table.notes.remark(*extent_notes(grid, grid.tasks, {}), *conditions(grid, grid.arms))
    return replace(table.transposed("Task"), is_reference=True)


def _source_block(grid: Grid, arms: Sequence[Arm], source: str, tasks: Sequence[str]) -> Table:
    """One block of the MVT-DAE paper's Table 2: horizons down, method and target city across."""
    notes, printed = Notes(), figures_for(grid).get(TABLE_2, {})
    targets = list(dict.fromkeys(sides_and_horizon(task)[1] for task in tasks))
    labels = (arm_label(a, notes, ORIGINAL if a.name == "consensus-svm" else None) for a in arms)
    groups = [Text(""), *(label for label in labels for _ in targets)]
    horizons = by_horizon(tasks)
    rows = []
    for name, row_tasks in (horizons | {"Mean": tasks} if len(horizons) > 1 else horizons).items():
        by_target = [
            _cells(arms, [t for t in row_tasks if sides_and_horizon(t)[1] == city], printed, notes)
            for city in targets
        ]
        rows.append([Text(name), *(cells[i] for i in range(len(arms)) for cells in by_target)])
    if printed:
        notes.remark(f"After the slash: the paper's own figure. {TABLE_2_DIFFERS}")
    else:
        notes.remark(BALANCED_REMARK)
    notes.remark("Bold: our best for that target and horizon.")
    if any(arm.method.name == "persistence" for arm in arms):
        notes.remark(
            "Persistence says that the level stays as it is. The paper has no such control."
        )
    notes.remark(*conditions(grid, arms))
    title = f"{grid.arena.name}: accuracy (%) from {source}, in the layout of MVT-DAE's Table 2"
    return Table(title, texts("Horizon", *targets * len(arms)), rows, notes, groups)


def _cells(arms: Sequence[Arm], tasks: Sequence[str], printed: Figures, notes: Notes) -> list[Text]:
    """Each arm's mean, and beside it the paper's or, if the paper has other tasks, the balanced."""
    cells = rival_cells(arms, tasks, notes, balanced=not printed)
    for position, (arm, cell) in enumerate(zip(arms, cells, strict=True)):
        theirs = printed.get(arm.method.name, {})
        if theirs.keys() >= set(tasks) and score(arm, tasks):
            figure = fmean(theirs[task] for task in tasks)
            cells[position] = replace(cell, text=f"{cell.text} / {figure:.1f}")
    return cells
