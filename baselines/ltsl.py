"""Low-rank transfer subspace learning."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.matrices import class_means, squared_row_norms
from viewshift.numerics.neighbours import nearest_labels
from viewshift.numerics.proximal import shrink_rows, shrink_singular_values
from viewshift.numerics.ridge import ridge_towards
from viewshift.numerics.subspaces import pooled_axes, project_unit_rows
from viewshift.parameters import COUNT, FLAG, NON_NEGATIVE, OPTIONAL_COUNT
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Side
from viewshift.views import Views

FIRST_PENALTY, PENALTY_GROWTH, LAST_PENALTY = 0.01, 1.2, 1e6
POLAR_STEPS = 5
PASSES_PER_STAGE = 10


@dataclass(eq=False, repr=False)
class LTSL(EmbeddingClassifier):
    """Low-rank transfer subspace learning: a projection in which the source rebuilds the target.

    In the projection, each target row should be a weighted sum of source rows, with weights of low
    rank, so that a group of target rows draws on one group of source rows. A few target rows may be
    left as errors. Rows are scaled to length 1 first, and a row gets the label of its nearest
    source row in the projection. This is a reconstruction from the method's outline, with defaults
    of our own.

    Parameters
    ----------
    n_components : int or None, default=None
        The number of directions to keep. None means one fewer than the number of classes.
    n_principal : int, default=100
        The number of principal directions, of both domains together, to which the rows are first
        reduced.
    supervised : bool, default=True
        Whether to favour directions that part the source's classes, as well as those along which
        the source varies most.
    rank_weight : float, default=0.1
        The penalty on the rank (the nuclear norm) of the rebuilding weights.
    error_weight : float, default=0.1
        The penalty on the summed lengths of the target rows' errors.
    max_iter : int, default=100
        The largest number of passes.
    tolerance : float, default=1e-6
        The fit stops when no constraint is broken by more than this.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_principal_ : int
        The number of principal directions that were kept.
    n_components_ : int
        The number of directions that were kept.
    mean_ : ndarray of shape (n_features,)
        The mean of both domains' rows at length 1, which is taken off before projecting.
    components_ : ndarray of shape (n_features, n_components_)
        The projection, whose columns are orthonormal.
    history_ : list of dict
        For each pass, its "step" and the "residual" that is compared with `tolerance`.

    References
    ----------
    Shao, Kit and Fu, "Generalized transfer subspace learning through low-rank constraint", IJCV
    2014.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import LTSL
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = LTSL().fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)  # SourceNN, which does not adapt, scores 0.48
    0.66
    """

    search_space = {"n_components": (None, 20), "error_weight": (0.01, 0.1, 1.0)}
    _parameter_constraints = {
        "n_components": OPTIONAL_COUNT,
        "n_principal": COUNT,
        "supervised": FLAG,
        "rank_weight": NON_NEGATIVE,
        "error_weight": NON_NEGATIVE,
        "max_iter": COUNT,
        "tolerance": NON_NEGATIVE,
    }

    n_components: int | None = None
    n_principal: int = 100
    supervised: bool = True
    rank_weight: float = 0.1
    error_weight: float = 0.1
    max_iter: int = 100
    tolerance: float = 1e-6

    def _fit_embedding(self, problem: Problem) -> None:
        domains = problem.source.matrix, problem.target.matrix
        self.mean_, axes = pooled_axes(*domains, self.n_principal)
        Xs, Xt = (project_unit_rows(X, self.mean_, axes) for X in domains)
        self.n_principal_ = axes.shape[1]
        self.n_components_ = min(self.n_components or problem.n_classes - 1, self.n_principal_)
        U = scatter_cost(Xs, problem.labels, problem.n_classes, self.supervised)
        passes = solve(Xs, Xt, U, self.n_components_, self.rank_weight, self.error_weight)
        self.history_: list[dict[str, float]] = []
        for step, (P, residual) in enumerate(passes, start=1):
            self.history_.append({"step": step, "residual": residual})
            done = residual < self.tolerance or step == self.max_iter
            if done or step % PASSES_PER_STAGE == 0:
                problem.report(step, partial(nearest_labels, Xt @ P, Xs @ P, problem.labels))
            if done:
                break
        self.components_ = axes @ P

    def _embed(self, views: Views, domain: Side) -> Floats:
        return project_unit_rows(views.matrix, self.mean_, self.components_)


def scatter_cost(Xs: Floats, labels: Integers, n_classes: int, supervised: bool) -> Floats:
    """U (r x r): -St, or -(St + 2 Sb)."""
    centred = Xs - Xs.mean(axis=0)
    between = class_means(centred, labels, n_classes)[labels]
    return np.asarray(-centred.T @ centred - 2 * supervised * between.T @ between)


def solve(
    Xs: Floats, Xt: Floats, U: Floats, k: int, rank_weight: float, error_weight: float
) -> Iterator[tuple[Floats, float]]:
    """Yield P (r x k) and a bound on the largest residual, after each augmented Lagrangian pass.

    It minimises tr(P'U P) + rank_weight |Z|_* + error_weight |E|_21 subject to Xt P = Z Xs P + E
    and P'P = I.

    The rows of Z, its copy J and their multiplier never leave the column space of Xs = Q T. So
    each is held as its coordinates in Q, nt x r in place of nt x ns, and T stands in for Xs.
    """
    T = np.linalg.qr(Xs, mode="r")
    P: Floats = np.linalg.eigh(U)[1][:, :k]
    Z: Floats = np.zeros((len(Xt), len(T)))
    copy_multiplier = np.zeros_like(Z)
    E: Floats = np.zeros((len(Xt), k))
    fit_multiplier = np.zeros_like(E)
    mu = FIRST_PENALTY
    while True:
        copy_shift, fit_shift = copy_multiplier / mu, fit_multiplier / mu
        J = shrink_singular_values(Z + copy_shift, rank_weight / mu)
        Z = ridge_towards(J - copy_shift, T @ P, Xt @ P - E + fit_shift)
        R = Xt - Z @ T
        E = shrink_rows(R @ P + fit_shift, error_weight / mu)
        P = improve_projection(P, U + mu / 2 * (R.T @ R), mu / 2 * (R.T @ (E - fit_shift)))
        fit_gap, copy_gap = R @ P - E, Z - J
        fit_multiplier += mu * fit_gap
        copy_multiplier += mu * copy_gap
        mu = min(PENALTY_GROWTH * mu, LAST_PENALTY)
        # A row's length is the same in any basis, and bounds its entries.
        yield P, float(max(np.abs(fit_gap).max(), squared_row_norms(copy_gap).max() ** 0.5))


def improve_projection(P: Floats, A: Floats, B: Floats) -> Floats:
    """Lower tr(P'A P) - 2 tr(P'B) over orthonormal P, by the generalised power iteration."""
    largest = np.linalg.eigvalsh(A)[-1]
    for _ in range(POLAR_STEPS):
        left, _, right = np.linalg.svd(largest * P - A @ P + B, full_matrices=False)
        P = left @ right
    return P
