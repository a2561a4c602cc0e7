"""What the methods were given: each task's rows and views, and their scaling."""

from collections.abc import Iterable

from viewshift.reports.arms import Grid
from viewshift.reports.bootstrap import Bootstrap
from viewshift.reports.results import Shape
from viewshift.reports.tables.conditions import protocol_notes, scaling_notes
from viewshift.reports.tables.model import ABSENT, Notes, Table, texts
from viewshift.wording import counted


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
