"""Latent low-rank transfer, with the structure terms of incomplete multi-source transfer."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.graphs import binary_graph, laplacian
from viewshift.numerics.matrices import class_means, one_hot, pooled_moments, squared_row_norms
from viewshift.numerics.neighbours import nearest_labels
from viewshift.numerics.proximal import shrink_entries, shrink_rows, shrink_singular_values
from viewshift.numerics.ridge import ridge_towards
from viewshift.numerics.subspaces import fix_signs, pooled_axes, principal_axes, project_unit_rows
from viewshift.parameters import COUNT, FLAG, NON_NEGATIVE
from viewshift.problem import Problem
from viewshift.resources import require_memory
from viewshift.types import Floats, Integers, Matrix, Side
from viewshift.views import Views

FIRST_PENALTY, PENALTY_GROWTH, LAST_PENALTY = 1e-6, 1.3, 1e8
N_NEIGHBOURS = 5


@dataclass(eq=False, repr=False)
class IMT(EmbeddingClassifier):
    """Incomplete multi-source transfer: a projection in which the target rebuilds the source.

    The source's principal coordinates are rebuilt from the projected target rows, and from a latent
    term that stands for what the target lacks. Both sets of weights are of low rank, and the
    domains' projected means are drawn together. A row gets the label of its nearest source row in
    the projection.

    The core follows the authors' code for their 2015 paper. The terms of `structure_weight` and
    `graph_weight` are a reconstruction of their 2018 paper for one source; setting both to 0 leaves
    the 2015 method.

    Parameters
    ----------
    n_components : int, default=100
        The number of directions to keep. It is lowered to half of `n_principal_`, since keeping
        them all would change no distance.
    n_principal : int, default=200
        The number of principal directions, of both domains together, to which the rows are first
        reduced.
    standardise : bool, default=False
        Whether to z-score each column over both domains first. That makes sparse input dense.
    sparsity_weight : float, default=0.1
        The penalty that drives the projection to leave out whole principal directions.
    error_weight : float, default=0.01
        The penalty on the absolute errors in rebuilding the source.
    mmd_weight : float, default=0.2
        The penalty on the gap between the domains' projected means.
    structure_weight : float, default=1.0
        The pull that ties a source row to the target rows that are guessed to share its class.
    graph_weight : float, default=0.0
        The penalty on parting neighbouring rows, and source rows of one class. It serves to align
        several sources, so it is off by default.
    relabel_every : int, default=10
        The number of passes between fresh guesses of the target's classes.
    max_iter : int, default=100
        The largest number of passes.
    tolerance : float, default=1e-8
        The fit stops when no constraint is broken by more than this.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_principal_ : int
        The number of principal directions that were kept.
    n_components_ : int
        The number of directions that were kept.
    moments_ : tuple of two ndarrays, or None
        The columns' means and standard deviations. None without `standardise`.
    mean_ : ndarray of shape (n_features,)
        The mean of both domains' rows at length 1, which is taken off before projecting.
    components_ : ndarray of shape (n_features, n_components_)
        The projection, whose columns are orthonormal.
    history_ : list of dict
        For each pass, its "step" and the "residual" that is compared with `tolerance`.

    References
    ----------
    Ding, Shao and Fu, "Missing modality transfer learning via latent low-rank constraint", IEEE TIP
    2015.

    Ding, Shao and Fu, "Incomplete multisource transfer learning", IEEE TNNLS 2018.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import IMT
    >>> X, y, X_target, y_target = make_shifted_blobs(shift=1)
    >>> model = IMT().fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target) > 0.9  # SourceNN, which does not adapt, scores 0.86
    True
    """

    search_space = {"n_components": (20, 100), "graph_weight": (0.0, 0.1)}
    _parameter_constraints = {
        "n_components": COUNT,
        "n_principal": COUNT,
        "standardise": FLAG,
        "sparsity_weight": NON_NEGATIVE,
        "error_weight": NON_NEGATIVE,
        "mmd_weight": NON_NEGATIVE,
        "structure_weight": NON_NEGATIVE,
        "graph_weight": NON_NEGATIVE,
        "relabel_every": COUNT,
        "max_iter": COUNT,
        "tolerance": NON_NEGATIVE,
    }

    n_components: int = 100
    n_principal: int = 200
    standardise: bool = False
    sparsity_weight: float = 0.1
    error_weight: float = 0.01
    mmd_weight: float = 0.2
    structure_weight: float = 1.0
    graph_weight: float = 0.0
    relabel_every: int = 10
    max_iter: int = 100
    tolerance: float = 1e-8

    def _fit_embedding(self, problem: Problem) -> None:
        self.moments_ = None
        if self.standardise:
            n_values = (len(problem.source) + len(problem.target)) * self.n_features_in_
            require_memory("IMT", 5 * n_values, "Set standardise=False")
            self.moments_ = pooled_moments(problem.source.matrix, problem.target.matrix)
        source, target = self._scaled(problem.source), self._scaled(problem.target)
        self.mean_, axes = pooled_axes(source, target, self.n_principal)
        Xs, Xt = (project_unit_rows(X, self.mean_, axes) for X in (source, target))
        self.n_principal_ = axes.shape[1]
        P = principal_axes(Xs, min(self.n_components, (self.n_principal_ + 1) // 2))[1]
        self.n_components_ = P.shape[1]
        solver = Solver(self, Xs, problem.labels, Xt, P)
        self.history_: list[dict[str, float]] = []
        solver.relabel()
        for step in range(1, self.max_iter + 1):
            residual = solver.run_pass(move_projection=step > 1)
            self.history_.append({"step": step, "residual": residual})
            done = residual < self.tolerance or step == self.max_iter
            if done or step % self.relabel_every == 0:
                labels = solver.relabel()
                problem.report(step, labels.copy)
            if done:
                break
        self.components_ = axes @ solver.P

    def _scaled(self, views: Views) -> Matrix:
        if self.moments_ is None:
            return views.matrix
        return (views.array - self.moments_[0]) / self.moments_[1]

    def _embed(self, views: Views, domain: Side) -> Floats:
        return project_unit_rows(self._scaled(views), self.mean_, self.components_)


class Solver:
    """The augmented Lagrangian's iterates, with copies J, N and Q of Z, L and P.

    With S the source in its own principal directions, it minimises

        |Z|_* + |L|_* + lam sum|E| + a |P|_21 + b |(mean Xs - mean Xt) P|^2
        + h |Z - Hc|^2 + g tr(P'X'Lg X P)

    subject to S = Z Xt P + S L + E and P'P = I. lam, a, b, h and g are the error, sparsity, MMD,
    structure and graph weights.

    The rows of Z, J and their multiplier stay in the span of Xt's columns and of the pseudo-labels
    so far. They are held as coordinates in `basis` (nt x q), so no ns x nt matrix is formed.
    """

    def __init__(self, method: IMT, Xs: Floats, labels: Integers, Xt: Floats, P: Floats) -> None:
        self.method, self.Xs, self.labels, self.Xt, self.P = method, Xs, labels, Xt, P
        self.S, k = Xs @ P, P.shape[1]
        self.latent_inverse = np.linalg.inv(np.eye(k) + self.S.T @ self.S)
        gap = Xs.mean(axis=0) - Xt.mean(axis=0)
        self.fixed_cost = np.eye(len(gap)) + 2 * method.mmd_weight * np.outer(gap, gap)
        self.graph_cost = np.zeros_like(self.fixed_cost)
        if method.graph_weight > 0:
            self.graph_cost = 2 * method.graph_weight * graph_scatter(Xs, labels, Xt)
        self.basis, self.target = linalg.qr(Xt, mode="economic")
        self.Z: Floats = np.zeros((len(Xs), len(self.target)))
        self.Z_multiplier: Floats = np.zeros_like(self.Z)
        self.Hc: Floats = np.zeros_like(self.Z)
        self.L: Floats = np.zeros((k, k))
        self.L_multiplier = np.zeros_like(self.L)
        self.E: Floats = np.zeros_like(self.S)
        self.fit_multiplier = np.zeros_like(self.S)
        self.unexplained = self.S
        self.P_multiplier = np.zeros_like(P)
        self.mu = FIRST_PENALTY

    def relabel(self) -> Integers:
        """Label the target by 1-NN. Hc then rebuilds each row from its class's source mean."""
        labels = nearest_labels(self.Xt @ self.P, self.Xs @ self.P, self.labels)
        if self.method.structure_weight > 0:
            source = one_hot(self.labels, int(self.labels.max()) + 1)
            target = one_hot(labels, source.shape[1])
            self._extend_basis(target)
            self.Hc = (source / source.sum(axis=0)) @ (target.T @ self.basis)
        return labels

    def _extend_basis(self, columns: Floats) -> None:
        for _ in range(2):  # The second sweep removes the first one's rounding.
            columns = columns - self.basis @ (self.basis.T @ columns)
        directions, sizes, _ = np.linalg.svd(columns, full_matrices=False)
        added = directions[:, sizes > 1e-6]
        extra = (0, added.shape[1])
        self.basis, self.target = (
            np.hstack([self.basis, added]),
            np.pad(self.target, (extra, (0, 0))),
        )
        self.Z, self.Z_multiplier = (
            np.pad(A, ((0, 0), extra)) for A in (self.Z, self.Z_multiplier)
        )

    def run_pass(self, move_projection: bool) -> float:
        """Update each block and multiplier once. Returns a bound on the largest residual."""
        method, S, mu = self.method, self.S, self.mu
        Z_shift, L_shift = self.Z_multiplier / mu, self.L_multiplier / mu
        P_shift, fit_shift = self.P_multiplier / mu, self.fit_multiplier / mu
        wanted = self.unexplained - self.E + fit_shift

        Q = shrink_rows(self.P + P_shift, method.sparsity_weight / mu)
        if move_projection:
            self.P = self._projection(Q - P_shift, wanted)
        J = shrink_singular_values(self.Z + Z_shift, 1 / mu)
        N = shrink_singular_values(self.L + L_shift, 1 / mu)
        T, pull = self.target @ self.P, 2 * method.structure_weight / mu
        self.Z = ridge_towards((J - Z_shift + pull * self.Hc) / (1 + pull), T, wanted, 1 + pull)
        rebuilt = self.Z @ T
        self.L = self.latent_inverse @ (S.T @ (S - rebuilt - self.E + fit_shift) + N - L_shift)
        self.unexplained = S - S @ self.L
        self.E = shrink_entries(self.unexplained - rebuilt + fit_shift, method.error_weight / mu)

        Z_gap, L_gap, P_gap = self.Z - J, self.L - N, self.P - Q
        fit_gap = self.unexplained - rebuilt - self.E
        self.Z_multiplier += mu * Z_gap
        self.L_multiplier += mu * L_gap
        self.P_multiplier += mu * P_gap
        self.fit_multiplier += mu * fit_gap
        self.mu = min(PENALTY_GROWTH * mu, LAST_PENALTY)
        entries = max(np.abs(gap).max() for gap in (L_gap, P_gap, fit_gap))
        return float(max(entries, squared_row_norms(Z_gap).max() ** 0.5))

    def _projection(self, prior: Floats, wanted: Floats) -> Floats:
        """Solve (I + A'A + 2 b m m' + 2 g X'Lg X / mu) P = prior + A'wanted; orthonormalise.

        A is Z Xt, m is the gap between the domains' means, and mu is the constraints' penalty.
        """
        A = self.Z @ self.target
        cost = self.fixed_cost + A.T @ A + self.graph_cost / self.mu
        P = linalg.cho_solve(linalg.cho_factor(cost), prior + A.T @ wanted)
        return fix_signs(np.linalg.svd(P, full_matrices=False)[0])


def graph_scatter(Xs: Floats, labels: Integers, Xt: Floats) -> Floats:
    """X'Lg X (r x r): a neighbour graph on all rows, and links of 1/n_c within a source class."""
    X = np.vstack([Xs, Xt])
    within = Xs - class_means(Xs, labels, int(labels.max()) + 1)[labels]
    return np.asarray(X.T @ (laplacian(binary_graph(X, N_NEIGHBOURS)) @ X) + within.T @ within)
