"""What forests can tell: a shift of all columns together, each one's effect, and class shares."""

from collections.abc import Sequence

import numpy as np
from scipy import stats
from sklearn.ensemble import RandomForestClassifier

from viewshift.numerics.fingerprints import row_fingerprints
from viewshift.shift.class_shares import estimate_class_shares
from viewshift.shift.columns import ColumnPair
from viewshift.types import Floats, Integers

MOST_EFFECTS = 200
_MOST_INDICATORS = 30
_PROBE_ROWS = 500
_FEWEST_ROWS = 5


def separability(source: Floats, target: Floats) -> tuple[float, float] | None:
    """The AUC of a forest that tells the tables' rows apart, and its p-value; None for few rows.

    Each half of the rows is scored by a forest grown on the other. Equal rows share a half, or
    the forest would learn them by heart.
    """
    rows = np.vstack([source, target])
    is_target = np.arange(len(rows)) >= len(source)
    first = row_fingerprints([rows]) >> np.uint64(63) == 0
    if np.bincount(2 * first + is_target, minlength=4).min() < _FEWEST_ROWS:
        return None
    areas, p_values = [], []
    for half in (first, ~first):
        forest = RandomForestClassifier(40, min_samples_leaf=3, random_state=0)
        scores = forest.fit(rows[~half], is_target[~half]).predict_proba(rows[half])[:, 1]
        sides = scores[is_target[half]], scores[~is_target[half]]
        test = stats.mannwhitneyu(*sides, alternative="greater")
        areas.append(test.statistic / len(sides[0]) / len(sides[1]))
        p_values.append(np.nan_to_num(test.pvalue, nan=1))
    return float(np.mean(areas)), float(max(p_values))


class SourceForest:
    """A forest fitted to the source's labels, which stands in for the user's model.

    `labels` are coded from 0. Rows are expected in a random order.
    """

    def __init__(self, columns: Sequence[ColumnPair], labels: Integers) -> None:
        self.columns, self.labels = columns, labels
        blocks = [_encoded(column, column.source) for column in columns]
        self.starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
        self.rows = np.hstack(blocks)
        self.forest = RandomForestClassifier(
            60, min_samples_leaf=max(3, len(labels) // 500), oob_score=True, random_state=0
        ).fit(self.rows, labels)

    def effects(self, distances: Floats) -> Floats:
        """For each column, how much predicted probability changes class if it alone shifts.

        Only the likeliest `MOST_EFFECTS` columns with a distance are tried; the others get 0.
        """
        promise = distances * np.add.reduceat(self.forest.feature_importances_, self.starts[:-1])
        rng, probe = np.random.default_rng(0), self.rows[:_PROBE_ROWS].copy()
        before, effects = self.forest.predict_proba(probe), np.zeros(len(self.columns))
        for position in np.argsort(-promise)[: min(MOST_EFFECTS, np.count_nonzero(promise))]:
            column, place = self.columns[position], slice(*self.starts[position : position + 2])
            probe[:, place] = _encoded(column, _carried_over(column, rng)[:_PROBE_ROWS])
            effects[position] = np.abs(self.forest.predict_proba(probe) - before).sum(1).mean() / 2
            probe[:, place] = self.rows[:_PROBE_ROWS, place]
        return effects

    def class_shares(self) -> Floats:
        target = np.hstack([_encoded(column, column.target) for column in self.columns])
        held_out, predicted = self.forest.oob_decision_function_, self.forest.predict_proba(target)
        return estimate_class_shares(self.rows, self.labels, held_out, target, predicted)


def _encoded(column: ColumnPair, values: Floats) -> Floats:
    """As methods get it: gaps take the source's mean, and a new category matches none."""
    known = column.source[~np.isnan(column.source)]
    if len(known) == 0:
        return np.zeros((len(values), 1), dtype=np.float32)
    if column.categories is None:
        block, means = values[:, None], known.mean()
    else:
        counts = np.bincount(known.astype(int))
        common = np.argsort(-counts, kind="stable")[:_MOST_INDICATORS]
        block, means = values[:, None] == common, counts[common] / len(known)
    return np.where(np.isnan(values)[:, None], means, block).astype(np.float32)


def _carried_over(column: ColumnPair, rng: np.random.Generator) -> Floats:
    """The source's values, changed as little as will give them the target's distribution."""
    if column.categories is not None:
        source, target = (np.nan_to_num(side, nan=-1) for side in (column.source, column.target))
        moved = _reassigned(source.astype(int) + 1, target.astype(int) + 1, rng)
        return np.where(moved == 0, np.nan, moved - 1)
    was_gap, is_gap = np.isnan(column.source), np.isnan(column.target)
    if is_gap.all():
        return np.full(len(was_gap), np.nan)
    levels, n_filled = rng.random(len(was_gap)), np.count_nonzero(~was_gap)
    levels[~was_gap] = (stats.rankdata(column.source[~was_gap], "ordinal") - 0.5) / max(n_filled, 1)
    values = np.sort(column.target[~is_gap])
    gaps = _reassigned(was_gap.astype(int), is_gap.astype(int), rng)
    return np.where(gaps, np.nan, values[(levels * len(values)).astype(int)])


def _reassigned(source: Integers, target: Integers, rng: np.random.Generator) -> Integers:
    """Codes that have become rarer give up rows, at random, to those that have become commoner."""
    size = max(source.max(), target.max()) + 1
    was, now = (np.bincount(codes, minlength=size) / len(codes) for codes in (source, target))
    if not (gain := np.maximum(now - was, 0)).any():
        return source
    stays = rng.random(len(source)) * was[source] <= now[source]
    return np.where(stays, source, rng.choice(size, len(source), p=gain / gain.sum()))
