import numpy as np
import pytest
from scipy import linalg
from sklearn.covariance import ledoit_wolf

from tests.subspace_oracles import (
    fit,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.linear_ot import LinearOT


@pytest.mark.parametrize("width", [12, 130])
def test_the_map_is_monges_between_ledoit_wolf_gaussians(width):
    data = shifted_blobs(widths=width)
    (Cs, source_share), (Ct, target_share) = ledoit_wolf(data.Xs), ledoit_wolf(data.Xt)
    root = linalg.sqrtm(Cs)
    A = np.linalg.solve(root, linalg.sqrtm(root @ Ct @ root)) @ np.linalg.inv(root)
    model = fit(LinearOT(), data)
    unseen = np.random.default_rng(1).normal(size=(5, width))
    expected = data.Xt.mean(axis=0) + (unseen - data.Xs.mean(axis=0)) @ A
    assert model.shrinkage_ == pytest.approx([source_share, target_share])
    np.testing.assert_allclose(model.transform(unseen, "source"), expected, atol=1e-7)


def test_undoes_a_positive_definite_distortion():
    data = shifted_blobs(widths=4)
    mixing = np.random.default_rng(1).normal(size=(4, 4))
    moved = data.Xs @ (mixing @ mixing.T + np.eye(4)) + 7
    model = LinearOT(shrinkage=0).fit(data.Xs, data.ys, X_target=moved)
    np.testing.assert_allclose(model.transform(data.Xs, "source"), moved, atol=1e-2)
    assert model.score(moved, data.ys) > 0.85
