"""Means and standard errors over seeds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from viewshift.catalogue import CONTROLS, Catalogue
from viewshift.reports.arms import Arm, Grid, ResultRow, make_grids
from viewshift.reports.comparable import Arena
from viewshift.reports.results import Results

MEASURES = {"accuracy": "Accuracy (%)", "label_free_score": "Label-free score (× 100)"}


@dataclass(frozen=True)
class Score:
    """In percent."""

    mean: float
    stderr: float | None
    """None for a single value."""
    seeds: tuple[int, ...]
    """Empty if no seed could change it."""


def common_seeds(runs: Iterable[Mapping[int, ResultRow]]) -> tuple[int, ...] | None:
    """The seeds that all runs finished, or None. A cell computed once stands for every seed."""
    runs = list(runs)
    if not runs or not all(runs):
        return None
    seeded = [set(run) for run in runs if not all(cell.once for cell in run.values())]
    if not seeded:
        return ()
    return tuple(sorted(set.intersection(*seeded))) or None


def at_seed(run: Mapping[int, ResultRow], seed: int) -> ResultRow:
    return run.get(seed) or next(iter(run.values()))


def paired_cells(first: Arm, second: Arm, task: str) -> list[tuple[ResultRow, ResultRow]]:
    """The two arms' cells at each seed that both finished."""
    runs = first.finished(task), second.finished(task)
    if (seeds := common_seeds(runs)) is None:
        return []
    return [(at_seed(runs[0], seed), at_seed(runs[1], seed)) for seed in seeds or (0,)]


def score(
    arm: Arm, tasks: Sequence[str], metric: str = "accuracy", seeds: tuple[int, ...] | None = None
) -> Score | None:
    """The mean over all these tasks, or None. The standard error is over the per-seed means.

    It is over all the seeds that every task finished, or else over those of them in `seeds`.
    """
    runs = [arm.finished(task) for task in tasks]
    seeds = common_seeds(runs) if seeds is None else seeds
    if seeds is None:
        return None
    means = [100 * fmean(getattr(at_seed(run, s), metric) for run in runs) for s in seeds or (0,)]
    mean = fmean(means)
    return Score(mean, standard_error(means), seeds) if math.isfinite(mean) else None


def level_means(
    arms: Sequence[Arm], tasks: Sequence[str], metric: str = "accuracy"
) -> dict[Arm, float]:
    """Means that may be set against each other: all are over the seeds that all finished."""
    seeds = common_seeds(arm.finished(task) for arm in arms for task in tasks)
    if seeds is None:
        return {}
    return {arm: found.mean for arm in arms if (found := score(arm, tasks, metric, seeds))}


def scored_tasks(arm: Arm, tasks: Iterable[str], metric: str = "accuracy") -> list[str]:
    return [task for task in tasks if score(arm, [task], metric)]


def standard_error(values: Sequence[float]) -> float | None:
    """s / sqrt(n), with ddof = 1."""
    n, mean = len(values), fmean(values)
    return math.sqrt(sum((value - mean) ** 2 for value in values) / (n - 1) / n) if n > 1 else None


METRICS = ("accuracy", "balanced_accuracy", "label_free_score")


@dataclass(frozen=True)
class Summary:
    """One variant in one table. Its scores are in percent."""

    arena: Arena
    method: str
    variant: str
    means: dict[str, Score]
    """By metric, over all the table's tasks. There is none if the variant lacks one of them."""
    by_task: dict[str, Score]
    """The accuracy on each task that has one."""
    keys: tuple[str, ...]
    """Its cells, whether finished, failed or skipped."""


def summaries(results: Results, catalogue: Catalogue) -> list[Summary]:
    return [
        Summary(
            grid.arena,
            arm.method.name,
            arm.first.variant,
            {metric: found for metric in METRICS if (found := score(arm, grid.tasks, metric))},
            {task: found for task in grid.tasks if (found := score(arm, [task]))},
            tuple(cell.key for cell in arm.cells(grid.tasks)),
        )
        for grid in make_grids(results, catalogue)
        for arm in grid.arms
    ]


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
