import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from tests.subspace_oracles import (
    assert_same_geometry,
    features_of,
    fit,
    principal,
    unit,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.spl import SPL, most_confident_in_each_class


def test_equals_the_form_with_a_dense_graph():
    data = shifted_blobs(noise=1.5)
    X = unit(np.vstack([data.Xs, data.Xt]))
    X = unit(X @ principal(X, 8))
    labels = np.r_[data.ys, np.full(50, -1)]
    for step in range(1, 6):
        W = 1.0 * ((labels[:, None] == labels) & (labels >= 0))
        D = np.diag(W.sum(axis=1))
        Z = X @ linalg.eigh(X.T @ D @ X, X.T @ (D - W) @ X + np.eye(8))[1][:, -5:]
        Z = unit(Z - Z.mean(axis=0))
        prototypes = unit(np.array([Z[:60][data.ys == c].mean(axis=0) for c in range(3)]))
        clusters = unit(KMeans(3, init=prototypes, tol=0).fit(Z[60:]).cluster_centers_)
        tables = [np.exp(-cdist(Z[60:], centres)) for centres in (prototypes, clusters)]
        table = np.maximum(*(each / each.sum(axis=1, keepdims=True) for each in tables))
        pseudo_labels = table.argmax(axis=1)
        selected = most_confident_in_each_class(
            pseudo_labels, table.max(axis=1), max(0, 1 - step / 4)
        )
        labels[60:] = np.where(selected, pseudo_labels, -1)
    model = fit(SPL(8, 5, 5), data)
    assert_same_geometry(features_of(model, data), Z)
    np.testing.assert_array_equal(model.predict(data.Xt), pseudo_labels)


def test_each_class_gives_its_own_surest_rows():
    pseudo_labels, confidence = np.array([0, 0, 0, 0, 1, 1, 1]), np.array([6, 7, 9, 8, 3, 1, 2.0])
    assert np.flatnonzero(
        most_confident_in_each_class(pseudo_labels, confidence, 0.5)
    ).tolist() == [2, 4]


def test_the_selected_share_grows():
    shares = [record["selected"] for record in fit(SPL(), shifted_blobs()).history_]
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 47 / 50)
