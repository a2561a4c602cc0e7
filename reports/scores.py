"""Means and standard errors over seeds, for any variant and for the best control."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from viewshift.catalogue import Catalogue
from viewshift.metrics import LABEL_FREE, METRICS, SCORES, shown_as
from viewshift.reports.comparable import GroupId
from viewshift.reports.groups import Group, ResultRow, Variant, make_groups
from viewshift.reports.results import Results
from viewshift.wording import capital

Pairs = list[tuple[ResultRow, ResultRow]]


def heading(metric: str) -> str:
    """Such as "Accuracy (%)"."""
    return "Label-free score (× 100)" if metric == LABEL_FREE else capital(METRICS[metric].label)


@dataclass(frozen=True)
class Score:
    """A mean over seeds and its standard error, as tables show them: a share is in percent."""

    mean: float
    stderr: float | None
    """None for a single value."""
    seeds: tuple[int, ...]
    """Empty if no seed could change it."""
    task_stderr: float = 0.0
    """The part of `stderr` that is from the choice of tasks, if they are a sample."""

    def with_task_stderr(self, task_stderr: float) -> "Score":
        """One seed still gives no error, since its part is unknown."""
        if not task_stderr or len(self.seeds) == 1:
            return self
        return Score(self.mean, math.hypot(self.stderr or 0, task_stderr), self.seeds, task_stderr)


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


def paired_cells(first: Variant, second: Variant, task: str) -> Pairs:
    """The two variants' cells at each seed that both finished."""
    runs = first.finished(task), second.finished(task)
    if (seeds := common_seeds(runs)) is None:
        return []
    return [(at_seed(runs[0], seed), at_seed(runs[1], seed)) for seed in seeds or (0,)]


def score(
    variant: Variant,
    tasks: Sequence[str],
    metric: str | None = None,
    seeds: tuple[int, ...] | None = None,
) -> Score | None:
    """The mean over all these tasks, or None. The standard error is over the per-seed means.

    It is over all the seeds that every task finished, or else over those of them in `seeds`.
    If the tasks are a sample of the suite's, the error covers their choice too.
    Here and below, the metric is by default that of the variant's group.
    """
    metric = metric or variant.metric
    runs = [variant.finished(task) for task in tasks]
    seeds = common_seeds(runs) if seeds is None else seeds
    if seeds is None:
        return None
    scale = shown_as(metric).scale
    means = [scale * fmean(at_seed(run, s).values[metric] for run in runs) for s in seeds or (0,)]
    mean = fmean(means)
    if not math.isfinite(mean):
        return None
    found = Score(mean, standard_error(means), seeds)
    if not variant.sample.stands_in(tasks):
        return found
    by_task = [scale * fmean(at_seed(r, s).values[metric] for s in seeds or (0,)) for r in runs]
    return found.with_task_stderr(math.sqrt(variant.sample.variance(by_task)))


def level_means(
    variants: Sequence[Variant], tasks: Sequence[str], metric: str | None = None
) -> dict[Variant, float]:
    """Each variant's mean over the seeds that all of them finished, so that they compare."""
    seeds = common_seeds(variant.finished(task) for variant in variants for task in tasks)
    if seeds is None:
        return {}
    return {
        variant: found.mean
        for variant in variants
        if (found := score(variant, tasks, metric, seeds))
    }


def scored_tasks(variant: Variant, tasks: Iterable[str], metric: str | None = None) -> list[str]:
    return [task for task in tasks if score(variant, [task], metric)]


def tasks_with_scores(
    variants: Sequence[Variant], tasks: Iterable[str], metric: str | None = None
) -> list[str]:
    """The tasks on which any of these variants has a score."""
    return [task for task in tasks if any(score(v, [task], metric) for v in variants)]


def unlabelled_tasks(variants: Sequence[Variant], tasks: Sequence[str]) -> list[str]:
    """The tasks on which these variants have label-free scores, and no other."""
    estimated = tasks_with_scores(variants, tasks, LABEL_FREE)
    return [t for t in estimated if not any(tasks_with_scores(variants, [t], m) for m in METRICS)]


def standard_error(values: Sequence[float]) -> float | None:
    """s / sqrt(n), with ddof = 1."""
    n, mean = len(values), fmean(values)
    # `sum` rounds otherwise from Python 3.12 on, which would tip a printed 0.55.
    squares = math.fsum((value - mean) ** 2 for value in values)
    return math.sqrt(squares / (n - 1) / n) if n > 1 else None


@dataclass(frozen=True)
class Summary:
    """One variant in one table. Its scores are as tables show them."""

    group_id: GroupId
    method: str
    variant: str
    means: dict[str, Score]
    """By metric, over all the table's tasks. There is none if the variant lacks one of them."""
    by_task: dict[str, Score]
    """The suite's own metric, on each task that has it."""
    keys: tuple[str, ...]
    """Its cells, whether finished, failed or skipped."""
    metric: str
    """The suite's own."""


def summaries(results: Results, catalogue: Catalogue) -> list[Summary]:
    return [
        Summary(
            group.id,
            variant.method.name,
            variant.first.variant,
            {m: found for m in SCORES if (found := score(variant, group.tasks, m))},
            {task: found for task in group.tasks if (found := score(variant, [task]))},
            tuple(cell.key for cell in variant.cells(group.tasks)),
            group.metric,
        )
        for group in make_groups(results, catalogue)
        for variant in group.variants
    ]


def control_variants(group: Group, metric: str | None = None) -> list[Variant]:
    """Each control that has a score: at its defaults if it was run so, or else its variants."""
    names = group.suite.every_control
    ranked = (variant for variant in group.variants_of(*names) if variant.is_ranked)
    scored = [variant for variant in ranked if scored_tasks(variant, group.tasks, metric)]
    defaults = {v.method.name: v for v in group.defaults(names) if v in scored}
    return [variant for variant in scored if defaults.get(variant.method.name, variant) is variant]


def covering(
    controls: Sequence[Variant], tasks: Sequence[str], metric: str | None = None
) -> tuple[list[Variant], list[str]]:
    """The most tasks that any one control finished, and the controls that finished them all."""
    covered = {variant: scored_tasks(variant, tasks, metric) for variant in controls}
    most = max(covered.values(), key=len, default=[])
    return [variant for variant in controls if most and covered[variant] == most], most


def best_control(
    controls: Sequence[Variant], tasks: Sequence[str], metric: str | None = None
) -> Variant | None:
    """The one with the best mean, among those that `covering` gives, on their shared seeds."""
    means = level_means(*covering(controls, tasks, metric), metric)
    return max(means, key=lambda v: shown_as(metric or v.metric).sign * means[v], default=None)
