"""A method that trains a small network, against skada's."""

import numpy as np
import pytest
import torch
from torch import nn

from tests.synthetic import shifted_blobs
from viewshift.baselines import DANN

pytestmark = pytest.mark.speed


class Bottleneck(nn.Module):
    def __init__(self, width, n_classes):
        super().__init__()
        self.features = nn.Sequential(nn.Linear(width, 256, False), nn.BatchNorm1d(256), nn.ReLU())
        self.head = nn.Linear(256, n_classes)

    def forward(self, X, sample_weight=None):
        return self.head(self.features(X))


class Adversary(nn.Module):
    def __init__(self, reversal):
        super().__init__()
        self.reversal = reversal
        self.layers = nn.Sequential(nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 1), nn.Sigmoid())

    def forward(self, features, sample_weight=None):
        return self.layers(self.reversal.apply(features, 1.0))[:, 0]


def test_dann_against_skada(compare):
    """The same layers, batches and optimiser. 20 passes over 960 rows are our 300 steps."""
    pytest.importorskip("skorch")
    deep = pytest.importorskip("skada.deep")
    Xs, ys, Xt, yt = shifted_blobs(960, 960, widths=800, n_classes=10, noise=4)
    X, y = np.vstack([Xs, Xt]).astype(np.float32), np.r_[ys, np.full(len(Xt), -1)]
    sides = np.repeat([1, -2], len(Xs))

    def ours():
        return DANN(random_state=0).fit(Xs, ys, X_target=Xt).predict(Xt)

    def reference():
        torch.manual_seed(0)
        model = deep.DANN(
            Bottleneck(800, 10), "features", reg=0.5,
            domain_classifier=Adversary(deep.modules.GradientReversalLayer),
            batch_size=64, max_epochs=20, lr=0.03, optimizer__momentum=0.9,
            optimizer__nesterov=True, optimizer__weight_decay=1e-3, train_split=None, verbose=0,
        )  # fmt: skip
        model.fit(X, y, sample_domain=sides)
        assert sum(len(epoch["batches"]) for epoch in model.history) == DANN().max_iter
        return model.predict(X[len(Xs) :], sample_domain=sides[len(Xs) :])

    # skada's first fit imports torch's compiler, so only its faster one counts.
    for predictions in compare(ours, reference, measured=1.6, rounds=2, reference_rounds=2):
        assert np.mean(predictions == yt) > 0.8
