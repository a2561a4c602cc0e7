"""Paired differences in accuracy, with bootstrap intervals over target units and seeds."""

import math
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from viewshift.errors import InputError
from viewshift.hashing import short_hash
from viewshift.reports.groups import ResultRow, Variant, sides_and_horizon
from viewshift.reports.results import INTERVAL_COLUMNS, RIGHT, UNSCORED, Results, Shape, unpack
from viewshift.reports.scores import paired_cells
from viewshift.types import Floats, Integers

REPLICATES = 1000
# More units than this are dealt into random groups, which leaves a mean's variance as it is.
MAX_GROUPS = 2000


class Resample:
    """How often each of a domain's units is drawn, in each replicate."""

    def __init__(self, units: dict[str, Integers], rng: np.random.Generator) -> None:
        pool = np.unique(np.concatenate(list(units.values())))
        self.n_groups = n = min(len(pool), MAX_GROUPS)
        group = rng.permutation(len(pool)) % n
        self._groups = {draw: group[np.searchsorted(pool, rows)] for draw, rows in units.items()}
        # Sums of whole numbers are exact in float32 (to 2^24), so every machine gets the same.
        self._counts = _times_drawn(n, rng).astype(np.float32)
        self._replicates: dict[ResultRow, Floats] = {}

    def accuracies(self, cells: Sequence[ResultRow]) -> dict[ResultRow, Floats]:
        """Each cell's accuracy in every replicate."""
        if new := [cell for cell in dict.fromkeys(cells) if cell not in self._replicates]:
            # One product for them all reads the counts once, and reading them is the cost.
            by_group = np.concatenate([self._right_and_scored(cell) for cell in new])
            totals = (by_group @ self._counts.T).astype(np.float64)
            sums = by_group.sum(axis=1, dtype=np.float64, keepdims=True)
            # A tiny target can be resampled into no scored row at all.
            observed = np.repeat(sums[::2] / sums[1::2], REPLICATES, axis=1)
            found = np.divide(totals[::2], totals[1::2], out=observed, where=totals[1::2] > 0)
            self._replicates.update(zip(new, found, strict=True))
        return {cell: self._replicates[cell] for cell in cells}

    def _right_and_scored(self, cell: ResultRow) -> Floats:
        """(2, groups): how many of each group's rows the cell got right, and was scored on."""
        outcomes, groups = unpack(cell.outcomes), self._groups[cell.draw]
        kinds = outcomes == RIGHT, outcomes != UNSCORED
        return np.array([np.bincount(groups, rows, self.n_groups) for rows in kinds], np.float32)


def seed_deviations(differences: Floats, task: str) -> Floats:
    """(seeds,) -> (replicates,): how far the mean moves when seeds are drawn with replacement.

    Resampling n values shrinks their variance by (n - 1) / n, which matters at n = 5: undo it.
    """
    n = len(differences)
    means = _seed_shares(task, n) @ differences
    return np.asarray((means - differences.mean()) * np.sqrt(n / max(n - 1, 1)))


@lru_cache(maxsize=256)
def _seed_shares(task: str, n: int) -> Floats:
    """(replicates, seeds): each seed's share of n draws."""
    return _times_drawn(n, stream("seeds", task)) / n


def _times_drawn(n: int, rng: np.random.Generator) -> Integers:
    """(replicates, n): how often each of n things comes up in n draws with replacement."""
    picks = rng.integers(n, size=(REPLICATES, n))
    picks += n * np.arange(REPLICATES)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(-1, n)


def stream(*names: str) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(name.encode()) for name in names])


CONFIDENCE = 0.95
# One seed shows no spread, and two show it so poorly that the interval can span all accuracies.
LEAST_SEEDS = 3

SCOPE = (
    f"Intervals are {CONFIDENCE:.0%}, by a paired bootstrap over target rows (days, for air "
    "quality) and seeds. They hold for these domains, and say nothing of others."
)
TOO_FEW_SEEDS = "too few seeds"
MORE_SEEDS = f"Too few seeds to judge a difference: an interval needs {LEAST_SEEDS} or more."

Pairs = list[tuple[ResultRow, ResultRow]]


@dataclass(frozen=True)
class Difference:
    """A paired difference between two methods, in points of accuracy, and its standard error."""

    estimate: float
    stderr: float
    degrees_of_freedom: float
    n_tasks: int
    n_seeds: int = 0
    """The fewest that a task has; 0 if no seed could change either side."""

    @property
    def has_too_few_seeds(self) -> bool:
        """Whether there are too few seeds for a report to print or judge the interval."""
        return 0 < self.n_seeds < LEAST_SEEDS

    @property
    def p_value(self) -> float:
        """Two-sided. It is under 1 - CONFIDENCE just when `interval(1)` leaves out zero."""
        if not self.stderr:
            return float(not self.estimate)
        return 2 * float(stdtr(self.degrees_of_freedom, -abs(self.estimate) / self.stderr))

    def interval(self, n_comparisons: int) -> tuple[float, float]:
        """The confidence interval, Bonferroni-corrected for this many comparisons."""
        tail = (1 - CONFIDENCE) / (2 * n_comparisons)
        half_width = self.stderr * float(stdtrit(self.degrees_of_freedom, 1 - tail))
        return max(self.estimate - half_width, -100), min(self.estimate + half_width, 100)


