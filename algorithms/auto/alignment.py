"""Moving the target's columns onto the source's scale, and how far to believe in the move."""

from typing import TypedDict

import numpy as np
from scipy.special import expit

from viewshift.types import Floats, Integers

# With two classes, a column that must move by this many deviations is moved half of the way.
HALF_WAY_MOVE = 1.2
# A deviation that must change by a factor of e counts as a move of this many deviations.
STRETCH_AS_MOVE = 0.7
# The log-odds of the aligned rows' weight: at the start, for each unit by which aligning lowers the
# root of the misfit, and for each factor of e by which it spreads the rows over the classes.
ALIGNMENT_PRIOR, FIT_WORTH, SPREAD_WORTH = -3.6, 4.5, 0.6
LEAST_SPREAD = 1e-3
# Class shares seldom change a column's deviation by more than this factor, but other units do.
# Each factor of e beyond it, in the columns' root mean square, adds to the log-odds.
USUAL_STRETCH, STRETCH_WORTH = 3.0, 2.0
# A restrained alignment risks less, which adds to the log-odds too.
RESTRAINT_WORTH = 0.5
# A target of this many rows says half of what a large one would.
FEW_ROWS = 10


class Alignment(TypedDict):
    """Target rows times `factors`, plus `offsets`, are in the source's units."""

    factors: Floats
    offsets: Floats


def fit_alignment(source: Floats, labels: Integers, target: Floats, shares: Floats) -> Alignment:
    """Give the target the means and deviations that the source would have at these class shares.

    A column that mostly holds one value keeps its scale, since its deviation is mere frequency.
    """
    weights = (shares / np.bincount(labels))[labels]
    means = weights @ source
    wanted, found = np.sqrt(weights @ (source - means) ** 2), target.std(axis=0)
    is_measure = (source == np.median(source, axis=0)).mean(axis=0) < 0.5
    is_measure &= found > 1e-9 * np.abs(target).max(axis=0)
    factors = np.divide(wanted, found, out=np.ones_like(found), where=is_measure)
    return Alignment(factors=factors, offsets=means - factors * target.mean(axis=0))


def restrained(alignment: Alignment, source: Floats, target: Floats, n_classes: int) -> Alignment:
    """The same alignment for the columns that must move far, and almost none for the others.

    In a narrow table a drift usually strikes a few columns. The small moves of the others are what
    is left to show the class shares, and aligning would erase them. More classes leave less doubt
    about which is which, so smaller moves are then made too.
    """
    factors, means = alignment["factors"], target.mean(axis=0)
    moves = align(alignment, means) - means
    deviations = np.sqrt((source.var(axis=0) + target.var(axis=0) * factors**2) / 2)
    distances = np.divide(moves, deviations, out=np.zeros_like(moves), where=deviations > 0)
    stretches = np.log(factors, out=np.zeros_like(factors), where=factors > 0)
    sizes = np.hypot(distances, STRETCH_AS_MOVE * stretches) * np.log2(n_classes) / HALF_WAY_MOVE
    parts = 1 - 1 / (1 + sizes**4)
    kept = np.exp(parts * stretches)
    return Alignment(factors=kept, offsets=(1 - kept) * means + parts * moves)


def align(alignment: Alignment, rows: Floats) -> Floats:
    return np.asarray(rows * alignment["factors"] + alignment["offsets"])


def weigh_alignment(
    tables: tuple[Floats, Floats],
    misfits: tuple[float, float],
    factors: Floats,
    is_restrained: bool = False,
) -> float:
    """The aligned reading's weight, from the probabilities and misfits as given and aligned.

    Among few classes, a drift is easily taken for a move of the shares, and aligning then undoes
    that move. With more classes the two look less alike, so the same evidence counts for more.
    """
    n_rows, n_classes = tables[0].shape
    before, after = (np.log(table.var(axis=0).sum() + LEAST_SPREAD) for table in tables)
    stretch = np.maximum(np.abs(np.log(factors[factors > 0])) - np.log(USUAL_STRETCH), 0)
    odds = (
        ALIGNMENT_PRIOR
        + FIT_WORTH * (misfits[0] ** 0.5 - misfits[1] ** 0.5) * max(2, np.log2(n_classes))
        + SPREAD_WORTH * (after - before) * np.log2(n_classes)
        + STRETCH_WORTH * np.sqrt(stretch @ stretch / len(factors))
        + RESTRAINT_WORTH * is_restrained
    )
    return float(n_rows / (n_rows + FEW_ROWS) * expit(odds))
