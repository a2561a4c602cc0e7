"""Comparing two tables: every column, all of them together, and the classes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from viewshift.numerics.fingerprints import Fingerprints
from viewshift.shift.columns import ColumnPair, Tally
from viewshift.shift.distance import ALARM_LEVEL, corrected, distance, p_value
from viewshift.shift.findings import ColumnFinding, findings
from viewshift.shift.forests import SourceForest, separability
from viewshift.shift.overlap import Overlap, find_overlap, row_names
from viewshift.types import Booleans, Floats, Integers, Labels

FEWEST_ROWS = 5
_LEAST_EFFECT = 0.005
"""A column of noise reaches this, so smaller effects do not decide a rank."""
_JOINT_ROWS, _MODEL_ROWS, _FOREST_CELLS = 1000, 3000, 5_000_000


@dataclass(frozen=True)
class ColumnShift:
    """What happened to one column."""

    name: str
    moved: float
    """From 0 to 1: the share of the target's rows that would have to change to match the source."""
    p_value: float
    """Corrected for the number of columns."""
    matters: float | None
    """From 0 to 1: how much of a model's predicted probability this shift alone moves to another
    class. None without labels."""
    findings: list[ColumnFinding]
    """Empty unless the column shifted."""
    tally: Tally = field(repr=False)

    @property
    def shifted(self) -> bool:
        """Whether it moved further than chance explains."""
        return self.p_value <= ALARM_LEVEL

    @property
    def what(self) -> str:
        return "; ".join(finding.text for finding in self.findings) or "no clear change"


@dataclass(frozen=True)
class Shift:
    """How a target table differs from a source table."""

    n_rows: tuple[int, int]
    overlap: Overlap
    columns: list[ColumnShift]
    """Those that shifted come first: by `matters` if there are labels, or else by `moved`. It is
    empty if fewer than five rows of either table are left to compare."""
    auc: float | None = None
    """How well a forest tells the tables' rows apart: 0.5 is not at all, and 1 is always."""
    separable: bool = False
    """Whether that is better than chance explains."""
    class_shares: dict[Any, tuple[float, float]] | None = None
    """By class: its share of the source, and its estimated share of the target."""

    @property
    def shifted(self) -> list[ColumnShift]:
        return [column for column in self.columns if column.shifted]

    @property
    def alarm(self) -> bool:
        """Whether anything shifted, in one column or between columns."""
        return bool(self.shifted) or self.separable


def compare_columns(
    columns: Sequence[ColumnPair], labels: Labels | None = None, marks: Sequence[ColumnPair] = ()
) -> Shift:
    """Measure the shift. `labels` has each source row's class, or "" where it has none.

    `marks` are further columns that only tell rows apart, for finding the overlap.
    """
    source_names, target_names = row_names([*columns, *marks])
    n_rows = len(source_names), len(target_names)
    overlap, source_kept, target_kept = find_overlap(source_names, target_names)
    source_rows = _shuffled(source_names, source_kept)
    target_rows = _shuffled(target_names, target_kept)
    if min(len(source_rows), len(target_rows)) < FEWEST_ROWS:
        return Shift(n_rows, overlap, [])

    tallies = [column.take(source_kept, target_kept).tally() for column in columns]
    distances = np.array([distance(tally) for tally in tallies])
    raw_p_values = np.array([p_value(tally) for tally in tallies])
    p_values = corrected(raw_p_values)
    shifted = p_values <= ALARM_LEVEL

    most_rows = max(200, _FOREST_CELLS // len(columns))
    effects, class_shares = None, None
    if labels is not None:
        most, labelled = min(most_rows, _MODEL_ROWS), _shuffled(source_names, labels != "")
        effects, class_shares = _ask_model(
            columns, labels, labelled, target_rows[:most], distances * shifted, most
        )
    results = [
        ColumnShift(
            column.name,
            float(distances[at]),
            float(p_values[at]),
            None if effects is None else float(effects[at]),
            findings(tallies[at]) if shifted[at] else [],
            tallies[at],
        )
        for at, column in enumerate(columns)
    ]
    # Among the others, chance decides the distances, so the evidence is the better guide.
    keys = [np.where(shifted, -distances, raw_p_values)]
    if effects is not None:
        keys.append(np.where(effects < _LEAST_EFFECT, 0, -effects))
    ranked = [results[at] for at in np.lexsort([*keys, ~shifted])]

    most = min(most_rows, _JOINT_ROWS)
    auc, chance = separability(
        np.column_stack([column.source[source_rows[:most]] for column in columns]),
        np.column_stack([column.target[target_rows[:most]] for column in columns]),
    ) or (None, 1.0)
    return Shift(n_rows, overlap, ranked, auc, chance <= ALARM_LEVEL, class_shares)


def _shuffled(names: Fingerprints, kept: Booleans) -> Integers:
    """The kept rows in an order that looks random, and owes nothing to the file's."""
    rows = np.argsort(names, kind="stable")
    return np.random.default_rng(0).permutation(rows[kept[rows]])


def _ask_model(
    columns: Sequence[ColumnPair],
    labels: Labels,
    source_rows: Integers,
    target_rows: Integers,
    distances: Floats,
    most_rows: int,
) -> tuple[Floats, dict[str, tuple[float, float]]]:
    classes, codes, counts = np.unique(labels[source_rows], return_inverse=True, return_counts=True)
    # Each class's first row is kept, so that the sample lacks none.
    kept = np.union1d(np.arange(len(codes))[:most_rows], np.unique(codes, return_index=True)[1])
    model = SourceForest([c.take(source_rows[kept], target_rows) for c in columns], codes[kept])
    shares = zip((counts / counts.sum()).tolist(), model.class_shares().tolist(), strict=True)
    return model.effects(distances), dict(zip(map(str, classes), shares, strict=True))
