"""Paired comparisons with the best control, on one suite or several, and the method they favour."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot
from statistics import fmean

from viewshift.errors import InputError
from viewshift.metrics import Metric
from viewshift.reports.comparable import may_be_pooled
from viewshift.reports.groups import Group, Variant, widely_run
from viewshift.reports.paired_tests import (
    CONFIDENCE,
    LEAST_SEEDS,
    Difference,
    PairedTests,
    mean_difference,
)
from viewshift.reports.ranks import default_variants
from viewshift.reports.scores import Score, control_variants, score, standard_error
from viewshift.wording import listed

HEADLINE_METHODS = ("dlrc", "mvt-dae", "auto")
# Where two methods reach this percentage, a suite cannot tell the best ones apart.
SATURATED = 99.0


@dataclass(frozen=True, eq=False)
class Comparison:
    """The methods that finished the same tasks and seeds of one suite, with no target labels."""

    group: Group
    tasks: Sequence[str]
    controls: Mapping[str, Variant]
    methods: Mapping[str, Variant]
    """The others, by their full names."""
    scores: Mapping[Variant, Score]
    cut_to: int
    """How many seeds are used, if some methods have more; otherwise 0."""

    @cached_property
    def control(self) -> Variant:
        """The control with the best mean on the target."""
        sign = self.group.measure.sign
        return max(self.controls.values(), key=lambda variant: sign * self.scores[variant].mean)

    @property
    def n_controls(self) -> int:
        """All that were tried count in a correction, as in the suite's own table of gains."""
        return len(control_variants(self.group))

    @property
    def is_saturated(self) -> bool:
        has_ceiling = self.group.measure.is_share and self.group.measure.higher_is_better
        return has_ceiling and sum(found.mean >= SATURATED for found in self.scores.values()) > 1

    def gain(self, name: str, tasks: Sequence[str] | None = None) -> float:
        """The method's gain over the best control. It is positive if the method is better."""
        ours, theirs = (score(v, tasks or self.tasks) for v in (self.methods[name], self.control))
        sign = self.group.measure.sign
        return sign * (ours.mean - theirs.mean) if ours and theirs else float("nan")


def compare_suites(rankable: Iterable[Group]) -> list[Comparison]:
    """A comparison for each built-in suite that has a control and another method."""
    built_in = (group for group in rankable if group.built_in and group.suite.kind)
    return [found for group in built_in if (found := compare(group, default_variants(group)))]


def compare(group: Group, variants: Sequence[Variant]) -> Comparison | None:
    """Compare these variants with the controls. None if either side has no usable result."""
    controls = control_variants(group)
    others = [variant for variant in variants if variant.is_ranked and variant not in controls]
    tasks = widely_run([*controls, *others], group.tasks, group.defaults(HEADLINE_METHODS))
    own = {v: set(found.seeds) for v in (*controls, *others) if (found := score(v, tasks))}
    seeds = _shared_seeds(own)
    # A cell that was computed once stands for every seed.
    level = {
        v: on_seeds(v, tasks, seeds) if has else v
        for v, has in own.items()
        if not has or has >= seeds
    }
    scores = {variant: found for variant in level.values() if (found := score(variant, tasks))}
    sides = [{v.full_name: level[v] for v in side if v in level} for side in (controls, others)]
    is_cut = any(has > seeds for has in own.values())
    return (
        Comparison(group, tasks, sides[0], sides[1], scores, len(seeds) * is_cut)
        if all(sides)
        else None
    )


def _shared_seeds(own: Mapping[Variant, set[int]]) -> set[int]:
    """The seeds to compare on: the commonest set, cut to the headline methods' if enough stay."""
    counts = Counter(frozenset(seeds) for seeds in own.values() if seeds)
    shared = set(max(counts, key=counts.__getitem__, default=()))
    for variant, seeds in own.items():
        if variant.full_name in HEADLINE_METHODS and len(shared & seeds) >= LEAST_SEEDS:
            shared &= seeds
    return shared


