import numpy as np
import pytest

from tests.subspace_oracles import (
    assert_same_geometry,
    features_of,
    fit,
    nearest,
    principal,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.dasa import DASA


@pytest.mark.parametrize("width", [12, 200])
def test_aligns_by_least_squares_whatever_the_bases_rotation(width):
    data = shifted_blobs(widths=width)
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(4, 4)))[0]
    Ps, Pt = principal(data.Xs, 4) @ rotation, principal(data.Xt, 4) @ rotation.T
    expected = np.vstack([data.Xs @ Ps @ np.linalg.lstsq(Ps, Pt)[0], data.Xt @ Pt])
    model = fit(DASA(4), data)
    assert_same_geometry(features_of(model, data), expected)
    np.testing.assert_array_equal(model.predict(data.Xt), nearest(expected, data.ys))


def test_equal_domains_give_principal_components():
    data = shifted_blobs()
    model = fit(DASA(4), data._replace(Xt=data.Xs))
    assert_same_geometry(model.transform(data.Xs, "source"), data.Xs @ principal(data.Xs, 4))
