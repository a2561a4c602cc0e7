import numpy as np
import pytest
from scipy import sparse

from tests.subspace_oracles import (
    assert_same_geometry,
    centring,
    features_of,
    fit,
    mmd_matrix,
    top_unit_vectors,
    unit,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.tca import TCA
from viewshift.baselines.tjm import TJM


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("width", [12, 200])
def test_equals_the_dense_reweighting(form, width):
    data = shifted_blobs(widths=width)
    X = unit(np.vstack([data.Xs, data.Xt]))
    K, g = X @ X.T, np.ones(len(X))
    for _ in range(4):
        cost = K @ mmd_matrix(data.ys, data.yt) @ K + 0.5 * np.diag(g)
        W = top_unit_vectors(K @ centring(len(K)) @ K, cost, 5)
        g[:60] = 1 / np.linalg.norm(W[:60], axis=1)
    data = data._replace(Xs=form(data.Xs), Xt=form(data.Xt))
    assert_same_geometry(features_of(fit(TJM(5, 0.5, 4), data), data), K @ W)


def test_one_pass_is_tca():
    data = shifted_blobs()
    expected = features_of(fit(TCA(5), data), data)
    assert_same_geometry(features_of(fit(TJM(5, n_iterations=1), data), data), expected)


def test_the_features_use_no_labels():
    data = shifted_blobs()
    relabelled = fit(TJM(5), data._replace(ys=data.ys[::-1]))
    assert_same_geometry(features_of(relabelled, data), features_of(fit(TJM(5), data), data))
