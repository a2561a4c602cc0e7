"""How likely each label is to be right, for a method that does not calibrate itself.

A method's own probabilities, if it has any, stay high however far the target has moved. So a
forest is grown on the source as a witness, and a label is trusted as far as both stand behind it.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypedDict

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, logit

from viewshift.numerics.matrices import column_moments, dense
from viewshift.numerics.trees import Forest, fit_bagged_forest, forest_probabilities
from viewshift.shift.forests import estimate_class_shares, separability
from viewshift.trust import ExpectedAccuracy, estimate_accuracy, fit_sharpness, sharpened
from viewshift.types import Booleans, Floats, Integers, Matrix
from viewshift.views import Views, column_means, with_columns

OWN_WEIGHT = 1 / 3
"""The method's say. The witness has the rest: it reads the target as it is, and rescaled."""
DOUBT_WITHOUT_SHIFT, DOUBT_WITH_SHIFT, DOUBT_OF_MEANING = 0.2, 0.45, 0.8
"""The scale of the error in a target's log-odds of being right."""

_TREES, _MOST_LEAVES = 100, 2000
# Added to each probability before its logarithm, since no vote at all is not a certainty.
_LEAST_SHARE = 0.01
_FEWEST_TO_RESCALE, _SAMPLE_ROWS, _SAMPLE_CELLS = 20, 2000, 10_000_000


class Witness(TypedDict):
    forest: Forest
    sharpness: float
    fill: list[Floats]
    """For each view, what a gap in the target is filled with."""
    slopes: list[Floats]
    intercepts: list[Floats]
    """For each view, the line that gives the target's columns the source's means and spreads."""


class Calibration(TypedDict):
    """Plain values and arrays, so that a model file can hold them."""

    witness: Witness
    own_sharpness: float
    offset: float
    """Added to each label's log-odds of being right."""
    doubt: float


class Votes(NamedTuple):
    """What a method said of some rows."""

    labels: Integers
    probabilities: Floats
    """Its own; or 1 for the label and 0 for the others."""


class Testimony(NamedTuple):
    """A witness, and what was learned in growing it."""

    witness: Witness
    held_out: Floats
    """Its calibrated probabilities for the source's rows, from the trees that did not see them."""
    class_shares: Floats
    shift: float
    """From 0, if the domains cannot be told apart, to 1, if they always can."""


