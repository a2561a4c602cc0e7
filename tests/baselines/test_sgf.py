import numpy as np
from sklearn.cross_decomposition import PLSRegression

from tests.subspace_oracles import (
    assert_same_geometry,
    features_of,
    fit,
    flow,
    principal,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.gfk import GFK
from viewshift.baselines.sgf import SGF


def test_equals_pls_on_the_stacked_projections():
    data = shifted_blobs()
    Ps, Pt = principal(data.Xs, 4), principal(data.Xt, 4)
    stacked = np.hstack([flow(Ps, Pt, t) for t in np.linspace(0, 1, 5)])
    Z = np.vstack([data.Xs, data.Xt]) @ stacked / np.sqrt(5)
    assert_same_geometry(features_of(fit(SGF(4, 5, None), data), data), Z)
    pls = PLSRegression(3, scale=False, tol=1e-20, max_iter=5000).fit(Z[:60], np.eye(3)[data.ys])
    assert_same_geometry(features_of(fit(SGF(4, 5, 3), data), data), Z @ pls.x_rotations_)


def test_many_subspaces_approach_gfk():
    data = shifted_blobs()
    expected = features_of(fit(GFK(4), data), data)
    assert_same_geometry(features_of(fit(SGF(4, 10_000, None), data), data), expected, 1e-4)
