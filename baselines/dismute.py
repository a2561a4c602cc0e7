"""Multi-view feature selection across domains, in the style of DISMUTE."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from viewshift.heads import ProbabilisticClassifier
from viewshift.numerics.matrices import one_hot, pooled_moments, squared_row_norms, stack_rows
from viewshift.numerics.mmd import mean_gap
from viewshift.numerics.proximal import project_on_simplex
from viewshift.numerics.ridge import WeightedRidge
from viewshift.parameters import COUNT, NON_NEGATIVE, POSITIVE
from viewshift.problem import Problem
from viewshift.types import Floats, Matrix, Side
from viewshift.views import Views

SMOOTHING = 1e-8
PASSES_PER_STAGE = 2


@dataclass(eq=False, repr=False)
class DISMUTE(ProbabilisticClassifier):
    """Selects columns in each view that predict the labels and mean the same in both domains.

    It is a stand-in for DISMUTE, built from a description of it. Each view has a linear map, fitted
    by least squares to the source's labels, with a penalty on the gap between the domains. A row's
    probabilities are the nearest ones to the views' mean score.

    Parameters
    ----------
    sparsity_weight : float, default=0.01
        The penalty on the summed lengths of the columns' weights. More leaves fewer columns in use.
    mmd_weight : float, default=1.0
        The penalty on the squared gap between the two domains' mean scores.
    consensus_weight : float, default=0.0
        The weight of the target's squared error against soft labels that all views share, where the
        source's is 1. The description has no such term.
    max_iter : int, default=30
        The most passes of reweighted least squares.
    tolerance : float, default=1e-5
        Stop when a pass lowers the objective by less than this share.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    feature_scores_ : list of ndarray of shape (n_view_features,)
        For each view, the length of each standardised column's weights. It ranks the columns.
    weights_ : ndarray of shape (n_features, n_classes)
        The map from the views side by side to their mean score.
    intercepts_ : ndarray of shape (n_classes,)
        The intercepts of that map.
    history_ : list of dict
        The objective after each pass.

    Notes
    -----
    Over one W per view and the shared labels F, it minimises the sum over the views of
    `|Xs W - Ys|^2 / ns + a |W|_21 + b |(mean Xs - mean Xt) W|^2 + c |Xt W - F|^2 / nt`, where a, b
    and c are the three weights in order.

    References
    ----------
    Fang and Zhang, "Discriminative feature selection for multi-view cross-domain learning",
    CIKM 2013.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import DISMUTE
    >>> X, y, X_target, y_target = make_shifted_blobs(n_features=[6, 6])
    >>> model = DISMUTE().fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    0.98
    >>> [int(scores.argmax()) for scores in model.feature_scores_]  # Each view's best column.
    [0, 3]
    """

    search_space = {"sparsity_weight": (0.01, 0.1), "consensus_weight": (0.0, 1.0)}
    _parameter_constraints = {
        "sparsity_weight": POSITIVE,
        "mmd_weight": NON_NEGATIVE,
        "consensus_weight": NON_NEGATIVE,
        "max_iter": COUNT,
        "tolerance": NON_NEGATIVE,
    }

    sparsity_weight: float = 0.01
    mmd_weight: float = 1.0
    consensus_weight: float = 0.0
    max_iter: int = 30
    tolerance: float = 1e-5

    def _fit(self, problem: Problem) -> None:
        Ys = one_hot(problem.labels, problem.n_classes)
        pairs = zip(problem.source.blocks, problem.target.blocks, strict=True)
        views = [
            ViewModel(Xs, Xt, problem.n_classes, self.sparsity_weight, self.mmd_weight)
            for Xs, Xt in pairs
        ]
        F: Floats = np.zeros((len(problem.target), problem.n_classes))
        self.history_: list[dict[str, float]] = []
        value = np.inf
        for step in range(1, self.max_iter + 1):
            for view in views:
                if step <= 2:  # The first pass has no soft labels to agree with.
                    view.set_consensus_weight(self.consensus_weight if step == 2 else 0)
                view.refit(np.vstack([Ys, F]))
            F = project_on_simplex(np.mean([view.scores[len(Ys) :] for view in views], axis=0))
            previous = value
            value = sum(view.objective(Ys, F, self.consensus_weight) for view in views)
            self.history_.append({"step": step, "objective": value})
            done = abs(previous - value) <= self.tolerance * value or step == self.max_iter
            if done or step % PASSES_PER_STAGE == 0:
                problem.report(step, F.argmax(axis=1).copy)
            if done:
                break
        self.feature_scores_ = [np.sqrt(squared_row_norms(view.W)) for view in views]
        self.weights_ = np.vstack([view.W / view.deviations[:, None] for view in views])
        self.weights_ /= len(views)
        self.intercepts_ = np.mean([view.intercepts for view in views], axis=0)

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        return project_on_simplex(views.matrix @ self.weights_ + self.intercepts_)


class ViewModel:
    """One view's reweighted least squares. Centring takes the place of the free intercept."""

    def __init__(self, Xs: Matrix, Xt: Matrix, n_classes: int, sparsity: float, mmd: float) -> None:
        self.sparsity, self.mmd = sparsity, mmd
        self.sizes = Xs.shape[0], Xt.shape[0]
        self.deviations = pooled_moments(Xs, Xt)[1]
        X, scales = stack_rows([Xs, Xt]), 1 / self.deviations
        self.X = X @ sparse.diags_array(scales) if sparse.issparse(X) else X * scales
        self.gap = mean_gap(*self.sizes) @ self.X
        self.W: Floats = np.zeros((Xs.shape[1], n_classes))
        self.penalties = np.full(Xs.shape[1], sparsity)

    def set_consensus_weight(self, weight: float) -> None:
        """Stack the weighted rows and the mean gap, so that the quadratic terms are |A W - T|^2."""
        n_source, n_target = self.sizes
        weights = np.repeat([1 / n_source, weight / n_target], self.sizes)
        self.shares, self.roots = weights / weights.sum(), np.sqrt(weights[weights > 0])
        self.centre = self.shares @ self.X
        rows = sparse.diags_array(self.roots) @ self.X[: len(self.roots)]
        A = stack_rows([rows, self.mmd**0.5 * self.gap[None]])
        self.ridge = WeightedRidge(A, np.append(self.roots, 0), self.centre)

    def refit(self, wanted: Floats) -> None:
        """Solve for W given [Ys; F], then set row i's penalty to a / (2 |W_i|)."""
        mean = self.shares @ wanted
        targets = self.roots[:, None] * (wanted[: len(self.roots)] - mean)
        self.W = self.ridge.solve(np.pad(targets, ((0, 1), (0, 0))), self.penalties, self.W)
        self.intercepts = mean - self.centre @ self.W
        self.scores = self.X @ self.W + self.intercepts
        self.lengths = np.sqrt(squared_row_norms(self.W) + SMOOTHING)
        self.penalties = self.sparsity / (2 * self.lengths)

    def objective(self, Ys: Floats, F: Floats, consensus_weight: float) -> float:
        return float(
            squared_row_norms(self.scores[: len(Ys)] - Ys).mean()
            + self.sparsity * self.lengths.sum()
            + self.mmd * np.sum((self.gap @ self.W) ** 2)
            + consensus_weight * squared_row_norms(self.scores[len(Ys) :] - F).mean()
        )
