"""One SVM per view, trained to agree on the target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import softmax
from scipy.stats import loguniform

from viewshift.heads import ProbabilisticClassifier
from viewshift.numerics.matrices import dense, one_hot, pooled_moments, side_by_side, stack_rows
from viewshift.numerics.subspaces import RowSpan, principal_axes
from viewshift.parameters import COUNT, FLAG, NON_NEGATIVE, POSITIVE
from viewshift.problem import Problem
from viewshift.types import Booleans, Floats, Matrix, Side
from viewshift.views import Views

STEPS_PER_STAGE = 25
# About the share of source rows inside the margin. It affects the solver's speed only.
ACTIVE_SHARE = 0.25


@dataclass(frozen=True)
class ViewTerms:
    """One view in coordinates that suit L-BFGS: W = basis A, with an intercept as A's last row."""

    source: Matrix
    """The source rows that have this view, less any first coordinates in which all are zero."""
    signs: Floats
    """C x n_v: +1 for a row's class, -1 for the others."""
    target: Matrix
    """nt x (r + 1)."""
    penalties: Floats
    """r + 1 weights, such that |W|^2 = sum_i penalty_i |A_i|^2 for the standardised view."""
    basis: Matrix
    """(d + 1) x (r + 1): takes A to weights on the raw columns, then the intercept."""


class Anchor(NamedTuple):
    """The target's mean probability for each class at the start, and the pull back to it."""

    class_shares: Floats
    weight: float


