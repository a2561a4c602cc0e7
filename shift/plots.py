"""A column's source and target in one plot. The page draws the text, so that phones can read it."""

from dataclasses import dataclass

import numpy as np

from viewshift.shift.columns import Tally, number_texts

_MOST_BARS, _MOST_BINS, _FEWEST_BINS = 10, 30, 8
_HEIGHT = 100
_LOG_RATIO = 20


@dataclass(frozen=True)
class Bars:
    """One value's share of each table's rows."""

    name: str
    source: float
    target: float
    is_value: bool = True
    """False for our own words, such as "missing", which a category may also be called."""


@dataclass(frozen=True)
class Histogram:
    n_bins: int
    outlines: list[str]
    """The source's and the target's, as SVG paths in a box `n_bins` wide and 100 high."""
    ends: tuple[str, str]
    is_logarithmic: bool


@dataclass(frozen=True)
class Plot:
    histogram: Histogram | None
    bars: list[Bars]


def plot(tally: Tally) -> Plot:
    was, now = tally.gaps / tally.rows
    gaps = [Bars("missing", was, now, is_value=False)] if tally.gaps.any() else []
    return Plot(None, _bars(tally) + gaps) if tally.is_discrete else Plot(_histogram(tally), gaps)


def _bars(tally: Tally) -> list[Bars]:
    shares = tally.shares
    # The values that changed come before those that are merely common.
    interest = np.abs(shares[1] - shares[0]) + shares.max(axis=0) / 4
    shown, rest = np.split(np.argsort(-interest, kind="stable"), [_MOST_BARS])
    order = shown if tally.categories is not None else np.sort(shown)
    bars = [Bars(tally.spelling(position), *shares[:, position]) for position in order]
    if len(rest):
        was, now = shares[:, rest].sum(axis=1)
        bars.append(Bars(f"{len(rest):,} others", was, now, is_value=False))
    return bars


def _histogram(tally: Tally) -> Histogram:
    """The outer hundredth of each table joins the end bins, so that no outlier flattens it."""
    sides = np.flatnonzero(tally.filled).tolist()
    bounds = np.array([tally.quantiles(side, [0.01, 0.99]) for side in sides])
    low, high = (bounds.min(), bounds.max()) if np.ptp(bounds) else tally.values[[0, -1]]
    n_bins = int(np.clip(np.sqrt(tally.filled[sides].min()) * 1.5, _FEWEST_BINS, _MOST_BINS))
    ends, values, span = number_texts(low, high), tally.values, high - low
    least_median = min(tally.quantiles(side, [0.5])[0] for side in sides)
    if is_logarithmic := bool(low > 0 and high > _LOG_RATIO * least_median):
        values, low, span = np.log(values.clip(low)), np.log(low), np.log(high / low)
    elif (values == np.rint(values)).all():
        # Bins that held unequal numbers of whole values would draw a comb.
        step = np.ceil((span + 1) / n_bins)
        n_bins = int(np.ceil((span + 1) / step))
        span = n_bins * step
    bins = ((values - low) * n_bins / span).clip(0, n_bins - 1).astype(int)
    heights = np.array([np.bincount(bins, shares, n_bins) for shares in tally.shares])
    tops = np.rint(_HEIGHT - (_HEIGHT - 2) * heights / heights.max()).astype(int)
    outlines = [f"M0 {_HEIGHT}{''.join(f'V{top}h1' for top in row)}V{_HEIGHT}" for row in tops]
    return Histogram(n_bins, outlines, ends, is_logarithmic)
