"""Methods compared on the same tasks and seeds: on one suite, and pooled over several."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from viewshift.reports.arms import Arm, Grid, widely_run
from viewshift.reports.bootstrap import (
    CONFIDENCE,
    LEAST_SEEDS,
    Bootstrap,
    Difference,
    mean_difference,
)
from viewshift.reports.comparable import may_be_pooled
from viewshift.reports.kinds import HEADLINE_METHODS
from viewshift.reports.ranks import entrants
from viewshift.reports.scores import Score, control_arms, score, standard_error

# Where two methods reach this accuracy, a suite cannot tell the best ones apart.
SATURATED = 99.0


@dataclass(frozen=True, eq=False)
class Contest:
    """The methods that finished the same tasks and seeds of one suite, with no target labels."""

    grid: Grid
    tasks: Sequence[str]
    controls: Mapping[str, Arm]
    methods: Mapping[str, Arm]
    """The others, by variant."""
    scores: Mapping[Arm, Score]
    cut_to: int
    """How many seeds are used, if some methods have more; otherwise 0."""

    @cached_property
    def control(self) -> Arm:
        """The best one, in hindsight."""
        return max(self.controls.values(), key=lambda arm: self.scores[arm].mean)

    @property
    def is_saturated(self) -> bool:
        return sum(found.mean >= SATURATED for found in self.scores.values()) > 1

    def gain(self, name: str, tasks: Sequence[str] | None = None) -> float:
        """In points, over the best control."""
        ours, theirs = (score(a, tasks or self.tasks) for a in (self.methods[name], self.control))
        return ours.mean - theirs.mean if ours and theirs else float("nan")


def contests(league: Iterable[Grid]) -> list[Contest]:
    """One for each built-in suite on which a control and another method can be compared."""
    built_in = (grid for grid in league if grid.built_in and grid.suite.kind)
    return [found for grid in built_in if (found := contest(grid, entrants(grid)))]


def contest(grid: Grid, arms: Sequence[Arm]) -> Contest | None:
    """Between these arms and the controls; None unless some of each can be compared."""
    controls = control_arms(grid)
    others = [arm for arm in arms if arm.is_ranked and arm not in controls]
    tasks = widely_run([*controls, *others], grid.tasks, grid.defaults(HEADLINE_METHODS))
    own = {arm: set(found.seeds) for arm in (*controls, *others) if (found := score(arm, tasks))}
    seeds = _shared_seeds(own)
    # A cell that was computed once stands for every seed.
    level = {
        a: _cut(a, tasks, seeds) if has else a for a, has in own.items() if not has or has >= seeds
    }
    scores = {arm: found for arm in level.values() if (found := score(arm, tasks))}
    sides = [{a.variant: level[a] for a in side if a in level} for side in (controls, others)]
    is_cut = any(has > seeds for has in own.values())
    return (
        Contest(grid, tasks, sides[0], sides[1], scores, len(seeds) * is_cut)
        if all(sides)
        else None
    )


def _shared_seeds(own: Mapping[Arm, set[int]]) -> set[int]:
    """The commonest set, less any that a headline method lacks, if that leaves enough to judge."""
    counts = Counter(frozenset(seeds) for seeds in own.values() if seeds)
    shared = set(max(counts, key=counts.__getitem__, default=()))
    for arm, seeds in own.items():
        if arm.variant in HEADLINE_METHODS and len(shared & seeds) >= LEAST_SEEDS:
            shared &= seeds
    return shared


def _cut(arm: Arm, tasks: Sequence[str], seeds: set[int]) -> Arm:
    return Arm(
        arm.method, {t: [c for c in arm.by_task[t] if c.once or c.seed in seeds] for t in tasks}
    )


@dataclass(frozen=True, eq=False)
class Pool:
    """Several contests as one. Each data set weighs the same, whatever its suites and tasks."""

    contests: Sequence[Contest]

    @cached_property
    def datasets(self) -> dict[str, "Pool"]:
        found = defaultdict(list)
        for contest in self.contests:
            found[contest.grid.suite.dataset].append(contest)
        return {name: Pool(members) for name, members in found.items()}

    @cached_property
    def methods(self) -> dict[str, Arm]:
        """Those in every contest, with the same code in all, each with one of its arms."""
        return self._in_all(lambda contest: contest.methods)

    @cached_property
    def controls(self) -> dict[str, Arm]:
        return self._in_all(lambda contest: contest.controls)

    def score(self, name: str | None) -> Score:
        """A method's or a control's. None stands for the best control of each suite."""
        arms = {
            c: c.control if name is None else c.methods.get(name) or c.controls[name]
            for c in self.contests
        }
        mean = self.average(lambda contest: contest.scores[arms[contest]].mean)
        seeds = {c.scores[arm].seeds for c, arm in arms.items()} - {()}
        if len(seeds) != 1:
            return Score(mean, None, ())

        def at(seed: int) -> float:
            found = {c: score(arm, c.tasks, seeds=(seed,)) for c, arm in arms.items()}
            return self.average({c: s.mean for c, s in found.items() if s}.__getitem__)

        (shared,) = seeds
        return Score(mean, standard_error([at(seed) for seed in shared]), shared)

    def gain(self, name: str) -> float:
        return self.average(lambda contest: contest.gain(name))

    def worst(self, name: str) -> tuple[float, Contest, str]:
        """The method's least gain on any one task, and where that is."""
        gains = ((c.gain(name, [task]), c, task) for c in self.contests for task in c.tasks)
        return min(gains, key=lambda found: found[0])

    def difference(self, name: str, bootstrap: Bootstrap) -> Difference | None:
        """`gain`, with its standard error."""
        by_dataset = []
        for pool in self.datasets.values():
            found = [
                bootstrap.difference(c.methods[name], c.control, c.tasks) for c in pool.contests
            ]
            if not all(found):
                return None
            by_dataset.append(mean_difference([*filter(None, found)], independent=False))
        return mean_difference(by_dataset, independent=True)

    def average(self, value: Callable[[Contest], float]) -> float:
        return fmean(fmean(map(value, pool.contests)) for pool in self.datasets.values())

    def _in_all(self, side: Callable[[Contest], Mapping[str, Arm]]) -> dict[str, Arm]:
        sides = [side(contest) for contest in self.contests]
        arenas = [contest.grid.arena for contest in self.contests]
        return {
            name: arm
            for name, arm in sides[0].items()
            if all(name in arms for arms in sides)
            and may_be_pooled(arenas, (arms[name].first.code for arms in sides))
        }


