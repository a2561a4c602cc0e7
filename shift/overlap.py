"""Target rows that are copies of source rows, and so would hide a shift."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viewshift.numerics.fingerprints import Fingerprints
from viewshift.shift.columns import ColumnPair
from viewshift.shift.distance import ALARM_LEVEL, exact_p_value
from viewshift.types import Booleans


@dataclass(frozen=True)
class Overlap:
    n_rows: int
    """How many of the target's rows equal a source row in every column compared."""
    left_out: bool
    """False if the source's rows repeat one another as often, as rows of a few categories do."""


def row_names(columns: Sequence[ColumnPair]) -> tuple[Fingerprints, Fingerprints]:
    """A number for each row of each table, which is the same for equal rows."""
    n_source = len(columns[0].source)
    names = np.zeros(n_source + len(columns[0].target), dtype=np.uint64)
    for column in columns:
        values = np.concatenate([column.source, column.target])
        # Formats differ in a number's last bits; 40 of them still tell Unix times apart.
        fraction, exponent = np.frexp(np.nan_to_num(values, nan=np.finfo(float).min / 2))
        rounded = np.ldexp(np.rint(fraction * 2.0**40), exponent - 40) + 0.0
        names = pd.util.hash_array(names ^ pd.util.hash_array(rounded))
    return names[:n_source], names[n_source:]


def find_overlap(source: Fingerprints, target: Fingerprints) -> tuple[Overlap, Booleans, Booleans]:
    """The overlap, and which rows of each table to compare."""
    _, codes, counts = np.unique(source, return_inverse=True, return_counts=True)
    repeats, copies = counts[codes] > 1, np.isin(target, source)
    # If the tables are drawn alike, a target row has a twin in the source as often as a source row.
    twins, rows = np.array([[repeats.sum()], [copies.sum()]]), np.array([len(source), len(target)])
    too_many = copies.mean() > repeats.mean() and (
        not repeats.any() or exact_p_value(twins, rows) <= ALARM_LEVEL
    )
    if not (too_many or np.array_equal(np.sort(source), np.sort(target))):
        return Overlap(int(copies.sum()), False), np.ones_like(repeats), np.ones_like(copies)
    # What is left of the target lacks the source's common rows, so the source must lose them too.
    return Overlap(int(copies.sum()), True), ~repeats, ~copies
