"""IMT's objective, minimised by an augmented Lagrangian."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import linalg

from viewshift.numerics.graphs import binary_graph, laplacian
from viewshift.numerics.matrices import class_means, one_hot, squared_row_norms
from viewshift.numerics.neighbours import nearest_labels
from viewshift.numerics.proximal import shrink_entries, shrink_rows, shrink_singular_values
from viewshift.numerics.ridge import ridge_towards
from viewshift.numerics.subspaces import fix_signs
from viewshift.types import Floats, Integers

if TYPE_CHECKING:
    from viewshift.baselines.imt import IMT

FIRST_PENALTY, PENALTY_GROWTH, LAST_PENALTY = 1e-6, 1.3, 1e8
N_NEIGHBOURS = 5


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

    def __init__(self, method: "IMT", Xs: Floats, labels: Integers, Xt: Floats, P: Floats) -> None:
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