class Bootstrap:
    """Paired bootstrap tests. Cells with one target domain share their resampled units.

    The units are those of the compared cells alone, so no other cell moves an interval.
    """

    def __init__(self, results: Results) -> None:
        self._packed_units = dict(zip(results.draws["draw"], results.draws["units"], strict=True))
        stored = results.intervals[list(INTERVAL_COLUMNS)].itertuples(index=False)
        self._stored = {name: (stderr, freedom) for name, stderr, freedom in stored}
        self._spreads: dict[str, tuple[float, float]] = {}
        # Each holds megabytes, and a table's comparisons mostly share a few.
        self._resample = lru_cache(maxsize=32)(self._new_resample)

    def difference(
        self, first: Variant, second: Variant, tasks: Sequence[str]
    ) -> Difference | None:
        """First minus second, over the tasks and seeds that both finished; None if none."""
        by_task = {task: found for task in tasks if (found := self._pairs(first, second, task))}
        if not by_task:
            return None
        if (name := _comparison_name(by_task)) not in self._spreads:
            if self._stored and name not in self._stored:
                raise InputError(
                    f"These results hold no interval for {first.label} against {second.label} on "
                    f"{first.first.suite}: a compact export has only those of its own report. "
                    "Use the results folder that it was made from, or run the two again."
                )
            self._spreads[name] = self._stored.get(name) or self._spread(by_task)
        estimate = 100 * float(np.mean([_observed(pairs).mean() for pairs in by_task.values()]))
        seeds = [len(pairs) for pairs in by_task.values() if not all(c.once for c in pairs[0])]
        return Difference(estimate, *self._spreads[name], len(by_task), min(seeds, default=0))

    def intervals(self) -> pd.DataFrame:
        """Every difference computed so far, to be stored in place of per-row outcomes."""
        rows = [(name, *spread) for name, spread in sorted(self._spreads.items())]
        return pd.DataFrame(rows, columns=list(INTERVAL_COLUMNS)).astype(INTERVAL_COLUMNS)

    def target_rows(self, cell: ResultRow) -> int | None:
        packed = self._packed_units.get(cell.draw)
        return len(unpack(packed)) if packed else Shape.parse(cell.shape).target_rows

    def _spread(self, by_task: Mapping[str, Pairs]) -> tuple[float, float]:
        """The mean difference's standard error, in points, and its degrees of freedom."""
        cells: dict[str, list[ResultRow]] = defaultdict(list)
        for task, pairs in by_task.items():
            cells[sides_and_horizon(task)[1]] += (cell for pair in pairs for cell in pair)
        accuracies: dict[ResultRow, Floats] = {}
        n_groups = MAX_GROUPS
        for target, found in cells.items():
            resample = self._resample(found[0].suite, target, frozenset(c.draw for c in found))
            accuracies |= resample.accuracies(found)
            n_groups = min(n_groups, resample.n_groups)
        replicates, seed_terms = [], []
        for task, pairs in by_task.items():
            observed = _observed(pairs)
            over_units = np.mean([accuracies[a] - accuracies[b] for a, b in pairs], 0)
            # Adding the two, rather than nesting them, counts their interaction twice, not thrice.
            replicates.append(over_units + seed_deviations(observed, task))
            if len(pairs) > 1:
                term = observed.var(ddof=1) / len(pairs) / len(by_task) ** 2
                seed_terms.append((term, len(pairs) - 1))
        variance = float(np.mean(replicates, axis=0).var(ddof=1))
        from_units = max(0.0, variance - sum(term for term, _ in seed_terms))
        return 100 * variance**0.5, _satterthwaite(
            [*seed_terms, (from_units, max(1, n_groups - 1))]
        )

    def _pairs(self, first: Variant, second: Variant, task: str) -> Pairs:
        pairs = paired_cells(first, second, task)
        return pairs if all(self._is_scored(cell) for pair in pairs for cell in pair) else []

    def _is_scored(self, cell: ResultRow) -> bool:
        if self._stored:
            return math.isfinite(cell.accuracy)
        return bool(cell.outcomes) and cell.draw in self._packed_units

    def _new_resample(self, suite: str, target: str, draws: frozenset[str]) -> Resample:
        units = {draw: unpack(self._packed_units[draw]) for draw in draws}
        return Resample(units, stream(suite, target))


def mean_difference(parts: Sequence[Difference], independent: bool) -> Difference:
    """Average differences. Unless `independent`, their errors are taken as fully correlated."""
    if independent:
        variances = [((part.stderr / len(parts)) ** 2, part.degrees_of_freedom) for part in parts]
        stderr, freedom = math.sqrt(sum(v for v, _ in variances)), _satterthwaite(variances)
    else:
        stderr = fmean(part.stderr for part in parts)
        freedom = min(part.degrees_of_freedom for part in parts)
    n_seeds = min((part.n_seeds for part in parts if part.n_seeds), default=0)
    n_tasks = sum(part.n_tasks for part in parts)
    return Difference(fmean(part.estimate for part in parts), stderr, freedom, n_tasks, n_seeds)


def _observed(pairs: Pairs) -> Floats:
    return np.array([a.accuracy - b.accuracy for a, b in pairs])


def _comparison_name(by_task: Mapping[str, Pairs]) -> str:
    cells = (cell for pairs in by_task.values() for pair in pairs for cell in pair)
    text = repr([(c.key, c.suite, c.study, c.variant, c.task, int(c.seed), c.draw) for c in cells])
    return short_hash(text)


def _satterthwaite(terms: Sequence[tuple[float, float]]) -> float:
    """The degrees of freedom of a sum of variances: (sum v)^2 / sum (v^2 / df)."""
    spread = sum(term**2 / freedom for term, freedom in terms)
    return float(sum(term for term, _ in terms) ** 2 / spread if spread else terms[-1][1])
