"""Means and standard errors over seeds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from viewshift.catalogue import Catalogue
from viewshift.reports.arms import Arm, ResultRow, make_grids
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
