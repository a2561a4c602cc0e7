from itertools import islice

import numpy as np
import pytest
from scipy import sparse

from tests.synthetic import shifted_blobs
from viewshift.baselines.gtl import (
    GTL,
    Graph,
    Terms,
    three_factor,
    two_factor,
    update_basis,
    update_source,
    update_target,
)
from viewshift.numerics.graphs import cosine_graph, laplacian


@pytest.fixture
def parts():
    rng = np.random.default_rng(0)
    Xs, Xt = rng.random((2, 18, 10))
    graphs = Graph(0.1 * cosine_graph(Xs.T, 3)), Graph(0.1 * cosine_graph(Xt.T, 3))
    terms = Terms((Xs, Xt), graphs, Graph(cosine_graph(Xt, 3)), 10.0)
    return terms, rng.random((10, 3)), rng.random((3, 3)), *rng.random((2, 18, 3))


def with_degrees(graph):
    W = graph.edges.toarray()
    return W, np.diag(W.sum(axis=1))


def literal_memberships(terms, U, Vs, Vt):
    W, D = with_degrees(terms.target_graph)
    ratio = (terms.rows[1] @ U + W @ Vt + 10 * Vt) / (Vt @ U.T @ U + D @ Vt + 10 * Vt @ Vt.T @ Vt)
    return Vs * np.sqrt(Vs / (Vs @ Vs.T @ Vs)), Vt * np.sqrt(ratio)


def test_two_factors_follow_the_literal_updates(parts):
    terms, U, _, Vs, Vt = parts
    (Xs, Xt), (W, D) = terms.rows, np.sum([with_degrees(g) for g in terms.feature_graphs], axis=0)
    for found in islice(two_factor(terms, U, Vs, Vt), 20):
        U = U * np.sqrt((Xs.T @ Vs + Xt.T @ Vt + W @ U) / (U @ (Vs.T @ Vs + Vt.T @ Vt) + D @ U))
        Vs, Vt = literal_memberships(terms, U, Vs, Vt)
        np.testing.assert_allclose(found, Vt)
        assert found.min() >= 0


def test_three_factors_follow_the_literal_updates(parts):
    terms, U, H, *V = parts
    bases = [U, U]
    for found in islice(three_factor(terms, U, H, *V), 20):
        for side, (X, graph) in enumerate(zip(terms.rows, terms.feature_graphs, strict=True)):
            (W, D), U, G = with_degrees(graph), bases[side], V[side] @ H.T
            U = U * np.sqrt((X.T @ G + W @ U) / (U @ G.T @ G + D @ U))
            bases[side] = U / np.linalg.norm(U, axis=0)
        V = literal_memberships(terms, bases[1] @ H, *V)
        gain = sum(bases[i].T @ terms.rows[i].T @ V[i] for i in (0, 1))
        H = H * np.sqrt(gain / sum(bases[i].T @ bases[i] @ H @ V[i].T @ V[i] for i in (0, 1)))
        np.testing.assert_allclose(found, V[1])


def test_the_basis_step_never_raises_the_objective(parts):
    terms, U, _, V, _ = parts
    X, graph, values = terms.rows[0], terms.feature_graphs[0], []
    for _ in range(20):
        values.append(np.sum((X - V @ U.T) ** 2) + np.trace(U.T @ (laplacian(graph.edges) @ U)))
        U = update_basis(U, X.T @ V, V.T @ V, graph)
    assert np.diff(values).max() < 0


def test_factors_with_zero_gradient_are_fixed_points():
    V, U = np.kron(np.eye(2), np.full((4, 1), 0.5)), np.random.default_rng(0).random((5, 2))
    X, no_edges = V @ U.T, Graph(sparse.csr_array((5, 5)))
    within_classes = Graph(sparse.csr_array(V @ V.T))
    terms = Terms((X, X), (no_edges, no_edges), within_classes, 10.0)
    np.testing.assert_allclose(update_basis(U, X.T @ V, V.T @ V, no_edges), U)
    np.testing.assert_allclose(update_source(V), V)
    np.testing.assert_allclose(update_target(V, U, terms), V)


def test_the_three_factor_form_labels_signed_rows():
    Xs, ys, Xt, yt = shifted_blobs()
    model = GTL(form="three-factor", random_state=0).fit(Xs, ys, X_target=Xt)
    assert np.mean(model.predict(Xt) == yt) > 0.9