def grow_witness(
    source: list[Matrix], labels: Integers, target: list[Matrix], n_classes: int, seed: int
) -> Testimony:
    """The views are unscaled, with NaN for gaps. Rows are expected in a random order."""
    fill = [np.nan_to_num(column_means(view)) for view in source]
    known, new = Views.filled(source, fill), Views.filled(target, fill)
    forest, out_of_bag = fit_bagged_forest(
        known.matrix, labels, n_classes,
        n_trees=_TREES, min_leaf_rows=max(1, len(labels) // _MOST_LEAVES), seed=seed,
    )  # fmt: skip
    lines = [_rescaling(*views) for views in zip(known.blocks, new.blocks, strict=True)]
    witness = Witness(
        forest=forest,
        sharpness=fit_sharpness(_scores(out_of_bag), labels),
        fill=fill,
        slopes=[slopes for slopes, _ in lines],
        intercepts=[intercepts for _, intercepts in lines],
    )
    sample = slice(max(100, min(_SAMPLE_ROWS, _SAMPLE_CELLS // known.matrix.shape[1])))
    was, now = dense(known.matrix[sample]), dense(new.matrix[sample])
    predicted = forest_probabilities(forest, now)
    shares = estimate_class_shares(was, labels[sample], out_of_bag[sample], now, predicted)
    auc, chance = separability(was[:500], now[:500]) or (1, 0)
    shift = 2 * auc - 1 if chance < 0.1 else 0
    held_out = _sharpened(out_of_bag, witness["sharpness"])
    return Testimony(witness, held_out, shares, shift)


def calibrate(testimony: Testimony, rows: Integers, votes: Votes, truth: Integers) -> Calibration:
    """`votes` are the method's for these source `rows`, from fits without their labels."""
    doubt = DOUBT_WITHOUT_SHIFT + testimony.shift * (DOUBT_WITH_SHIFT - DOUBT_WITHOUT_SHIFT)
    found = Calibration(witness=testimony.witness, own_sharpness=1.0, offset=0.0, doubt=doubt)
    accuracy = (np.sum(votes.labels == truth) + 0.5) / (len(rows) + 1)
    # The held-out accuracy has an error of its own.
    found["doubt"] = float(
        np.hypot(doubt, min(1, 0.8 / np.sqrt((len(rows) + 1) * accuracy * (1 - accuracy))))
    )
    if len(rows):
        found["own_sharpness"] = fit_sharpness(_scores(votes.probabilities), truth)
        offset = _offset_for(judge(found, votes, testimony.held_out[rows])[0], accuracy)
        # That the two were modest on the source is no ground for confidence far from it.
        found["offset"] = offset - testimony.shift * max(offset, 0)
    return found


def witnessed(witness: Witness, views: list[Matrix]) -> Floats:
    """The witness's probabilities for the target's rows, given unscaled."""
    rows = Views.filled(views, witness["fill"])
    lines = zip(rows.blocks, witness["slopes"], witness["intercepts"], strict=True)
    rescaled = tuple(_rescaled(*line) for line in lines)
    readings = [rows.matrix, Views(rescaled, rows.present).matrix]
    votes = [forest_probabilities(witness["forest"], reading) for reading in readings]
    return np.asarray(np.mean([_sharpened(vote, witness["sharpness"]) for vote in votes], axis=0))


def judge(calibration: Calibration, votes: Votes, seconded: Floats) -> tuple[Floats, Floats]:
    """Each label's chance of being right, and probabilities that have that label on top.

    `seconded` are the witness's probabilities. The label's probability is its chance, except that
    chances near a blind guess's or under it are pressed together just above that, in their order.
    """
    own = _sharpened(votes.probabilities, calibration["own_sharpness"])
    joint = np.clip(OWN_WEIGHT * own + (1 - OWN_WEIGHT) * seconded, 1e-4, 1 - 1e-4)
    chosen = np.arange(len(joint)), votes.labels
    chances = expit(logit(joint[chosen]) + calibration["offset"])

    n_classes = joint.shape[1]
    top = np.maximum(chances, 1 / n_classes + chances / 11)
    joint[chosen] = 0
    even = ((1 - top) / (n_classes - 1))[:, None]
    others = joint / joint.sum(axis=1, keepdims=True) * (1 - top)[:, None]
    excess = np.maximum(others.max(axis=1, keepdims=True) - even, 1e-12)
    probabilities = even + (others - even) * np.minimum(1, 0.99 * (top[:, None] - even) / excess)
    probabilities[chosen] = top
    return chances, probabilities


def expected_accuracy(
    calibration: Calibration, chances: Floats, right: Mapping[int, bool] | None = None
) -> ExpectedAccuracy:
    """`right` says, for some rows, whether a fit without their label got it right."""
    known = {row: 0 if hit else -1 for row, hit in (right or {}).items()}
    return estimate_accuracy(chances[:, None], known, optimism=0, doubt=calibration["doubt"])


def corrected_by(
    calibration: Calibration, chances: Floats, rows: Integers, right: Booleans
) -> Calibration:
    """The calibration, moved and narrowed by whether the method was right on these target rows."""
    known = dict(zip(rows.tolist(), right, strict=True))
    # Columns that look unshifted leave little doubt, but the labels' meaning may still have moved.
    open_minded: Calibration = {**calibration, "doubt": max(calibration["doubt"], DOUBT_OF_MEANING)}
    _, low, high = expected_accuracy(calibration, chances)
    if not low <= expected_accuracy(open_minded, chances, known).estimate <= high:
        calibration = open_minded
    before, after = (expected_accuracy(calibration, chances, told) for told in (None, known))
    offset = calibration["offset"] + _offset_for(chances, after.estimate)
    widths = [np.ptp([_offset_for(chances, end) for end in found[1:]]) for found in (before, after)]
    return {**calibration, "offset": offset, "doubt": calibration["doubt"] * widths[1] / widths[0]}


def _offset_for(chances: Floats, mean: float) -> float:
    """What must be added to the log-odds for the chances to have this mean."""
    log_odds, mean = logit(np.clip(chances, 1e-6, 1 - 1e-6)), np.clip(mean, 1e-4, 1 - 1e-4)
    return float(optimize.brentq(lambda add: expit(log_odds + add).mean() - mean, -30, 30))


def _rescaling(source: Matrix, target: Matrix) -> tuple[Floats, Floats]:
    slopes, intercepts = np.ones(source.shape[1]), np.zeros(source.shape[1])
    if target.shape[0] < _FEWEST_TO_RESCALE:
        return slopes, intercepts
    if sparse.issparse(source):
        # Indicators and TF-IDF lie from 0 to 1, and would cease to be sparse if they were moved.
        moved = np.unique(source.indices[(source.data < 0) | (source.data > 1)])
        lines = _rescaling(dense(source[:, moved]), dense(target[:, moved]))
        slopes[moved], intercepts[moved] = lines
        return slopes, intercepts
    (was, old_spread), (now, new_spread) = column_moments(source), column_moments(target)
    is_flag = np.isin(source, (0, 1)).mean(axis=0) > 0.5
    is_flag &= (source.min(axis=0) >= 0) & (source.max(axis=0) <= 1)
    slopes = np.where(is_flag, 1, old_spread / new_spread)
    return slopes, np.where(is_flag, 0, was - now * slopes)


def _rescaled(view: Matrix, slopes: Floats, intercepts: Floats) -> Matrix:
    if not sparse.issparse(view):
        return view * slopes + intercepts
    moved = np.flatnonzero((slopes != 1) | (intercepts != 0))
    return with_columns(view, moved, dense(view[:, moved]) * slopes[moved] + intercepts[moved])


def _scores(probabilities: Floats) -> Floats:
    return np.asarray(np.log(probabilities + _LEAST_SHARE))


def _sharpened(probabilities: Floats, sharpness: float) -> Floats:
    return sharpened(probabilities, sharpness, _LEAST_SHARE)