@dataclass(eq=False, repr=False)
class ConsensusSVM(ProbabilisticClassifier):
    """One linear SVM for each view, trained so that the views agree confidently on the target.

    It starts from independent SVMs on the source. It then adds a reward for each target row, which
    grows with the squared length of the row's class probabilities, averaged over the views that it
    has. Those mean probabilities label any row.

    Parameters
    ----------
    cost : float, default=1.0
        The weight of the one-against-the-rest squared hinge loss (the SVM's C).
    consensus_weight : float, default=0.25
        The weight of the reward for confident agreement. With 0 the SVMs stay independent.
    standardise : bool, default=False
        Whether to scale each column by its deviation over both domains. That suits columns in
        different units, but magnifies the noise in rare words and in pixels that seldom change.
    max_iter : int, default=300
        The most L-BFGS steps, for the start and again for the joint problem.
    tolerance : float, default=1e-9
        Stop when a step lowers the objective by less than this share.
    view_variance : float or None, default=None
        If given, each view is rescaled as a whole to this total variance, so that `cost` means the
        same whatever its width and units.
    balance_weight : float, default=4.0
        The penalty on moving the target's class shares from those of the independent SVMs. With
        0, as in the paper, the cheapest agreement is often to give every row one class.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    weights_ : list of ndarray of shape (n_view_features + 1, n_classes)
        Each view's weights, with the intercepts as the last row.
    trained_views_ : ndarray of shape (n_views,)
        Whether any source row had each view. Only those views vote.
    class_counts_ : ndarray of shape (n_classes,)
        How many target rows each class got. It shows a collapse into one class.
    history_ : list of dict
        The objective at the start, at every 25th step and at the end.

    References
    ----------
    Luo, Zhuang, Xiong, Xiong and He, "Transfer learning from multiple source domains via consensus
    regularization", CIKM 2008.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import ConsensusSVM
    >>> X, y, X_target, y_target = make_shifted_blobs(n_features=[6, 6], shift=1)
    >>> ConsensusSVM(consensus_weight=0).fit(X, y, X_target=X_target).score(X_target, y_target)
    0.9
    >>> model = ConsensusSVM().fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    0.96
    """

    search_space = {"cost": loguniform(0.01, 10), "consensus_weight": loguniform(0.01, 1)}
    _parameter_constraints = {
        "cost": POSITIVE,
        "consensus_weight": NON_NEGATIVE,
        "standardise": FLAG,
        "max_iter": COUNT,
        "tolerance": NON_NEGATIVE,
        "view_variance": [*POSITIVE, None],
        "balance_weight": NON_NEGATIVE,
    }

    cost: float = 1.0
    consensus_weight: float = 0.25
    standardise: bool = False
    max_iter: int = 300
    tolerance: float = 1e-9
    view_variance: float | None = None
    balance_weight: float = 4.0

    def _fit(self, problem: Problem) -> None:
        present = problem.source.present
        self.trained_views_ = np.asarray(present.any(axis=0) | ~present.any())
        terms = [self._terms(problem, view) for view in range(len(self.trained_views_))]
        shares = vote_shares(problem.target.present, self.trained_views_)
        n_classes = problem.n_classes
        self.history_: list[dict[str, float]] = []

        def record(step: int, flat: Floats, value: float) -> None:
            parts = unpack(flat, terms, n_classes)
            self.weights_ = [view.basis @ A for view, A in zip(terms, parts, strict=True)]
            labels = self._predict(problem.target, "target")
            self.class_counts_ = np.bincount(labels, minlength=n_classes)
            self.history_.append({"step": step, "objective": float(value)})
            problem.report(step, lambda: labels)

        flat = np.zeros(n_classes * sum(len(view.penalties) for view in terms))
        flat = self._minimise(lambda x: objective(x, terms, shares, self.cost, 0), flat).x
        record(0, flat, objective(flat, terms, shares, self.cost, self.consensus_weight)[0])
        start = self._probabilities(problem.target, "target").mean(axis=0)
        anchor, steps = Anchor(start, self.balance_weight), 0

        def joint(flat: Floats) -> tuple[float, Floats]:
            return objective(flat, terms, shares, self.cost, self.consensus_weight, anchor)

        def after_step(intermediate_result: optimize.OptimizeResult) -> None:
            nonlocal steps
            steps += 1
            if steps % STEPS_PER_STAGE == 0:
                record(steps, intermediate_result.x, intermediate_result.fun)

        if self.consensus_weight > 0:
            result = self._minimise(joint, flat, after_step)
            if steps % STEPS_PER_STAGE:
                record(steps, result.x, result.fun)

    def _minimise(
        self,
        function: Callable[[Floats], tuple[float, Floats]],
        start: Floats,
        callback: Callable[..., None] | None = None,
    ) -> optimize.OptimizeResult:
        options = {"maxiter": self.max_iter, "ftol": self.tolerance, "gtol": 1e-9}
        return optimize.minimize(
            function, start, jac=True, method="L-BFGS-B", callback=callback, options=options
        )

    def _terms(self, problem: Problem, view: int) -> ViewTerms:
        has_view = problem.source.present[:, view]
        source, target = problem.source.blocks[view], problem.target.blocks[view]
        if has_view.any():
            source, labels = source[has_view], problem.labels[has_view]
        else:
            labels = problem.labels
        domains = source, target[problem.target.present[:, view]]
        scales = 1 / pooled_moments(*domains)[1] if self.standardise else np.ones(source.shape[1])
        if self.view_variance is not None:
            scales *= np.sqrt(self.view_variance / total_variance(*domains, scales))
        curvature = 2 * self.cost * ACTIVE_SHARE
        if sparse.issparse(source) or source.shape[1] <= source.shape[0]:
            basis, penalties = balanced_basis(source, scales, curvature)
            reached = basis
        else:
            basis, penalties, n_reached = spanning_basis(source, dense(target), scales, curvature)
            reached = basis[:, -n_reached:]
        return ViewTerms(
            source=_in_basis(source, reached),
            signs=np.ascontiguousarray(2 * one_hot(labels, problem.n_classes).T - 1),
            target=_in_basis(target, basis),
            penalties=penalties,
            basis=basis,
        )

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        shares = vote_shares(views.present, self.trained_views_)
        return np.asarray(
            sum(
                share[:, None] * softmax(block @ W[:-1] + W[-1], axis=1)
                for block, W, share in zip(views.blocks, self.weights_, shares, strict=True)
            )
        )


def agreement(mean: Floats, anchor: Anchor | None) -> tuple[Floats, Floats]:
    """Each row's |p|^2, and half of their sum's gradient. `mean` holds a p per column, C x n.

    Giving every row one class earns the full reward. So an anchor charges each row
    weight * |mean p - its class shares|^2.
    """
    squares = (mean**2).sum(axis=0)
    if anchor is None:
        return squares, mean
    drift = mean.mean(axis=1) - anchor.class_shares
    return squares - anchor.weight * drift @ drift, mean - anchor.weight * drift[:, None]


def balanced_basis(source: Matrix, scales: Floats, curvature: float) -> tuple[Matrix, Floats]:
    """A change of variables that brings the Hessian I + curvature X'X near to I, and its penalties.

    A tall dense view is whitened. Other views are only rescaled, which keeps sparse ones sparse.
    """
    n_rows, width = source.shape
    intercept = (curvature * n_rows) ** -0.5
    centre = np.zeros(width) if sparse.issparse(source) else source.mean(axis=0)
    if sparse.issparse(source) or width > n_rows:
        spread = pooled_moments(source, source[:0])[1] * scales
        lengths = np.full(width, (1 + curvature * n_rows * np.mean(spread**2)) ** -0.5)
        weights = sparse.diags_array(scales * lengths)
        blocks = [[weights, None], [-centre[None] @ weights, [[intercept]]]]
        return sparse.block_array(blocks, format="csr"), np.append(lengths**2, 0)
    centred = (source - centre) * scales
    squares, axes = np.linalg.eigh(centred.T @ centred)
    lengths = (1 + curvature * squares.clip(min=0)) ** -0.5
    weights = scales[:, None] * axes * lengths
    return _with_intercept(weights, centre, intercept), np.append(lengths**2, 0)


