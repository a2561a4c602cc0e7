"""Does adapting help at all? Each method against the better source-only control."""

from statistics import fmean

from viewshift.reports.arms import SOURCE_CONTROLS, Arm, Grid, shared_tasks
from viewshift.reports.bootstrap import SCOPE, Bootstrap
from viewshift.reports.scores import at_seed, common_seeds, score, standard_error
from viewshift.reports.tables.model import Notes, Table, counted, interval_text, signed, texts

# A label-free score has no rows to resample, and seeds alone understate its error.
_LEAST_LABEL_FREE_GAIN = 1.0


def gain_table(grid: Grid, bootstrap: Bootstrap) -> Table | None:
    controls, rivals = _sides(grid, "accuracy")
    if not controls:
        return None
    control = controls[0]
    gains = {arm: bootstrap.difference(arm, control, grid.tasks) for arm in rivals}
    # The control was picked by its result, so every control counts.
    comparisons = len(rivals) * len(controls)
    rows, wins = [], 0
    for arm, gain in gains.items():
        if gain is not None:
            low, high = interval = gain.interval(comparisons)
            reading = "better" if low > 0 else "worse" if high < 0 else "undecided"
            wins += low > 0
            rows.append(
                texts(
                    arm.label, signed(gain.estimate), interval_text(interval), gain.n_tasks, reading
                )
            )
    if not rows:
        return None
    notes = Notes(remarks=[] if wins else [_no_gain(control)])
    notes.remark(f"{SCOPE} Corrected for {counted(comparisons, 'comparison')} (Bonferroni).")
    title = f"{grid.suite.name}: points gained over {control.label}, the better source-only control"
    return Table(title, texts("Method", "Gain", "Interval", "Tasks", "Reading"), rows, notes)


def label_free_warning(grid: Grid) -> list[str]:
    """A remark if no label-free score is clearly above the better control's."""
    controls, rivals = _sides(grid, "label_free_score")
    if not controls or not rivals:
        return []
    clear = any(_clearly_above(arm, controls[0], grid.tasks) for arm in rivals)
    return [] if clear else [_no_gain(controls[0])]


def _sides(grid: Grid, metric: str) -> tuple[list[Arm], list[Arm]]:
    """The controls with a score, the best first, and the ranked methods that they are to judge."""
    scored = [
        arm
        for arm in grid.arms
        if arm.is_ranked and any(score(arm, [task], metric) for task in grid.tasks)
    ]
    controls = [arm for arm in scored if arm.method.name in SOURCE_CONTROLS]
    tasks = [t for t in grid.tasks if all(score(arm, [t], metric) for arm in controls)]
    means = {arm: found.mean for arm in controls if (found := score(arm, tasks, metric))}
    return sorted(means, key=lambda arm: -means[arm]), [a for a in scored if a not in controls]


def _clearly_above(arm: Arm, control: Arm, tasks: list[str]) -> bool:
    pairs = [
        (arm.finished(task), control.finished(task))
        for task in shared_tasks([arm, control], tasks)
        if score(arm, [task], "label_free_score")
    ]
    seeds = common_seeds(run for pair in pairs for run in pair)
    if seeds is None:
        return False
    gains = [
        100
        * fmean(at_seed(a, s).label_free_score - at_seed(b, s).label_free_score for a, b in pairs)
        for s in seeds or (0,)
    ]
    return fmean(gains) > max(_LEAST_LABEL_FREE_GAIN, 2 * (standard_error(gains) or 0))


def _no_gain(control: Arm) -> str:
    return (
        f"No method is likely to beat the source-only control, {control.label}, on this evidence."
    )
