"""The tables of one suite, outside any study."""

from collections.abc import Iterable, Sequence
from typing import Any

from viewshift.catalogue import CONTROLS
from viewshift.reports.arms import Arm, Grid, partial_means
from viewshift.reports.bootstrap import Bootstrap
from viewshift.reports.results import Shape
from viewshift.reports.scores import control_arms, level_means, score
from viewshift.reports.tables.air_quality import forecast_tables, is_forecast, source_blocks
from viewshift.reports.tables.gains import gain_tables, label_free_warning
from viewshift.reports.tables.model import ABSENT, Notes, Table, texts
from viewshift.reports.tables.notes import (
    annotate,
    controls_run,
    extent_notes,
    protocol_notes,
    scaling_notes,
)
from viewshift.reports.tables.scoring import score_table, shows_balanced, task_columns
from viewshift.wording import counted

# Suites whose paper prints tasks down and methods across.
_TASKS_DOWN = ("office-caltech",)


def suite_tables(
    grid: Grid, domains: Sequence[dict[str, Any]], bootstrap: Bootstrap
) -> list[Table]:
    if is_forecast(grid):
        tables = forecast_tables(grid)
    elif grid.built_in:
        tables = _benchmark_tables(grid)
    else:
        tables = _users_tables(grid)
    if gains := gain_tables(grid, bootstrap):
        tables += gains
    else:
        controls = control_arms(grid) or control_arms(grid, "label_free_score")
        tables[0].notes.remark(*controls_run(controls))
    return [domain_table(grid, domains), *tables] if domains and not grid.arena.options else tables


def accuracy_table(grid: Grid, arms: Sequence[Arm], title: str, balanced: bool = False) -> Table:
    balanced = balanced or shows_balanced(grid)
    return _task_table(grid, arms, grid.tasks_of(arms), title, "accuracy", balanced)


def _task_table(
    grid: Grid, arms: Sequence[Arm], tasks: list[str], title: str, metric: str, balanced: bool
) -> Table:
    partial = partial_means(arms, tasks)
    table = score_table(title, arms, task_columns(tasks, partial), metric=metric, balanced=balanced)
    # A study chooses its own tasks, and its columns name them.
    table.notes.remark(*([] if grid.study else extent_notes(grid, tasks, partial)))
    annotate(table.notes, grid, arms)
    return table


def paper_layout(grid: Grid) -> list[Table]:
    """The methods of the paper's table or figure and the controls, laid out as the paper does."""
    if is_forecast(grid):
        return source_blocks(grid)
    if not grid.defaults(grid.suite.paper_methods):
        return []
    arms = grid.defaults([*CONTROLS, *grid.suite.paper_methods])
    table = accuracy_table(grid, arms, _mirrored_title(grid))
    return [table.transposed("Task") if grid.suite.name in _TASKS_DOWN else table]


def _benchmark_tables(grid: Grid) -> list[Table]:
    title = f"{grid.arena.name}: accuracy (%)"
    if grid.arena.options:
        return [accuracy_table(grid, grid.arms, title)]
    if grid.suite.name not in _TASKS_DOWN or not (tables := paper_layout(grid)):
        return [accuracy_table(grid, grid.arms, _mirrored_title(grid))]
    if len(tables[0].header) - 1 < len(grid.arms):
        tables.append(accuracy_table(grid, grid.arms, f"{title} of every method"))
    return tables


def _mirrored_title(grid: Grid) -> str:
    after = f", after {grid.suite.mirrors}" if grid.suite.mirrors else ""
    return f"{grid.arena.name}: accuracy (%){after}"


def _users_tables(grid: Grid) -> list[Table]:
    """The best first. Tasks whose target has no labels get a table of their own."""
    unlabelled = [
        task
        for task in grid.tasks
        if not any(score(arm, [task]) for arm in grid.arms)
        and any(score(arm, [task], "label_free_score") for arm in grid.arms)
    ]
    tables = []
    if labelled := [task for task in grid.tasks if task not in unlabelled]:
        tables.append(_ranking(grid, labelled, "accuracy", "accuracy (%)"))
    if unlabelled:
        table = _ranking(grid, unlabelled, "label_free_score", "label-free score (× 100)")
        table.notes.remark(
            "The target has no labels, so methods are ranked by the label-free score. "
            "It is an estimate from the source's labels, not a measured accuracy.",
            *label_free_warning(grid),
        )
        tables.append(table)
    return tables


def _ranking(grid: Grid, tasks: list[str], metric: str, measure: str) -> Table:
    scored = [arm for arm in grid.arms if score(arm, tasks, metric)]
    means = level_means(scored, tasks, metric)

    def place(arm: Arm) -> tuple[bool, bool, float]:
        return arm not in scored, not arm.is_ranked, -means.get(arm, 0.0)

    arms = sorted(grid.arms, key=place)
    title = f"{grid.arena.name}: {measure}"
    return _task_table(grid, arms, tasks, title, metric, balanced=metric == "accuracy")


def domain_table(grid: Grid, domains: Sequence[dict[str, Any]]) -> Table:
    """Domains across, as in the MVT-DAE paper's Table 1."""
    names = dict.fromkeys(name for domain in domains for name in domain)
    header, *rows = (
        texts(name.capitalize(), *(domain.get(name, ABSENT) for domain in domains))
        for name in names
    )
    title = f"{grid.arena.name}: the domains, counted from the data"
    return Table(title, header, rows, prose=True, is_reference=True)


def size_table(grid: Grid, bootstrap: Bootstrap) -> Table:
    notes = Notes(remarks=[*scaling_notes(grid, grid.arms), *protocol_notes(grid)])
    rows = []
    for task in grid.tasks:
        cells = {(c.draw, c.shape): c for arm in grid.arms for c in arm.cells([task])}.values()
        shapes = [Shape.parse(cell.shape) for cell in cells]
        sources = _span(shape.source_rows for shape in shapes)
        targets = _span(map(bootstrap.target_rows, cells))
        views = next((shape.views for shape in shapes if shape.views), {})
        named = ", ".join(f"{name} ({counted(width, 'column')})" for name, width in views.items())
        if not views:
            notes.remark(f"{ABSENT}: not recorded. Running the suite again fills it in.")
        rows.append(texts(task, sources, targets, named or ABSENT))
    notes.remark("These are the rows that a seed draws, and the columns after encoding.")
    header = texts("Task", "Source rows", "Target rows", "Views")
    return Table(f"{grid.arena.name}: the data", header, rows, notes, prose=True)


def _span(counts: Iterable[int | None]) -> str:
    known = sorted({count for count in counts if count is not None})
    return " to ".join(dict.fromkeys(map(str, known[:1] + known[-1:]))) or ABSENT
