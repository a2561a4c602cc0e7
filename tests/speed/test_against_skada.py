"""Fitting and labelling the target against skada's adapters, each followed by our classifier.

The classifier is fitted once, at a given cost, as in a pipeline of skada's.
"""

import numpy as np
import pytest

from tests.speed.domains import caltech_to_amazon
from viewshift.baselines import CORAL, DASA, KMM, OT, LinearOT
from viewshift.baselines.kmm import BANDWIDTH_ROWS, kernel_terms, matching_weights
from viewshift.numerics.cost_search import fit_scaled_linear
from viewshift.numerics.linear_models import fit_linear, linear_scores
from viewshift.numerics.neighbours import nearest_labels, squared_distances

pytestmark = pytest.mark.speed


class Race:
    def __init__(self, compare):
        self.compare = compare
        self.Xs, self.ys, self.Xt = caltech_to_amazon()
        self.X = np.vstack([self.Xs, self.Xt])
        self.y = np.r_[self.ys, np.full(len(self.Xt), -1)]
        self.sides = np.repeat([1, -2], [len(self.Xs), len(self.Xt)])

    def agreement(self, method, adapter, classify, measured):
        """The share of the target that both sides label alike."""
        found, expected = self.compare(
            lambda: method.fit(self.Xs, self.ys, X_target=self.Xt).predict(self.Xt),
            lambda: classify(adapter.fit_transform(self.X, self.y, sample_domain=self.sides)),
            measured,
            slack=0.35,
            reference_rounds=3 if measured < 10 else 1,
        )
        return np.mean(found == expected)

    def nearest(self, features):
        source, target = np.split(features, [len(self.Xs)])
        return nearest_labels(target, source, self.ys)

    def linear(self, loss, cost):
        def classify(features):
            source, target = np.split(features, [len(self.Xs)])
            model = fit_scaled_linear(source, self.ys, 10, loss, cost)
            return linear_scores(model, target).argmax(axis=1)

        return classify


@pytest.fixture
def skada():
    return pytest.importorskip("skada")


@pytest.fixture
def race(compare):
    return Race(compare)


def test_coral(race, skada):
    # For z-scored columns, shrinking half way is our ridge of 1, but for a factor that cancels.
    adapter, svm = skada.CORALAdapter(reg=0.5), race.linear("squared hinge", 4e-4)
    assert race.agreement(CORAL(cost=4e-4), adapter, svm, measured=1.7) > 0.99


def test_linear_ot(race, skada):
    adapter, logistic = skada.LinearOTMappingAdapter(reg=1.0), race.linear("logistic", 0.01)
    assert race.agreement(LinearOT(0.5, cost=0.01), adapter, logistic, measured=3.2) > 0.99


def test_subspace_alignment(race, skada):
    adapter = skada.SubspaceAlignmentAdapter(80, random_state=0)
    model = DASA(80)
    race.agreement(model, adapter, race.nearest, measured=0.7)
    # skada's axes are randomised approximations, so its last ones and some labels differ.
    ours, theirs = model.projections_["target"], adapter.pca_target_.components_.T
    np.testing.assert_allclose(np.abs(np.sum(ours * theirs, axis=0))[:9], 1, atol=1e-3)
    kept, skadas = ((race.Xt @ axes).var(axis=0).sum() for axes in (ours, theirs))
    assert skadas <= kept < 1.03 * skadas


def test_entropic_transport(race, skada):
    costs = squared_distances(race.Xs, race.Xt)
    costs -= costs.min(axis=1, keepdims=True)
    unit = (costs - costs.min(axis=0)).mean()
    adapter = skada.EntropicOTMappingAdapter(reg_e=0.1 * unit, tol=1e-7)
    assert race.agreement(OT(0.1), adapter, race.nearest, measured=15) > 0.99


def test_kernel_mean_matching(race, skada):
    width = np.median(squared_distances(race.Xs[:BANDWIDTH_ROWS], race.Xt[:BANDWIDTH_ROWS]))
    adapter = skada.KMMReweightAdapter(gamma=1 / width)

    def classify(adapted):
        weights = adapted[1]["sample_weight"][: len(race.Xs)]
        model = fit_linear(race.Xs, race.ys, 10, cost=0.01, weights=weights / weights.mean())
        return linear_scores(model, race.Xt).argmax(axis=1)

    race.agreement(KMM(cost=0.01), adapter, classify, measured=1.3)
    # skada's Frank-Wolfe steps stop short of the minimum, so some labels differ.
    kernel, pull = kernel_terms(race.Xs, race.Xt, 1.0)
    ours, skadas = (
        weights @ (kernel @ weights / 2 - pull)
        for weights in (matching_weights(kernel, pull, 1000, 500), adapter.source_weights_)
    )
    assert ours <= skadas
    assert ours == pytest.approx(skadas, rel=0.01)