def sample_notes(comparisons: Iterable[Comparison]) -> list[str]:
    notes = (n for c in comparisons for variant in c.scores for n in variant.sample.notes(c.tasks))
    return list(dict.fromkeys(notes))


def on_seeds(variant: Variant, tasks: Sequence[str], seeds: set[int]) -> Variant:
    kept = {t: [c for c in variant.by_task[t] if c.once or c.seed in seeds] for t in tasks}
    return replace(variant, by_task=kept)


@dataclass(frozen=True, eq=False)
class Pool:
    """Several comparisons as one. Each data set weighs the same, whatever its suites and tasks."""

    comparisons: Sequence[Comparison]
    is_part: bool = False
    """Whether it stands beside pools of other suites, and so must share their unit."""

    @cached_property
    def measure(self) -> Metric:
        """The one metric that its means and gains are in."""
        self._require_one_metric()
        own = self.comparisons[0].group.measure
        return replace(own, title=f"relative {own.title}") if self.is_relative else own

    @cached_property
    def is_relative(self) -> bool:
        """Whether each suite's errors are divided by its best control's, as their units differ."""
        first, *others = self.comparisons
        return first.group.measure.has_units and (bool(others) or self.is_part)

    @property
    def has_means(self) -> bool:
        """False if some suite has no control's error to divide by."""
        return not self.is_relative or all(c.controls and self._unit(c) for c in self.comparisons)

    def _unit(self, comparison: Comparison) -> float:
        return comparison.scores[comparison.control].mean if self.is_relative else 1.0

    def _require_one_metric(self) -> None:
        first, *others = dict.fromkeys(comparison.group.measure for comparison in self.comparisons)
        if others:
            titles = listed(measure.title for measure in (first, *others))
            raise InputError(
                f"These suites are judged by {titles}; choose one metric for them all."
            )

    def alike(self) -> "Pool":
        """The comparisons that may be averaged: those in the metric that most data sets have."""
        judged = dict.fromkeys((c.group.metric, c.group.suite.dataset) for c in self.comparisons)
        ((commonest, _),) = Counter(metric for metric, _ in judged).most_common(1)
        return Pool([found for found in self.comparisons if found.group.metric == commonest])

    @cached_property
    def datasets(self) -> dict[str, "Pool"]:
        found = defaultdict(list)
        for comparison in self.comparisons:
            found[comparison.group.suite.dataset].append(comparison)
        return {name: Pool(members) for name, members in found.items()}

    @cached_property
    def methods(self) -> dict[str, Variant]:
        """The methods that ran on every suite with the same code, each with one of its variants."""
        return self._in_all(lambda comparison: comparison.methods)

    @cached_property
    def controls(self) -> dict[str, Variant]:
        return self._in_all(lambda comparison: comparison.controls)

    def score(self, name: str | None) -> Score:
        """The mean of a method or control. None means each suite's best control."""
        variants = {
            c: c.control if name is None else c.methods.get(name) or c.controls[name]
            for c in self.comparisons
        }
        mean = self.average(lambda c: c.scores[variants[c]].mean / self._unit(c))
        seeds = {c.scores[variant].seeds for c, variant in variants.items()} - {()}
        if len(seeds) > 1:
            return Score(mean, None, ())

        def at(seed: int) -> float:
            found = {c: score(variant, c.tasks, seeds=(seed,)) for c, variant in variants.items()}
            return self.average(
                {c: s.mean / self._unit(c) for c, s in found.items() if s}.__getitem__
            )

        shared = max(seeds, default=())
        over_seeds = standard_error([at(seed) for seed in shared]) if shared else None
        # As in `difference`, the suites of one data set are taken to err together.
        over_tasks = [
            fmean(c.scores[variants[c]].task_stderr / self._unit(c) for c in pool.comparisons)
            for pool in self.datasets.values()
        ]
        return Score(mean, over_seeds, shared).with_task_stderr(
            hypot(*over_tasks) / len(over_tasks)
        )

    def gain(self, name: str) -> float:
        return self.average(lambda comparison: comparison.gain(name) / self._unit(comparison))

    def worst(self, name: str) -> tuple[float, Comparison, str]:
        """The method's least gain on any one task, and where that is."""
        gains = (
            (c.gain(name, [task]) / self._unit(c), c, task)
            for c in self.comparisons
            for task in c.tasks
        )
        return min(gains, key=lambda found: found[0])

    def difference(self, name: str, paired: PairedTests) -> Difference | None:
        """`gain`, with its standard error."""
        by_dataset = []
        for pool in self.datasets.values():
            found = [
                difference.over(self._unit(c))
                for c in pool.comparisons
                if (difference := paired.difference(c.methods[name], c.control, c.tasks))
            ]
            if len(found) < len(pool.comparisons):
                return None
            by_dataset.append(mean_difference(found, independent=False))
        return replace(mean_difference(by_dataset, independent=True), metric=self.measure.name)

    def average(self, value: Callable[[Comparison], float]) -> float:
        self._require_one_metric()
        return fmean(fmean(map(value, pool.comparisons)) for pool in self.datasets.values())

    def _in_all(self, side: Callable[[Comparison], Mapping[str, Variant]]) -> dict[str, Variant]:
        sides = [side(comparison) for comparison in self.comparisons]
        group_ids = [comparison.group.id for comparison in self.comparisons]
        return {
            name: variant
            for name, variant in sides[0].items()
            if all(name in variants for variants in sides)
            and may_be_pooled(group_ids, (variants[name].first.code for variants in sides))
        }


