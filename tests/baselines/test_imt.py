import numpy as np
import pytest

from tests.baselines.low_rank import nuclear_norm, svt
from tests.synthetic import shifted_blobs
from viewshift.baselines.imt import IMT, Solver, graph_scatter
from viewshift.numerics.graphs import binary_graph
from viewshift.numerics.neighbours import nearest_labels
from viewshift.numerics.proximal import shrink_entries, shrink_rows
from viewshift.numerics.subspaces import fix_signs, principal_axes


def assert_minimum(cost, point):
    for move in 1e-3 * np.random.default_rng(0).normal(size=(3, *point.shape)):
        assert cost(point) <= min(cost(point + move), cost(point - move))


def literal_passes(Xs, ys, Xt, P, h, g, mu):
    """With the whole ns x nt Z. It checks that each block minimises the augmented Lagrangian."""
    S, k = Xs @ P, P.shape[1]
    Z, Y1 = np.zeros((2, len(Xs), len(Xt)))
    (L, Y2), (E, Y3), Y4 = np.zeros((2, k, k)), np.zeros((2, *S.shape)), np.zeros_like(P)
    gap = Xs.mean(axis=0) - Xt.mean(axis=0)
    fixed, graph = np.eye(len(P)) + 0.4 * np.outer(gap, gap), graph_scatter(Xs, ys, Xt)

    def check(name, blocks):
        def lagrangian(point):
            J, N, Z, L, E = ({**blocks, name: point}[key] for key in "JNZLE")
            gaps = Z - J + Y1 / mu, L - N + Y2 / mu, S - Z @ T - S @ L - E + Y3 / mu
            norms = nuclear_norm(J) + nuclear_norm(N) + 0.01 * np.abs(E).sum()
            return norms + h * np.sum((Z - Hc) ** 2) + mu / 2 * sum(np.sum(A**2) for A in gaps)

        assert_minimum(lagrangian, blocks[name])

    for step in range(25):
        Hc = ys[:, None] == nearest_labels(Xt @ P, Xs @ P, ys)
        Hc = Hc / Hc.sum(axis=0)
        Q = shrink_rows(P + Y4 / mu, 0.1 / mu)
        if step:
            A = Z @ Xt
            cost = fixed + A.T @ A + 2 * g / mu * graph
            P = np.linalg.solve(cost, Q - Y4 / mu + A.T @ (S - S @ L - E + Y3 / mu))
            P = fix_signs(np.linalg.svd(P, full_matrices=False)[0])
        T, J, N = Xt @ P, svt(Z + Y1 / mu, 1 / mu), svt(L + Y2 / mu, 1 / mu)
        check("J", locals())
        check("N", locals())
        Z = (S - S @ L - E + Y3 / mu) @ T.T + J - Y1 / mu + 2 * h / mu * Hc
        Z = Z @ np.linalg.inv((1 + 2 * h / mu) * np.eye(len(T)) + T @ T.T)
        check("Z", locals())
        L = np.linalg.solve(np.eye(k) + S.T @ S, S.T @ (S - Z @ T - E + Y3 / mu) + N - Y2 / mu)
        check("L", locals())
        E = shrink_entries(S - Z @ T - S @ L + Y3 / mu, 0.01 / mu)
        check("E", locals())
        Y1, Y2, Y4 = Y1 + mu * (Z - J), Y2 + mu * (L - N), Y4 + mu * (P - Q)
        Y3, mu = Y3 + mu * (S - Z @ T - S @ L - E), 1.3 * mu
        yield P, Z, L


@pytest.mark.parametrize(("h", "g"), [(0, 0), (1, 0.1)], ids=["core", "extension"])
def test_factors_follow_the_literal_form(h, g):
    Xs, ys, Xt, _ = shifted_blobs(18, 24, 6, noise=1.2)
    P = principal_axes(Xs, 2)[1]
    solver = Solver(IMT(structure_weight=h, graph_weight=g), Xs, ys, Xt, P)
    solver.mu = 0.02  # Late enough for every threshold to let something through.
    for step, (expected_P, Z, L) in enumerate(literal_passes(Xs, ys, Xt, P, h, g, solver.mu)):
        solver.relabel()
        solver.run_pass(move_projection=step > 0)
        np.testing.assert_allclose(solver.P, expected_P, atol=1e-6)
        np.testing.assert_allclose(solver.Z @ solver.basis.T, Z, atol=1e-6)
        np.testing.assert_allclose(solver.L, L, atol=1e-6)


def test_the_graph_term_sums_over_neighbours_and_same_class_pairs():
    Xs, ys, Xt, _ = shifted_blobs(18, 24, 6)
    X = np.vstack([Xs, Xt])
    W = binary_graph(X, 5).toarray()
    W[:18, :18] += (ys[:, None] == ys) / 6
    np.testing.assert_allclose(graph_scatter(Xs, ys, Xt), X.T @ (np.diag(W.sum(axis=1)) - W) @ X)


def test_the_projection_is_orthonormal_and_keeps_half_of_the_columns():
    Xs, ys, Xt, _ = shifted_blobs(widths=(7, 5))
    P = IMT().fit(Xs, ys, X_target=Xt).components_
    np.testing.assert_allclose(P.T @ P, np.eye(6), atol=1e-10)
