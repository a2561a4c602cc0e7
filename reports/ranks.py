"""Methods across suites: mean accuracy on each, and one mean rank."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, combinations

import numpy as np
import pandas as pd

from viewshift.catalogue import Fidelity
from viewshift.reports.arms import Arm, Grid, sides_and_horizon
from viewshift.reports.comparable import Arena, may_be_pooled
from viewshift.reports.scores import common_seeds, level_means, scored_tasks

GIVEN_LABELS = "it saw target labels that its rivals did not"
OTHER_CODE = "its code differs between the suites; run it again on all of them"
LACKS_TASKS = "it lacks some of the tasks that the ranks are over"
NO_RIVAL = "no task has results from it and from the others to be ranked"

Places = frozenset[tuple[Grid, str]]


@dataclass(frozen=True)
class Standings:
    tasks: dict[Grid, list[str]]
    """Each suite's tasks that all the ranked methods finished. It may have none."""
    arms: dict[str, dict[Grid, Arm]]
    """By method, the best mean rank first: its default variant on each suite."""
    ranks: dict[str, float]
    unranked: dict[str, str] = field(default_factory=dict)
    """By method, why it has no rank."""

    @property
    def mark(self) -> str:
        return next((grid.arena.mark for grid in self.tasks), "")

    @property
    def datasets(self) -> dict[str, list[Grid]]:
        """The suites that enter the ranks."""
        found = defaultdict(list)
        for grid, tasks in self.tasks.items():
            if tasks:
                found[grid.suite.dataset].append(grid)
        return dict(found)

    def label(self, name: str) -> str:
        return next(iter(self.arms[name].values())).label

    def accuracies(self, grid: Grid) -> pd.DataFrame:
        """Pairs of domains down, horizons averaged; the ranked methods across."""
        arms, tasks = [self.arms[name][grid] for name in self.ranks], self.tasks[grid]
        by_task = pd.DataFrame(
            [list(level_means(arms, [task]).values()) for task in tasks],
            index=["->".join(sides_and_horizon(task)[:2]) for task in tasks],
            columns=list(self.ranks),
        )
        return by_task.groupby(level=0).mean()


def leagues(grids: Sequence[Grid]) -> list[list[Grid]]:
    """The suites that may be ranked together: those of one release and one protocol.

    The usual protocol comes first, and within a protocol the running release.
    """
    found: dict[Arena, list[Grid]] = defaultdict(list)
    for grid in grids:
        if not grid.study and any(scored_tasks(arm, grid.tasks) for arm in grid.arms):
            found[grid.arena._replace(suite="")].append(grid)
    return [found[a] for a in sorted(found, key=lambda a: (bool(a.options), a.is_earlier, a))]


def standings(
    grids: Sequence[Grid], chosen: Callable[[Grid], Sequence[Arm]] | None = None
) -> Standings:
    """The standings in the first of the `leagues`.

    A method is ranked only over what every ranked method finished. By default, methods and tasks
    are both given up so as to keep the most comparisons. If `chosen` gives each suite's arms,
    tasks alone are given up.
    """
    league = [grid for grid in next(iter(leagues(grids)), []) if chosen or entrants(grid)]
    arms: dict[str, dict[Grid, Arm]] = defaultdict(dict)
    for grid in league:
        for arm in chosen(grid) if chosen else entrants(grid):
            arms[arm.variant][grid] = arm
    unranked = {name: cause for name, found in arms.items() if (cause := _bar(found))}
    covered = {
        name: frozenset(
            (grid, task) for grid, arm in found.items() for task in scored_tasks(arm, grid.tasks)
        )
        for name, found in arms.items()
        if name not in unranked
    }
    if chosen:
        places = frozenset.intersection(*covered.values()) if covered else frozenset()
    else:
        places = _most_comparisons(list(covered.values()))
    ranked = [name for name in covered if places and covered[name] >= places]
    cause = LACKS_TASKS
    if len(ranked) < 2:
        ranked, places, cause = [], frozenset(), NO_RIVAL
    unranked |= {name: cause for name in covered if name not in ranked}
    tasks = {
        grid: [
            task
            for task in grid.tasks
            if (grid, task) in places
            and common_seeds(arms[name][grid].finished(task) for name in ranked) is not None
        ]
        for grid in league
    }
    ranks = _mean_ranks(Standings(tasks, arms, dict.fromkeys(ranked, 0.0)))
    order = sorted(arms, key=lambda name: round(ranks.get(name, np.inf), 9))
    return Standings(tasks, {name: arms[name] for name in order}, ranks, unranked)


def entrants(grid: Grid) -> list[Arm]:
    """Every method at its defaults. A user's own that was not run so enters as it was run."""
    usual = {arm.name for arm in grid.arms if arm.is_default}
    return [
        arm
        for arm in grid.arms
        if arm.is_default or (arm.method.fidelity is Fidelity.EXTERNAL and arm.name not in usual)
    ]


def _bar(arms: Mapping[Grid, Arm]) -> str:
    if not all(arm.is_ranked for arm in arms.values()):
        return GIVEN_LABELS
    codes = (arm.first.code for arm in arms.values())
    return "" if may_be_pooled((grid.arena for grid in arms), codes) else OTHER_CODE


def _most_comparisons(covered: list[Places]) -> Places:
    """The tasks that give the most comparisons, counted as rivals times shares of a suite."""
    distinct = sorted(dict.fromkeys(covered), key=len, reverse=True)
    pairs = (first & second for first, second in combinations(distinct, 2))
    candidates = dict.fromkeys([*distinct, *accumulate(distinct, frozenset.intersection), *pairs])
    sizes = {grid: grid.n_possible_tasks for grid in {g for found in distinct for g, _ in found}}

    def worth(places: Places) -> tuple[float, float]:
        suites = round(sum(1 / sizes[grid] for grid, _ in places), 9)
        return round((sum(found >= places for found in covered) - 1) * suites, 6), suites

    return max(candidates, key=worth, default=frozenset())


def _mean_ranks(entered: Standings) -> dict[str, float]:
    """Ranks on each pair of domains, averaged over a suite, a data set, and the data sets."""

    def on_suite(grid: Grid) -> list[float]:
        return list(entered.accuracies(grid).round(6).rank(axis=1, ascending=False).mean())

    by_dataset = [np.mean([*map(on_suite, grids)], axis=0) for grids in entered.datasets.values()]
    if not by_dataset:
        return {}
    return dict(zip(entered.ranks, np.mean(by_dataset, axis=0).tolist(), strict=True))
