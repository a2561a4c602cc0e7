"""The headline table: methods down, suites across, and the mean rank."""

from viewshift.reports.ranks import Standings
from viewshift.reports.tables.model import ABSENT, Notes, Table, Text
from viewshift.reports.tables.remarks import arm_label, data_notes, development_status
from viewshift.reports.tables.scoring import rival_cells


def headline_table(standings: Standings) -> Table:
    notes = Notes()
    header = [Text("Method"), Text("Mean rank")]
    best = min((round(rank, 1) for rank in standings.ranks.values()), default=None)
    rows = {}
    for name, arms in standings.arms.items():
        rank = standings.ranks.get(name)
        rank_text = Text(ABSENT) if rank is None else Text(f"{rank:.1f}", round(rank, 1) == best)
        rows[name] = [arm_label(next(iter(arms.values())), notes), rank_text]
    for grid, tasks in standings.tasks.items():
        present = {name: arms[grid] for name, arms in standings.arms.items() if grid in arms}
        footnotes = development_status(grid, present.values()) + data_notes(grid, present.values())
        if len(tasks) < (total := max(len(grid.tasks), len(grid.suite.tasks))):
            footnotes.append(
                f"Over the {len(tasks)} of its {total} tasks that every ranked method finished."
            )
        header.append(Text(grid.suite.name, marks=notes.mark(*footnotes)))
        cells = dict(zip(present, rival_cells(list(present.values()), tasks, notes), strict=True))
        for name, row in rows.items():
            row.append(cells.get(name, Text(ABSENT)))
    notes.remark(
        f"Ranks are among the {len(standings.ranks)} methods that see no target label and have "
        "results on every suite; 1 is best. Horizons are averaged first, and each data set "
        "weighs the same, however many suites and tasks it has."
    )
    return Table("Mean accuracy (%) on each suite, and mean rank", header, [*rows.values()], notes)
