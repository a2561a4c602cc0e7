"""The controls of a table, and the best of them: what every gain and verdict is measured from."""

from collections.abc import Sequence

from viewshift.catalogue import CONTROLS
from viewshift.reports.arms import Arm, Grid
from viewshift.reports.scores import level_means, scored_tasks


def control_arms(
    grid: Grid, metric: str = "accuracy", names: Sequence[str] | None = None
) -> list[Arm]:
    """Each control that has a score: at its defaults if it was run so, or else its variants.

    By default, the controls are those of every suite and those that this suite's data supplies.
    """
    names = [*CONTROLS, *grid.suite.controls] if names is None else names
    scored = [
        arm
        for arm in grid.arms
        if arm.method.name in names and arm.is_ranked and scored_tasks(arm, grid.tasks, metric)
    ]
    defaults = {arm.method.name: arm for arm in grid.defaults(names) if arm in scored}
    return [arm for arm in scored if defaults.get(arm.method.name, arm) is arm]


def covering(
    controls: Sequence[Arm], tasks: Sequence[str], metric: str = "accuracy"
) -> tuple[list[Arm], list[str]]:
    """As many of these tasks as any one control has, and the controls that have them all."""
    covered = {arm: scored_tasks(arm, tasks, metric) for arm in controls}
    most = max(covered.values(), key=len, default=[])
    return [arm for arm in controls if most and covered[arm] == most], most


def best_control(
    controls: Sequence[Arm], tasks: Sequence[str], metric: str = "accuracy"
) -> Arm | None:
    """The one with the highest mean, among those that `covering` gives, on their shared seeds."""
    means = level_means(*covering(controls, tasks, metric), metric)
    return max(means, key=lambda arm: means[arm], default=None)


def absent_controls(controls: Sequence[Arm]) -> list[str]:
    present = {arm.method.name for arm in controls}
    return [name for name in CONTROLS if name not in present]
