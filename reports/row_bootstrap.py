"""The bootstrap of accuracy, for cells that were stored with their rows' outcomes alone.

It keeps the intervals that were printed from such cells. All others get the jackknife's.
"""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from viewshift.reports.groups import ResultRow, sides_and_horizon
from viewshift.reports.results import RIGHT, UNSCORED, unpack
from viewshift.reports.scores import Pairs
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


class RowBootstrap:
    """Cells with one target domain share their resampled units."""

    def __init__(self, packed_units: Mapping[str, str]) -> None:
        self._packed_units = packed_units
        # Each holds megabytes, and a table's comparisons mostly share a few.
        self._resample = lru_cache(maxsize=32)(self._new_resample)

    def variance(self, by_task: Mapping[str, Pairs]) -> tuple[float, int]:
        """The mean difference's variance, and the fewest groups of units that a target has."""
        cells: dict[str, list[ResultRow]] = defaultdict(list)
        for task, pairs in by_task.items():
            cells[sides_and_horizon(task)[1]] += (cell for pair in pairs for cell in pair)
        accuracies: dict[ResultRow, Floats] = {}
        n_groups = MAX_GROUPS
        for target, found in cells.items():
            resample = self._resample(found[0].suite, target, frozenset(c.draw for c in found))
            accuracies |= resample.accuracies(found)
            n_groups = min(n_groups, resample.n_groups)
        replicates = [
            np.mean([accuracies[a] - accuracies[b] for a, b in pairs], 0)
            + seed_deviations(np.array([a.accuracy - b.accuracy for a, b in pairs]), task)
            for task, pairs in by_task.items()
        ]
        return float(np.mean(replicates, axis=0).var(ddof=1)), n_groups

    def _new_resample(self, suite: str, target: str, draws: frozenset[str]) -> Resample:
        units = {draw: unpack(self._packed_units[draw]) for draw in draws}
        return Resample(units, stream(suite, target))
