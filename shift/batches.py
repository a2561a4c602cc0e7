"""Whether later rows have left what a model was fitted on.

A batch may hold one class, one customer or one day, so a mere difference in distribution is no
cause for a warning. Only values that fitting never met are.
"""

import math
from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from scipy import stats

from viewshift.shift.columns import number_texts, share_text
from viewshift.shift.distance import ALARM_LEVEL
from viewshift.types import Floats

_LEAST_SHARE = 0.25
_ORDINARY_SHARE = 0.02
_MARGIN, _WILD_MARGIN = 0.1, 20
"""In widths of the range that fitting saw."""
_UNITS_FACTOR = 10


class Seen(TypedDict):
    """What fitting saw of a column, in plain values so that a model file can hold them."""

    rows: int
    gap_share: float
    """In whichever table has more gaps."""
    commonest_share: float
    """Of the commonest value, in whichever table has more of it."""
    bounds: list[float]
    """For numbers, the least value, the first and the ninth decile, and the greatest value."""
    new_share: float | None
    """For categories, the share of the target's rows whose category the source lacks."""


def seen_in_columns(source: Floats, target: Floats, are_categories: Sequence[bool]) -> list[Seen]:
    """What fitting saw of each column, which is given as a row of `source` and of `target`.

    A column of categories is given as 1 where the source lacks the category, and else 0.
    """
    gaps, commonest, bounds = zip(_profile(source), _profile(target), strict=True)
    limits = np.hstack([np.fmin(*bounds)[:, :2], np.fmax(*bounds)[:, 2:]]).tolist()
    shares = np.column_stack([np.fmax(*gaps), np.fmax(*commonest), np.mean(target == 1, axis=1)])
    return [
        Seen(
            rows=source.shape[1] + target.shape[1],
            gap_share=gap_share,
            commonest_share=commonest_share,
            bounds=[] if is_category or math.isnan(ends[0]) else ends,
            new_share=new_share if is_category else None,
        )
        for (gap_share, commonest_share, new_share), ends, is_category in zip(
            shares.tolist(), limits, are_categories, strict=True
        )
    ]


def _profile(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """For each column: its share of gaps, its commonest value's share, and its `bounds`."""
    ordered, places = np.sort(columns, axis=1), np.arange(columns.shape[1])
    filled = np.count_nonzero(~np.isnan(columns), axis=1)
    ranks = np.ceil(np.outer(filled, [0, 0.1, 0.9, 1])).astype(np.intp)
    bounds = np.take_along_axis(ordered, np.maximum(ranks - 1, 0), axis=1)
    # Gaps sort last, and each is a run of its own.
    is_first = np.diff(ordered, axis=1, prepend=np.nan) != 0
    longest_run = (places - np.maximum.accumulate(is_first * places, axis=1)).max(axis=1) + 1
    commonest = np.minimum(longest_run, filled) / np.maximum(filled, 1)
    return (len(places) - filled) / len(places), commonest, bounds


def departure(seen: Seen, values: Floats, n_columns: int) -> str | None:
    """How a batch's column has left what was seen, or None if it has not.

    `values` are as for `seen_in_columns`. `n_columns` is how many columns are being checked.
    """

    def too_many(count: int | np.intp, usual_share: float = 0) -> bool:
        chance = min(1, usual_share + _ORDINARY_SHARE + 3 / seen["rows"])
        common = count >= (usual_share + _LEAST_SHARE) * len(values)
        return bool(common and stats.binom.sf(count - 1, len(values), chance) < level)

    level = ALARM_LEVEL / n_columns / 10
    filled = values[~np.isnan(values)]
    if too_many(n_gaps := len(values) - len(filled), seen["gap_share"]):
        now, was = share_text(n_gaps / len(values)), share_text(seen["gap_share"])
        return f"missing in {now} of rows (was {was} at most)"
    if seen["new_share"] is not None and too_many(int(filled.sum()), seen["new_share"]):
        return f"{share_text(filled.sum() / len(values))} of rows have a new category"
    if not (seen["bounds"] and len(filled)):
        return None

    least, low, high, most = seen["bounds"]
    beyond, width = np.maximum(least - filled, filled - most), most - least
    # A column that is nearly constant has no width to measure by.
    wild = high > low and np.median(beyond) > _WILD_MARGIN * width
    shrunk = np.count_nonzero((filled != 0) & (_UNITS_FACTOR * np.abs(filled) < max(low, -high)))
    if wild or too_many(np.count_nonzero(beyond > _MARGIN * width)) or too_many(shrunk, 0.25):
        now = " to ".join(dict.fromkeys(number_texts(filled.min(), filled.max())))
        return f"values of {now} (was {' to '.join(dict.fromkeys(number_texts(least, most)))})"
    if np.ptp(filled) == 0 and seen["commonest_share"] < 0.1 and too_many(len(filled), 0.5):
        return f"gone constant: always {number_texts(filled[0], filled[0])[0]}"
    return None
