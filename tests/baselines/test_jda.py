import numpy as np
import pytest

from tests.subspace_oracles import (
    assert_same_geometry,
    centring,
    features_of,
    fit,
    mmd_matrix,
    nearest,
    top_unit_vectors,
    unit,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.jda import JDA
from viewshift.baselines.tca import TCA


@pytest.mark.parametrize("kernel", ["linear", "primal"])
@pytest.mark.parametrize("width", [12, 200])
def test_equals_the_dense_iteration(kernel, width):
    data = shifted_blobs(widths=width, noise=2)
    X = unit(np.vstack([data.Xs, data.Xt]))
    F, M = X @ X.T if kernel == "linear" else X, mmd_matrix(data.ys, data.yt)
    for _ in range(6):
        cost = F.T @ M @ F + np.eye(F.shape[1])
        Z = unit(F @ top_unit_vectors(F.T @ centring(len(F)) @ F, cost, 5))
        M = mmd_matrix(data.ys, nearest(Z, data.ys), 3, 1)
    model = fit(JDA(5, kernel=kernel, n_iterations=6), data)
    assert_same_geometry(features_of(model, data), Z)


def test_one_pass_is_tca_with_unit_features():
    data = shifted_blobs()
    expected = features_of(fit(TCA(5, unit_features=True), data), data)
    assert_same_geometry(features_of(fit(JDA(5, n_iterations=1), data), data), expected)
