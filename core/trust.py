"""How far to trust a model's labels for the target, and which rows to label by hand."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, log_expit, log_softmax, logit, ndtri, softmax
from sklearn.cluster import kmeans_plusplus

from viewshift.errors import InputError
from viewshift.numerics.clustering import nearest_centres, refine_centres
from viewshift.numerics.matrices import column_moments, dense, one_hot, unit_rows
from viewshift.numerics.neighbours import squared_distances
from viewshift.numerics.subspaces import principal_axes
from viewshift.types import Booleans, Floats, Integers, Matrix

RANGE_QUANTILES = (0.08, 0.92)
# In log-odds, for a model calibrated on the source alone: how much too sure it usually is of a
# shifted target, and how much that varies between tasks.
USUAL_OPTIMISM = 0.5
USUAL_DOUBT = 0.8
MAX_CANDIDATES = 3000
N_DIRECTIONS = 30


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


def suggest_rows(probabilities: Floats, features: Matrix, n: int, seed: int = 0) -> Integers:
    """The positions of `n` rows worth labelling, those that stand for most rows first.

    The least confident rows are mostly oddities that resemble each other. So the rows are put into
    `n` groups, by their features and probabilities, and each group gives its most typical row.

    Parameters
    ----------
    probabilities : array of shape (n_rows, n_classes)
        Any method's probabilities for the rows.
    features : array or sparse matrix of shape (n_rows, n_columns)
        The rows, at any scale. NaN marks a gap.
    n : int
        How many rows to pick. With fewer rows than that, all are picked.
    seed : int, default=0
        Settles the grouping.

    Returns
    -------
    ndarray of shape (n,)
        The rows' positions, with no repeats.

    Examples
    --------
    >>> import numpy as np
    >>> from viewshift.trust import suggest_rows
    >>> features = np.array([[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]])
    >>> sorted(suggest_rows(np.full((6, 2), 0.5), features, 2).tolist())
    [1, 4]
    """
    if n < 1:
        raise InputError(f"The number of rows to suggest must be at least 1, not {n}.")
    if len(probabilities) != features.shape[0]:
        raise InputError(
            f"There are probabilities for {len(probabilities)} rows, but features for "
            f"{features.shape[0]}."
        )
    order = np.random.default_rng(seed).permutation(len(probabilities))
    if n >= len(order):
        return order
    candidates = order[: max(MAX_CANDIDATES, 2 * n)]
    points = np.hstack([_positions(features[candidates]), probabilities[candidates]])
    centres = refine_centres(points, kmeans_plusplus(points, n, random_state=seed)[0])
    sizes = np.bincount(nearest_centres(points, centres), minlength=n)
    distances, chosen = squared_distances(centres, points), []
    for group in np.argsort(-sizes, kind="stable"):
        chosen.append(distances[group].argmin())
        distances[:, chosen[-1]] = np.inf
    return np.asarray(candidates[chosen])


def _positions(features: Matrix) -> Floats:
    """The rows along their leading directions, with a total variance of 1."""
    if isinstance(features, np.ndarray):
        means, deviations = column_moments(features)
        features = np.arcsinh(np.nan_to_num((features - means) / deviations))
    else:
        features = sparse.csr_array(features, dtype=np.float64, copy=True)
        features.data = np.nan_to_num(features.data)
        features = unit_rows(features)
    points = dense(features @ principal_axes(features, N_DIRECTIONS)[1])
    return np.asarray(points / (np.sqrt(points.var(axis=0).sum()) or 1.0))
