"""Methods across suites: mean accuracy on each, and one mean rank."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viewshift.reports.arms import Arm, Grid, shared_tasks, split_task
from viewshift.reports.scores import score


@dataclass(frozen=True)
class Standings:
    tasks: dict[Grid, list[str]]
    """Each suite's tasks that all the ranked methods finished."""
    arms: dict[str, dict[Grid, Arm]]
    """By method, the best mean rank first: its default variant on each suite."""
    ranks: dict[str, float]


def standings(grids: Sequence[Grid]) -> Standings:
    """A method is ranked if it sees no target label and has a score on every suite."""
    arms: dict[str, dict[Grid, Arm]] = defaultdict(dict)
    scored: dict[Grid, set[str]] = defaultdict(set)
    for grid in grids:
        for arm in grid.arms:
            if arm.is_default and not grid.study:
                arms[arm.method.name][grid] = arm
                if arm.is_ranked and any(score(arm, [task]) for task in arm.by_task):
                    scored[grid].add(arm.method.name)
    ranked = [name for name in arms if scored and all(name in names for names in scored.values())]
    rivals = {grid: [arms[name][grid] for name in ranked] for grid in scored}
    tasks = {
        grid: [
            task
            for task in shared_tasks(rivals[grid], grid.tasks)
            if all(score(arm, [task]) for arm in rivals[grid])
        ]
        for grid in scored
    }
    by_dataset = defaultdict(list)
    for grid in scored:
        if ranked and tasks[grid]:
            by_dataset[grid.suite.dataset].append(_suite_ranks(rivals[grid], tasks[grid]))
    ranks = {}
    if by_dataset:
        means = np.mean([np.mean(suites, axis=0) for suites in by_dataset.values()], axis=0)
        ranks = dict(zip(ranked, means.tolist(), strict=True))
    shown = [name for name in arms if arms[name].keys() & scored]
    order = sorted(shown, key=lambda name: round(ranks.get(name, np.inf), 9))
    return Standings(tasks, {name: arms[name] for name in order}, ranks)


def _suite_ranks(arms: list[Arm], tasks: list[str]) -> list[float]:
    """Each arm's rank on a pair of domains, horizons averaged first, averaged over the pairs."""
    accuracies = pd.DataFrame(
        [[found.mean for arm in arms if (found := score(arm, [task]))] for task in tasks],
        index=["->".join(split_task(task)[:2]) for task in tasks],
    )
    by_pair = accuracies.groupby(level=0).mean().round(6)
    return list(by_pair.rank(axis=1, ascending=False).mean())
