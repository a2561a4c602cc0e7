"""Published accuracies beside ours."""

from statistics import fmean

from viewshift.reports.arms import Arm, Grid
from viewshift.reports.scores import score
from viewshift.reports.tables.air_quality import ORIGINAL, by_horizon
from viewshift.reports.tables.literature import (
    TABLE_2,
    TABLE_2_DIFFERS,
    TABLE_2_SUITE,
    Figures,
    figures_for,
    figures_of,
)
from viewshift.reports.tables.model import ABSENT, Notes, Table, Text, texts
from viewshift.reports.tables.notes import arm_label, conditions

LARGE_GAP = 3.0

_ONE_SETTING = (
    "The protocol may differ: we run each method with one setting on this suite, and papers "
    "disagree on the baselines' settings."
)
_TABLE_2_METHODS = {"mvt-dae": "MVT-DAE", "floral": "FLORAL", "consensus-svm": ORIGINAL}
_DIFFERENCES = {
    TABLE_2: TABLE_2_DIFFERS,
    "MVT-DAE paper, Table 3": (
        "The data differs: other photographs and other networks. The accuracies are not "
        "comparable; only the order of the methods is."
    ),
    "Gong et al., CVPR 2012, Table 1": "The protocol differs: the random source rows are our own.",
}


def published_tables(grid: Grid) -> list[Table]:
    """One for each source. Figures are matched by suite and task, so substitutes get none."""
    tables = (_beside(grid, source, found) for source, found in figures_for(grid).items())
    return [table for table in tables if table.rows]


def printed_table_2() -> Table:
    """The MVT-DAE paper's own figures for air quality, in the layout of our table by horizon."""
    printed = figures_of(TABLE_2_SUITE)[TABLE_2]
    tasks = list(printed["mvt-dae"])
    columns = by_horizon(tasks) | {"Mean": tasks}
    rows = [
        texts(title, *(f"{fmean(map(printed[name].__getitem__, c)):.1f}" for c in columns.values()))
        for name, title in _TABLE_2_METHODS.items()
    ]
    notes = Notes(
        remarks=["These are the paper's figures, not ours, averaged over its nine pairs."]
    )
    return Table(f"{TABLE_2}: accuracy (%) by horizon", texts("Method", *columns), rows, notes)


def _beside(grid: Grid, source: str, published: Figures) -> Table:
    notes = Notes(remarks=[_DIFFERENCES.get(source, _ONE_SETTING)])
    arms = grid.defaults(published)
    tasks = [
        task
        for task in grid.tasks
        if any(task in published[arm.method.name] and arm.finished(task) for arm in arms)
    ]
    header = [Text("Task"), *(arm_label(arm, notes) for arm in arms)]
    lines = {task: [task] for task in tasks} | ({"Mean": tasks} if len(tasks) > 1 else {})
    rows = [
        [Text(name), *(_pair(arm, over, published[arm.method.name], notes) for arm in arms)]
        for name, over in lines.items()
    ]
    notes.remark(*conditions(grid, arms))
    title = f"{grid.arena.name}: our accuracy (%) / that of {source}"
    return Table(title, header, rows, notes, is_reference=True)


def _pair(arm: Arm, tasks: list[str], published: dict[str, float], notes: Notes) -> Text:
    ours = score(arm, tasks)
    if ours is None or not published.keys() >= set(tasks):
        return Text(ABSENT)
    theirs = fmean(published[task] for task in tasks)
    marks: tuple[int, ...] = ()
    if abs(gap := ours.mean - theirs) > LARGE_GAP:
        side = "above" if gap > 0 else "below"
        marks = notes.mark(f"Ours is more than {LARGE_GAP:g} points {side} the published figure.")
    return Text(f"{ours.mean:.1f} / {theirs:.1f}", marks=marks)
