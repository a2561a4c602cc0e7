"""TCA and TJM against skada's, on Caltech -> Amazon or on generated data of that size."""

import numpy as np
import pytest

from tests.speed.domains import caltech_to_amazon
from viewshift.baselines.tca import TCA
from viewshift.baselines.tjm import TJM
from viewshift.numerics.matrices import unit_rows

pytestmark = pytest.mark.speed


@pytest.mark.parametrize(
    ("method", "adapter", "measured"),
    [(TCA, "TransferComponentAnalysisAdapter", 43), (TJM, "TransferJointMatchingAdapter", 6.2)],
    ids=["tca", "tjm"],
)
def test_features_against_skada(compare, method, adapter, measured):
    skada = pytest.importorskip("skada")
    Xs, ys, Xt = caltech_to_amazon()
    X = unit_rows(np.vstack([Xs, Xt]))
    sides = np.repeat([1, -2], [len(Xs), len(Xt)])

    def ours():
        model = method(n_components=20).fit(Xs, ys, X_target=Xt)
        return np.vstack([model.source_embedding_, model.transform(Xt)])

    def reference():
        model = getattr(skada, adapter)(kernel="linear", n_components=20)
        return model.fit_transform(X, np.r_[ys, np.full(len(Xt), -1)], sample_domain=sides)

    found, expected = compare(ours, reference, measured)
    # skada solves another eigenproblem, so only the size of the job can be compared.
    assert found.shape == expected.shape
