"""The tables of each study."""

from collections.abc import Callable, Iterator
from statistics import fmean

from viewshift.reports import study_cells
from viewshift.reports.arms import Arm, Grid
from viewshift.reports.bootstrap import MORE_SEEDS, SCOPE, Bootstrap, Difference
from viewshift.reports.tables.model import ABSENT, Notes, Table, Text, texts
from viewshift.reports.tables.notes import annotate, arm_label, conditions
from viewshift.reports.tables.scoring import interval_words, rival_cells, score_table, task_columns
from viewshift.reports.tables.suites import accuracy_table
from viewshift.wording import counted, signed

_PASSES_SHOWN = (1, 5, 10, 20, 40, 60)
_QUARTERS = (0.25, 0.5, 0.75, 1.0)


def study_tables(grid: Grid, bootstrap: Bootstrap) -> list[Table]:
    """Cells that a study's own layout cannot place still get the plain table."""
    build = _BUILDERS.get(grid.study)
    return (list(build(grid, bootstrap)) if build else []) or [_plain_table(grid)]


def _title(grid: Grid, subject: str) -> str:
    return f"{grid.study}, {grid.arena.name}: {subject}"


def _plain_table(grid: Grid) -> Table:
    return accuracy_table(grid, grid.arms, _title(grid, "accuracy (%)"))


def _sweep_tables(grid: Grid, _: Bootstrap) -> Iterator[Table]:
    for sweep in study_cells.sweeps(grid):
        arms = list(sweep.arms.values())
        title = _title(grid, f"accuracy (%) of {sweep.method_title} by {sweep.axis}")
        labels = [f"{value:g}" for value in sweep.arms]
        table = score_table(
            title, arms, task_columns(sweep.tasks), corner=sweep.axis, labels=labels
        )
        annotate(table.notes, grid, arms)
        yield table


def _missing_view_tables(grid: Grid, bootstrap: Bootstrap) -> Iterator[Table]:
    """The MVT-DAE paper's Table 4, with the accuracies of its Figure 6 beside it."""
    for views_lost, by_share in study_cells.by_views_lost(grid).items():
        notes = Notes()
        methods = {arm.method.name: arm for arms in by_share.values() for arm in arms}
        names = [arm_label(arm, notes, arm.method.title) for arm in methods.values()]
        rows = []
        for share, arms in by_share.items():
            scores = rival_cells(arms, grid.tasks, notes)
            cells = {arm.method.name: text for arm, text in zip(arms, scores, strict=True)}
            affected = _rows_affected(grid, arms, share, bootstrap)
            rows.append(
                texts(f"{share:.0%}", affected) + [cells.get(n, Text(ABSENT)) for n in methods]
            )
        notes.remark(f"Over {', '.join(grid.tasks)}.")
        annotate(notes, grid, list(methods.values()))
        subject = f"accuracy (%) when target rows lose {counted(views_lost, 'view')}"
        header = [*texts("Share of rows", "Rows affected"), *names]
        yield Table(_title(grid, subject), header, rows, notes)


def _rows_affected(grid: Grid, arms: list[Arm], share: float, bootstrap: Bootstrap) -> str:
    cells = {
        task: cell for arm in arms for task in grid.tasks for cell in arm.finished(task).values()
    }
    sizes = sorted({size for cell in cells.values() if (size := bootstrap.target_rows(cell))})
    return ", ".join(f"{round(share * size)} of {size}" for size in sizes) or ABSENT


def _convergence_tables(grid: Grid, _: Bootstrap) -> Iterator[Table]:
    runs = [(arm, task) for arm in grid.arms for task in grid.tasks_of([arm])]
    residuals = [
        texts(f"{arm.method.title}, {task}, {name.replace('_', ' ')}")
        + texts(*(f"{curve[n]:.2g}" if n in curve else ABSENT for n in _PASSES_SHOWN))
        for arm, task in runs
        for name in study_cells.RESIDUALS
        if (curve := study_cells.mean_curve(arm, task, name))
    ]
    notes = Notes(remarks=["Means over seeds.", *conditions(grid, grid.arms)])
    if residuals:
        header = texts("Run", *(f"Pass {n}" for n in _PASSES_SHOWN))
        yield Table(_title(grid, "relative residuals by pass"), header, residuals, notes)
    elif errors := [row for arm, task in runs if (row := _error_row(arm, task, notes))]:
        notes.remark("A step is a different amount of work in each method.")
        header = texts("Run", "First stage", *(f"{q:.0%} of stages" for q in _QUARTERS))
        yield Table(_title(grid, "target error (%) during the fit"), header, errors, notes)
    yield _plain_table(grid)


