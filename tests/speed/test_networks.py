"""The methods that train small networks, against skada and against release 0.1.0."""

import pickle

import numpy as np
import pytest
import torch
from torch import nn

from tests.synthetic import shifted_blobs
from viewshift.baselines import DANN

pytestmark = pytest.mark.speed

TIMED_FIT = """
import pathlib, pickle, pkgutil, sys, time

location, params, (Xs, ys, Xt, yt) = pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())
model = pkgutil.resolve_name(f"viewshift.{location}")(random_state=0, **params)
started = time.process_time()
accuracy = model.fit(Xs, ys, X_target=Xt).score(Xt, yt)
print(time.process_time() - started, accuracy)
"""
# The source's rows, the target's, and the views' widths.
COREL, SENSORS = (480, 400, (512, 2048, 384)), (1000, 1000, (13, 13, 13, 13))
MVT_DAE = "algorithms.mvt_dae.estimator:MVTDAE"


@pytest.mark.parametrize(
    ("location", "params", "shape", "measured"),
    [
        pytest.param(MVT_DAE, {}, COREL, 1.1, id="mvt-dae, wide"),
        pytest.param(MVT_DAE, {}, SENSORS, 1.6, id="mvt-dae, narrow"),
        pytest.param("baselines.fine_tune:FineTune", {}, COREL, 1.4, id="fine-tune"),
        pytest.param("baselines.car:CAR", {}, COREL, 1.2, id="car"),
    ],
)
def test_a_fit_against_the_release(
    current, released, hold, tmp_path, location, params, shape, measured
):
    job = tmp_path / "job.pickle"
    job.write_bytes(pickle.dumps((location, params, tuple(shifted_blobs(*shape, shift=0.2)))))
    (seconds, accuracy), (old_seconds, old_accuracy) = (
        map(float, code.script(TIMED_FIT, job).stdout.split()) for code in (current, released)
    )
    assert accuracy == pytest.approx(old_accuracy, abs=0.01)
    hold(seconds, old_seconds, measured, slack=0.3)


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
