import numpy as np
import pytest
from scipy import linalg
from scipy.spatial.distance import cdist
from sklearn.svm import LinearSVC

from tests.subspace_oracles import (
    assert_same_geometry,
    centring,
    features_of,
    fit,
    top_unit_vectors,
    unit,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.cmms import CMMS, first_graph, learned_graph


@pytest.mark.parametrize("width", [12, 200])
def test_equals_the_form_with_dense_matrices(width):
    data = shifted_blobs(widths=width, noise=2)
    X, Y = unit(np.vstack([data.Xs, data.Xt])), np.eye(3)[data.ys]
    pseudo_labels = LinearSVC(dual=False, random_state=0).fit(X[:60], data.ys).predict(X[60:])
    graph, softness = first_graph(X[60:], 10)
    E, V = np.vstack([Y / Y.sum(axis=0), np.zeros((50, 3))]), np.diag(np.r_[[0] * 60, [1] * 50])
    Ls = np.eye(60) - Y @ np.linalg.pinv(Y)
    for _ in range(3):
        G = np.vstack([np.zeros((60, 3)), np.eye(3)[pseudo_labels]])
        to_centres = np.linalg.solve(np.eye(3) + 0.1 * G.T @ G, (E + 0.1 * G).T)
        R = E @ E.T + 0.1 * V - (E + 0.1 * G) @ to_centres
        S = (graph + graph.T).toarray() / 2
        Lt = np.diag(S.sum(axis=1)) - S
        L = linalg.block_diag(Ls / np.linalg.norm(Ls), Lt / np.linalg.norm(Lt))
        cost = X.T @ (R / np.linalg.norm(R) + 5 * L / np.linalg.norm(L)) @ X + 0.2 * np.eye(width)
        Z = unit(centring(110) @ X @ top_unit_vectors(X.T @ centring(110) @ X, cost, 5))
        pseudo_labels = cdist(Z[60:], to_centres @ Z).argmin(axis=1)
        graph = learned_graph(Z[60:], 10, softness)
    model = fit(CMMS(5, n_iterations=3), data)
    assert_same_geometry(features_of(model, data), Z)
    np.testing.assert_array_equal(model.predict(data.Xt), pseudo_labels)


def test_graph_weights_on_a_line():
    X = np.array([[0.0], [1.0], [2.0], [4.0]])
    graph, _ = first_graph(X, 2)
    np.testing.assert_allclose(graph.toarray()[0], [0, 15 / 27, 12 / 27, 0])
    np.testing.assert_allclose(graph.sum(axis=1), 1)
    # w1 + 4 w2 + 3 (w1^2 + w2^2) is least on the simplex at w1 = 3/4.
    np.testing.assert_allclose(learned_graph(X, 2, 3.0).toarray()[0], [0, 0.75, 0.25, 0])