def _error_row(arm: Arm, task: str, notes: Notes) -> list[Text]:
    points = list(study_cells.mean_curve(arm, task, "target_accuracy").items())
    if not points:
        return []
    shown = [points[round(share * (len(points) - 1))] for share in (0, *_QUARTERS)]
    errors = (f"{100 * (1 - accuracy):.1f} at step {step}" for step, accuracy in shown)
    return [arm_label(arm, notes, f"{arm.label}, {task}"), *texts(*errors)]


def _ablation_tables(grid: Grid, bootstrap: Bootstrap) -> Iterator[Table]:
    table = _plain_table(grid)
    whole = next((arm for arm in grid.arms if arm.is_default), None)
    if whole is None or len(grid.arms) == 1:
        yield table
        return
    rows = []
    for arm, row in zip(grid.arms, table.rows, strict=True):
        change = None if arm is whole else bootstrap.difference(arm, whole, grid.tasks)
        shown = ("", "")
        if change:
            shown = signed(change.estimate), interval_words(change, 1)
        rows.append([*row, *texts(*shown)])
    table.notes.remark(
        f"Change: points against {whole.label}, on the tasks and seeds that both finished. "
        "Each interval stands alone, with no correction for the others."
    )
    table.notes.detail(SCOPE)
    yield Table(table.title, [*table.header, *texts("Change", "Interval")], rows, table.notes)


def _selection_tables(grid: Grid, bootstrap: Bootstrap) -> Iterator[Table]:
    if rivals := study_cells.oracle_rivals(grid):
        yield _losses(grid, rivals, bootstrap)
    if circular := [arm for arm in grid.arms if arm.first.selection == "circular"]:
        subject = "accuracy (%) when circular validation picks every method's setting"
        yield accuracy_table(grid, circular, _title(grid, subject))
    if len(circular) < len(grid.arms):
        columns = {"Mean": grid.tasks}
        table = score_table(_title(grid, "accuracy (%) under each rule"), grid.arms, columns)
        table.notes.remark(*conditions(grid, grid.arms))
        yield table


def _losses(grid: Grid, rivals: dict[Arm, dict[str, Arm]], bootstrap: Bootstrap) -> Table:
    rules = ("", *study_cells.LABEL_FREE_RULES)
    losses = {
        oracle: {
            rule: loss
            for rule, arm in by_rule.items()
            if (loss := bootstrap.difference(oracle, arm, grid.tasks))
        }
        for oracle, by_rule in rivals.items()
    }

    def shown(loss: Difference | None) -> str:
        if loss is None:
            return ABSENT
        if loss.has_too_few_seeds:
            notes.remark(MORE_SEEDS)
            return f"{loss.estimate:z.1f}"
        return f"{loss.estimate:z.1f} {interval_words(loss, len(rules))}"

    notes = Notes()
    rows = [
        texts(oracle.method.title, *(shown(found.get(rule)) for rule in rules))
        for oracle, found in losses.items()
    ]
    means = (
        f"{fmean(found[rule].estimate for found in losses.values()):z.1f}"
        if all(rule in found for found in losses.values())
        else ABSENT
        for rule in rules
    )
    notes.remark(
        "The oracle picks by the target's labels, so no user can have it. Each loss is over the "
        "tasks and seeds that the rule and the oracle both finished.",
        *conditions(grid, grid.arms),
    )
    if MORE_SEEDS not in notes.remarks:
        notes.remark(f"{SCOPE} Each row's are corrected for its {len(rules)} columns (Bonferroni).")
    notes.detail(
        "In SKADA-Bench's results of June 2024, on other data, circular validation lost 1.6 "
        "points and importance weighting 2.2.",
    )
    header = texts("Method", *(rule or "defaults" for rule in rules))
    title = _title(grid, "points that each rule loses against the oracle")
    return Table(title, header, [*rows, texts("Mean", *means)], notes)


_BUILDERS: dict[str, Callable[[Grid, Bootstrap], Iterator[Table]]] = {
    **dict.fromkeys(study_cells.SWEEP_STUDIES, _sweep_tables),
    "missing-views": _missing_view_tables,
    "convergence": _convergence_tables,
    "ablation": _ablation_tables,
    "selection": _selection_tables,
}
