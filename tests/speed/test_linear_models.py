"""The linear control's search for its cost, against a loop of scikit-learn's fits."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from tests.speed.domains import caltech_to_amazon
from viewshift.baselines.source_linear import COSTS, N_FOLDS
from viewshift.numerics.cost_search import fit_linear_by_log_loss
from viewshift.numerics.folds import stratified_folds

pytestmark = pytest.mark.speed


def test_the_search_on_a_warm_path_against_fits_from_cold(compare):
    # Generated classes must overlap as the real ones do, or the loss is under the tolerance.
    X, labels, _ = caltech_to_amazon(noise=14)
    folds = [(~out, out) for out in stratified_folds(labels, N_FOLDS)]
    folds = [tuple(map(np.flatnonzero, fold)) for fold in folds]

    def from_cold():
        means, limit = {}, np.inf
        for cost in COSTS:
            model = LogisticRegression(C=cost, max_iter=5000)
            table = cross_val_predict(model, X, labels, cv=folds, method="predict_log_proba")
            losses = -table[np.arange(len(X)), labels]
            if losses.mean() > limit:
                break
            means[cost] = losses.mean()
            if means[cost] == min(means.values()):
                limit = losses.mean() + losses.std() / np.sqrt(len(X))
        chosen = next(cost for cost, mean in means.items() if mean <= limit)
        return LogisticRegression(C=chosen, max_iter=5000).fit(X, labels)

    found, expected = compare(
        lambda: fit_linear_by_log_loss(X, labels, 10, COSTS, N_FOLDS), from_cold, measured=3.4
    )
    assert found["cost"] == expected.C
    np.testing.assert_allclose(found["weights"].T, expected.coef_, atol=1e-5)
