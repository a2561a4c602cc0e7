import numpy as np
import pytest
from scipy import sparse

from tests.subspace_oracles import (
    assert_same_geometry,
    centring,
    features_of,
    fit,
    mmd_matrix,
    principal,
    top_unit_vectors,
    unit,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.tca import TCA


@pytest.mark.parametrize("kernel", ["linear", "primal"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("width", [12, 105, 200])
def test_equals_the_dense_eigenproblem(kernel, form, width):
    data = shifted_blobs(widths=width)
    X = unit(np.vstack([data.Xs, data.Xt]))
    F = X @ X.T if kernel == "linear" else X
    cost = F.T @ mmd_matrix(data.ys, data.yt) @ F + 0.3 * np.eye(F.shape[1])
    expected = F @ top_unit_vectors(F.T @ centring(len(X)) @ F, cost, 5)
    data = data._replace(Xs=form(data.Xs), Xt=form(data.Xt))
    assert_same_geometry(features_of(fit(TCA(5, 0.3, kernel), data), data), expected)


def test_a_heavy_penalty_leaves_principal_components():
    data = shifted_blobs()
    X = unit(np.vstack([data.Xs, data.Xt]))
    assert_same_geometry(features_of(fit(TCA(4, 1e9, "primal"), data), data), X @ principal(X, 4))


def test_a_light_penalty_makes_the_means_meet():
    data = shifted_blobs(shift=2)
    gaps = []
    for regularisation in (1e-6, 1e6):
        model = fit(TCA(4, regularisation), data)
        gap = model.transform(data.Xs).mean(axis=0) - model.transform(data.Xt).mean(axis=0)
        gaps.append(np.linalg.norm(gap))
    assert gaps[0] < 1e-4 * gaps[1]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_lanczos_stops_at_the_rank(form):
    data = shifted_blobs(200, 200, widths=3)
    mixing = np.random.default_rng(0).normal(size=(3, 300))
    data = data._replace(Xs=form(data.Xs @ mixing), Xt=form(data.Xt @ mixing))
    assert fit(TCA(), data).n_components_ == 3
