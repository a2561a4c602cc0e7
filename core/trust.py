"""How far to trust a model's labels for the target."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import expit, log_expit, log_softmax, logit, ndtri, softmax

from viewshift.numerics.matrices import one_hot
from viewshift.types import Booleans, Floats, Integers

RANGE_QUANTILES = (0.08, 0.92)
# In log-odds, for a model calibrated on the source alone: how much too sure it usually is of a
# shifted target, and how much that varies between tasks.
USUAL_OPTIMISM = 0.5
USUAL_DOUBT = 0.8


class ExpectedAccuracy(NamedTuple):
    """An accuracy that was estimated, and a range meant to hold the truth four times in five.

    Without labels, no estimate can see a change in what they mean.

    Attributes
    ----------
    estimate : float
        The share of the rows that is expected to be labelled correctly, from 0 to 1.
    low : float
        The lower end of the range.
    high : float
        The upper end of the range.

    Examples
    --------
    >>> from viewshift.trust import ExpectedAccuracy
    >>> expected = ExpectedAccuracy(estimate=0.8, low=0.7, high=0.88)
    >>> f"{expected.estimate:.0%}, and probably at least {expected.low:.0%}"
    '80%, and probably at least 70%'
    """

    estimate: float
    low: float
    high: float


def estimate_accuracy(
    probabilities: Floats,
    known_labels: Mapping[int, int] | None = None,
    *,
    optimism: float = USUAL_OPTIMISM,
    doubt: float = USUAL_DOUBT,
) -> ExpectedAccuracy:
    """The accuracy to expect from giving each row its most probable class.

    The shift is taken to move every row's log-odds of being right by one unknown amount. Known
    labels narrow that amount down. Each is judged against its own row's confidence, so they need
    not be a random sample, as long as they were chosen without a look at the labels.

    Parameters
    ----------
    probabilities : array of shape (n_rows, n_classes)
        Calibrated probabilities. Those of a labelled row must come from a fit without its label.
    known_labels : dict, default=None
        For some rows' positions, the column of the true class; -1 for a class that has none.
    optimism : float, default=0.5
        How much too high the log-odds are expected to be.
    doubt : float, default=0.8
        The scale of the error in `optimism`. Both defaults suit a calibration on the source alone.

    Returns
    -------
    ExpectedAccuracy
        The estimate and its range, for these rows.

    Examples
    --------
    >>> import numpy as np
    >>> from viewshift.trust import estimate_accuracy
    >>> probabilities = np.tile([0.9, 0.1], (500, 1))
    >>> round(estimate_accuracy(probabilities, optimism=0).estimate, 2)
    0.9

    Twenty known labels, half of which the model gets wrong, lower the estimate.

    >>> known = {row: row % 2 for row in range(20)}
    >>> round(estimate_accuracy(probabilities, known, optimism=0).estimate, 1)
    0.6
    """
    confidence, rows = probabilities.max(axis=1), list(known_labels or {})
    right = probabilities[rows].argmax(axis=1) == list((known_labels or {}).values())
    return accuracy_from_checks(confidence, confidence[rows], right, optimism, doubt)


def accuracy_from_checks(
    confidence: Floats,
    checked: Floats,
    right: Booleans,
    optimism: float,
    doubt: float,
    slack: float = 0.0,
) -> ExpectedAccuracy:
    """`estimate_accuracy`, with labelled rows that need not be among the rows in question.

    `checked` holds the labelled rows' confidence, and `right` whether each was predicted right.
    `slack`, in log-odds, widens the range for what those checks cannot show.
    """
    log_odds, checked_odds = (logit(np.clip(c, 0.005, 0.995)) for c in (confidence, checked))
    steps = np.linspace(-12, 12, 1201)
    offsets = steps - optimism
    # Student's t with 4 degrees of freedom: its long tails let a few labels overrule the prior.
    evidence = -2.5 * np.log1p((steps / doubt) ** 2 / 4)
    for odds, is_right in zip(checked_odds, right, strict=True):
        evidence += log_expit((odds + offsets) * (1 if is_right else -1))
    below = np.cumsum(weights := softmax(evidence)) - weights / 2
    least, middle, most = np.interp([RANGE_QUANTILES[0], 0.5, RANGE_QUANTILES[1]], below, offsets)
    moves = -np.hypot(middle - least, slack), 0, np.hypot(most - middle, slack)
    low, estimate, high = (float(expit(log_odds + middle + move).mean()) for move in moves)
    # Even exact probabilities leave a batch's accuracy to chance.
    luck = ndtri(RANGE_QUANTILES[1]) * np.sqrt(estimate * (1 - estimate) / len(log_odds))
    luck += 1 / len(log_odds)
    under, over = float(np.hypot(estimate - low, luck)), float(np.hypot(high - estimate, luck))
    return ExpectedAccuracy(estimate, max(0.0, estimate - under), min(1.0, estimate + over))


def fit_sharpness(scores: Floats, labels: Integers) -> float:
    """The factor, one over a temperature, at which softmax(factor x scores) best fits the labels.

    `scores` (n x C) must be finite, and come from models that did not see these rows. One row's
    worth of doubt is spread over the labels, so that a few rows, all right, do not give certainty.
    """
    n_rows, n_classes = scores.shape
    truth = (n_rows * one_hot(labels, n_classes) + 1 / n_classes) / (n_rows + 1)

    def loss(exponent: float) -> float:
        return float(-(truth * log_softmax(np.exp(exponent) * scores, axis=1)).sum())

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-4, 5), method="bounded").x))


def sharpened(probabilities: Floats, sharpness: float, floor: float = 1e-12) -> Floats:
    """The probabilities, plus `floor`, to the power `sharpness`, and summing to 1 again."""
    return np.asarray(softmax(sharpness * np.log(probabilities + floor), axis=1))