def spanning_basis(
    source: Floats, target: Floats, scales: Floats, curvature: float
) -> tuple[Floats, Floats, int]:
    """`balanced_basis` for a wide dense view, and how many last coordinates the source has.

    The best weights lie in the span of both domains' rows. Its first coordinates span what the
    target has beyond the source, and the rest are the source's principal axes, whitened.
    """
    centre = source.mean(axis=0)
    squares, axes = principal_axes(source * scales)
    beyond = (target - centre) * scales
    span = RowSpan(beyond - beyond @ axes @ axes.T)
    others = span.lift(np.eye(span.coordinates.shape[1]))
    others -= axes @ (axes.T @ others)
    lengths = np.append(np.ones(others.shape[1]), (1 + curvature * squares) ** -0.5)
    weights = scales[:, None] * np.hstack([others, axes]) * lengths
    basis = _with_intercept(weights, centre, (curvature * len(source)) ** -0.5)
    return basis, np.append(lengths**2, 0), len(squares) + 1


def _with_intercept(weights: Floats, centre: Floats, length: float) -> Floats:
    return np.block([[weights, np.zeros((len(weights), 1))], [-centre @ weights, length]])


def objective(
    flat: Floats,
    terms: Sequence[ViewTerms],
    shares: Floats,
    cost: float,
    weight: float,
    anchor: Anchor | None = None,
) -> tuple[float, Floats]:
    """The whole objective and its gradient, for all views' A in one vector."""
    parts = unpack(flat, terms, len(terms[0].signs))
    value, gradients = 0.0, []
    for view, A in zip(terms, parts, strict=True):
        reached = slice(-view.source.shape[1], None)
        slack = np.maximum(1 - view.signs * (view.source @ A[reached]).T, 0)
        gradients.append(view.penalties[:, None] * A)
        value += np.vdot(A, gradients[-1]) / 2 + cost * np.vdot(slack, slack)
        gradients[-1][reached] -= 2 * cost * ((view.signs * slack) @ view.source).T
    if weight > 0:
        scores = np.stack([(view.target @ A).T for view, A in zip(terms, parts, strict=True)])
        rewards, grads = consensus(np.ascontiguousarray(scores), shares, anchor)
        value -= weight * rewards.sum()
        for gradient, view, grad in zip(gradients, terms, grads, strict=True):
            gradient -= weight * (grad @ view.target).T
    return float(value), np.concatenate([gradient.ravel() for gradient in gradients])


def consensus(
    scores: Floats, shares: Floats, anchor: Anchor | None = None
) -> tuple[Floats, Floats]:
    """Each row's (C |p|^2 - 1)/(C - 1), and their sum's gradient in the scores (K x C x n)."""
    n_classes = scores.shape[1]
    per_view = softmax(scores, axis=1)
    weighted = per_view * shares[:, None]
    mean = weighted.sum(axis=0)
    squares, pull = agreement(mean, anchor)
    weighted *= pull - np.einsum("vcn,cn->vn", per_view, pull)[:, None]
    weighted *= 2 * n_classes / (n_classes - 1)
    return (n_classes * squares - 1) / (n_classes - 1), weighted


def unpack(flat: Floats, terms: Sequence[ViewTerms], n_classes: int) -> list[Floats]:
    ends = np.cumsum([len(view.penalties) for view in terms])
    return np.split(flat.reshape(-1, n_classes), ends[:-1])


def vote_shares(present: Booleans, trained: Booleans) -> Floats:
    """K x n: each view's weight in a row's mean. A row with no trained view uses them all."""
    voters = present & trained
    voters[~voters.any(axis=1)] = trained
    return np.ascontiguousarray(voters.T / voters.sum(axis=1))


def _in_basis(X: Matrix, basis: Matrix) -> Matrix:
    return side_by_side([X, np.ones((X.shape[0], 1))]) @ basis


def total_variance(source: Matrix, target: Matrix, scales: Floats) -> float:
    """The summed variance of the scaled columns over both domains; 1 if they are all constant."""
    X = stack_rows([source, target])
    spans = X.max(axis=0) - X.min(axis=0)
    varies = (spans.toarray() if sparse.issparse(spans) else spans) > 0
    return float(np.sum((pooled_moments(source, target)[1] * scales)[varies] ** 2)) or 1.0
