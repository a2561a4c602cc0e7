"""Looking records up by place and hour."""

from collections.abc import Sequence

import numpy as np

from viewshift.types import Floats, Integers

NO_RECORD = -1


class Timeline:
    """An index of records that are sorted by place and then hour. Lookups give row numbers."""

    def __init__(self, places: Integers, hours: Integers) -> None:
        self._keys = _keys(places, hours)

    def latest(self, places: Integers, hours: Integers, within: int = 0) -> Integers:
        """The last record at or before each hour, if it is at most `within` hours old."""
        wanted = _keys(places, hours)
        after = np.searchsorted(self._keys, wanted, side="right")
        found = (after > 0) & (wanted - self._keys[after - 1] <= within)
        return np.where(found, after - 1, NO_RECORD)

    def nearest(self, places: Integers, hours: Integers, within: int) -> Integers:
        """The record nearest each hour, the earlier of two, if at most `within` hours off."""
        wanted = _keys(places, hours)
        after = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        before = (after - 1).clip(min=0)
        gap_before, gap_after = (np.abs(self._keys[rows] - wanted) for rows in (before, after))
        rows = np.where(gap_before <= gap_after, before, after)
        return np.where(np.minimum(gap_before, gap_after) <= within, rows, NO_RECORD)


def first_found(candidates: Sequence[Integers]) -> Integers:
    """For each sample, the first of its candidate rows that is a record."""
    return np.select([rows != NO_RECORD for rows in candidates], list(candidates), NO_RECORD)


def values_at(column: Floats, rows: Integers) -> Floats:
    return np.where(rows == NO_RECORD, np.nan, column[rows].astype(np.float64))


def _keys(places: Integers, hours: Integers) -> Integers:
    """Keys of different places lie further apart than any window."""
    return (places.astype(np.int64) << 32) + hours
