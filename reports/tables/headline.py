"""The headline table: methods down, suites across, and the mean rank."""

from viewshift.reports.arms import Arm, Grid
from viewshift.reports.coverage import widely_run
from viewshift.reports.ranks import GIVEN_LABELS, Standings
from viewshift.reports.scores import common_seeds
from viewshift.reports.tables.air_quality import is_forecast
from viewshift.reports.tables.model import ABSENT, Notes, Table, Text
from viewshift.reports.tables.remarks import arm_label, conditions
from viewshift.reports.tables.scoring import BALANCED_REMARK, rival_cells, shows_balanced
from viewshift.wording import counted, listed


def headline_table(standings: Standings) -> Table:
    notes = Notes()
    header = [Text("Method"), Text("Mean rank")]
    best = min((round(rank, 1) for rank in standings.ranks.values()), default=None)
    rows = {}
    for name, arms in standings.arms.items():
        rows[name] = [arm_label(next(iter(arms.values())), notes)]
        if (rank := standings.ranks.get(name)) is not None:
            rows[name].append(Text(f"{rank:.1f}", round(rank, 1) == best))
        else:
            cause = standings.unranked.get(name, GIVEN_LABELS)
            why = [] if cause == GIVEN_LABELS else [f"Not ranked: {cause}."]
            rows[name].append(Text(ABSENT, marks=notes.mark(*why)))
    n_seeds = {grid: _seeds(grid) for grid in standings.tasks}
    for grid, tasks in standings.tasks.items():
        present = {name: arms[grid] for name, arms in standings.arms.items() if grid in arms}
        ranked = [arm for name, arm in present.items() if name in standings.ranks]
        shown = tasks or widely_run(list(present.values()), grid.tasks, ())
        footnotes = [
            *_extent(grid, tasks, shown, ranked),
            *conditions(grid, list(present.values())),
        ]
        if n_seeds[grid] and len(set(n_seeds.values()) - {0}) > 1:
            footnotes.append(f"With {counted(n_seeds[grid], 'seed')}.")
        header.append(Text(grid.suite.name, marks=notes.mark(*footnotes)))
        # A forecast suite's own table has its balanced accuracies, by horizon.
        balanced = shows_balanced(grid) and not is_forecast(grid)
        cells = rival_cells(list(present.values()), shown, notes, balanced=balanced)
        notes.remark(*[BALANCED_REMARK] * balanced)
        by_name = dict(zip(present, cells, strict=True))
        for name, row in rows.items():
            row.append(by_name.get(name, Text(ABSENT)))
    notes.remark(
        f"Ranks are among {counted(len(standings.ranks), 'method')}, over "
        f"{counted(len(standings.datasets), 'data set')}; 1 is best. Horizons are averaged first, "
        "and each data set weighs the same, however many suites and tasks it has."
    )
    title = f"Mean accuracy (%) on each suite, and mean rank{standings.mark}"
    return Table(title, header, [*rows.values()], notes)


def _seeds(grid: Grid) -> int:
    return len({cell.seed for arm in grid.arms for cell in arm.cells(grid.tasks) if not cell.once})


def _extent(grid: Grid, tasks: list[str], shown: list[str], ranked: list[Arm]) -> list[str]:
    """How much of the suite stands behind its column and the ranks, if not all that was run."""
    total = grid.n_possible_tasks
    if not tasks:
        return [
            "Not in the ranks, which are only over what every ranked method finished. Over "
            f"{len(shown)} of its {total} tasks."
        ]
    found = []
    if len(tasks) < total:
        found.append(
            f"Over the {len(tasks)} of its {total} tasks that every ranked method finished: "
            f"{listed(tasks, most=4)}."
        )
    seeds = [{common_seeds([arm.finished(task)]) for arm in ranked} - {()} for task in tasks]
    if any(len(on_task) > 1 for on_task in seeds):
        found.append("Ranks use only the seeds that every ranked method finished.")
    return found
