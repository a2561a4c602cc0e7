"""Forecast suites, whose tasks are a pair of cities and a horizon."""

from collections import defaultdict
from collections.abc import Sequence

from viewshift.reports.arms import Arm, Grid, sides_and_horizon
from viewshift.reports.coverage import partial_means
from viewshift.reports.tables.conditions import extent_notes
from viewshift.reports.tables.model import Notes, Table, Text, texts
from viewshift.reports.tables.remarks import annotate, arm_label, conditions
from viewshift.reports.tables.scoring import BALANCED_REMARK, rival_cells, score_table

_TABLE_2 = ("mvt-dae", "floral", "consensus-svm", "persistence")


def is_forecast(grid: Grid) -> bool:
    return grid.built_in and all(sides_and_horizon(task)[2] is not None for task in grid.tasks)


def forecast_tables(grid: Grid) -> list[Table]:
    return [_horizon_table(grid), *source_blocks(grid)]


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


def _source_block(grid: Grid, arms: Sequence[Arm], source: str, tasks: Sequence[str]) -> Table:
    """One block of the MVT-DAE paper's Table 2: horizons down, method and target city across."""
    notes = Notes()
    targets = list(dict.fromkeys(sides_and_horizon(task)[1] for task in tasks))
    groups = [Text(""), *(arm_label(arm, notes) for arm in arms for _ in targets)]
    horizons = by_horizon(tasks)
    rows = []
    for name, row_tasks in (horizons | {"Mean": tasks} if len(horizons) > 1 else horizons).items():
        by_target = [
            rival_cells(
                arms,
                [t for t in row_tasks if sides_and_horizon(t)[1] == target],
                notes,
                balanced=True,
            )
            for target in targets
        ]
        rows.append([Text(name), *(cells[i] for i in range(len(arms)) for cells in by_target)])
    notes.remark(BALANCED_REMARK, "Bold: the best for that target and horizon.")
    notes.remark(*conditions(grid, arms))
    title = f"{grid.arena.name}: accuracy (%) from {source}, in the layout of MVT-DAE's Table 2"
    return Table(title, texts("Horizon", *targets * len(arms)), rows, notes, groups)