LEAST_GAIN = 1.0

RELATIVE = "A relative error is over the best control's on the same suite, so under 1 is a gain."


def rule(measure: Metric) -> str:
    least = f"its mean gain is at least {LEAST_GAIN:g} point, " * measure.is_share
    return (
        f"A method clearly beats the control if {least}it is ahead on more than half of the data "
        f"sets, and the gain's {CONFIDENCE:.0%} interval lies above zero after correcting for the "
        "choice among all the methods and controls (Bonferroni). Of those that do, the one with "
        "the best mean is advised. If none does, the advice is the one control with the best "
        "mean, and beside it the best method if that is better still."
    )


@dataclass(frozen=True)
class Candidate:
    """One method against the best control of each suite in a pool."""

    name: str
    variant: Variant
    gain: float
    difference: Difference | None
    n_comparisons: int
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
            and self.difference.interval(self.n_comparisons)[0] > 0
            and (self.gain >= LEAST_GAIN or not self.variant.measure.is_share)
            and 2 * self.n_ahead > self.n_datasets
        )


def candidates(pool: Pool, paired: PairedTests) -> list[Candidate]:
    """First the method to advise or, if none `is_clear`, the one with the best mean."""
    n_comparisons = len(pool.methods) * max(found.n_controls for found in pool.comparisons)
    found = [
        Candidate(
            name,
            variant,
            pool.gain(name),
            pool.difference(name, paired),
            n_comparisons,
            sum(round(part.gain(name), 6) > 0 for part in pool.datasets.values()),
            len(pool.datasets),
        )
        for name, variant in pool.methods.items()
    ]
    return sorted(found, key=lambda each: (each.is_clear, each.gain), reverse=True)


def fallback(pool: Pool, best: Candidate) -> list[Variant]:
    """What to use if no candidate is clear. A user cannot know each suite's best control."""
    sign = pool.measure.sign
    means = {name: sign * pool.score(name).mean for name in pool.controls}
    controls = [pool.controls[max(means, key=means.__getitem__)]] if means else []
    is_higher = all(sign * pool.score(best.name).mean > mean for mean in means.values())
    return [best.variant, *controls] if is_higher else controls