LEAST_GAIN = 1.0

RULE = (
    f"A method clearly beats the control if its mean gain is at least {LEAST_GAIN:g} point, it is "
    f"ahead on more than half of the data sets, and the gain's {CONFIDENCE:.0%} interval lies "
    "above zero after correcting for the choice among all the methods and controls (Bonferroni). "
    "Of those that do, the one with the highest mean is advised."
)
FALLBACK = (
    "If none does, the advice is the one control with the highest mean, and beside it the best "
    "method if its mean is higher still."
)


@dataclass(frozen=True)
class Candidate:
    """One method against the best control of each suite in a pool."""

    name: str
    arm: Arm
    gain: float
    difference: Difference | None
    comparisons: int
    n_ahead: int
    n_datasets: int

    @property
    def is_judged(self) -> bool:
        return self.difference is not None and not self.difference.has_too_few_seeds

    @property
    def is_clear(self) -> bool:
        return (
            self.difference is not None
            and self.is_judged
            and self.difference.interval(self.comparisons)[0] > 0
            and self.gain >= LEAST_GAIN
            and 2 * self.n_ahead > self.n_datasets
        )


def best_candidate(pool: Pool, bootstrap: Bootstrap) -> Candidate | None:
    """The method to advise or, if none `is_clear`, the one with the highest mean."""
    comparisons = len(pool.methods) * max(len(contest.controls) for contest in pool.contests)
    candidates = [
        Candidate(
            name,
            arm,
            pool.gain(name),
            pool.difference(name, bootstrap),
            comparisons,
            sum(round(part.gain(name), 6) > 0 for part in pool.datasets.values()),
            len(pool.datasets),
        )
        for name, arm in pool.methods.items()
    ]
    return max(candidates, key=lambda found: (found.is_clear, found.gain), default=None)


def fallback(pool: Pool, best: Candidate) -> list[Arm]:
    """What to use if no candidate is clear. A user cannot know each suite's best control."""
    means = {name: pool.score(name).mean for name in pool.controls}
    controls = [pool.controls[max(means, key=means.__getitem__)]] if means else []
    is_higher = all(pool.score(best.name).mean > mean for mean in means.values())
    return [best.arm, *controls] if is_higher else controls
