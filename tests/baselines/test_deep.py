"""The deep baselines: the shared network and loop, and each loss against its literal form."""

import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import entropy
from torch import nn

from tests.synthetic import shifted_blobs
from viewshift.baselines import CDAN, DANN, DSAN, MCC, SHOT, DeepCORAL
from viewshift.baselines.cdan import multilinear_map
from viewshift.baselines.deep import DomainBatch
from viewshift.baselines.deep_network import (
    Bottleneck,
    ColumnWeights,
    RowWeights,
    _reined_in,
    descend,
)
from viewshift.baselines.shot import information_loss, nearest_centre_labels
from viewshift.errors import NotApplicableError
from viewshift.numerics.networks import apply_layer

CPU = torch.device("cpu")
SMALL = {"n_units": 16, "batch_size": 24, "max_iter": 60, "random_state": 0}
LONGER = SMALL | {"max_iter": 150, "learning_rate": 0.1}
Xs, ys, Xt, yt = shifted_blobs()

rng = np.random.default_rng(0)
FEATURES, LOGITS = rng.random((16, 6), np.float32), 2 * rng.standard_normal((16, 4), np.float32)
LABELS = np.array([0, 0, 1, 1, 1, 2, 2, 0])
PROBABILITIES = softmax(LOGITS, axis=1)
RAMP = 2 / (1 + np.exp(-10 * 0.2)) - 1


def network(source=Xs, n_units=6, n_classes=4):
    return Bottleneck(source, source[:5], n_units, n_classes, np.random.default_rng(0), CPU)


def penalty_on_a_batch(model):
    features, logits = (torch.tensor(part, requires_grad=True) for part in (FEATURES, LOGITS))
    batch = DomainBatch(features, logits, torch.tensor(LABELS), progress=0.2)
    penalty = model.set_params(n_units=6)._penalty(network())
    return penalty.of(batch), batch, penalty.parameters


# A loss this many times as steep has its gradient shortened, or not.
@pytest.mark.parametrize("steepness", [1, 100])
@pytest.mark.parametrize(("width", "layer"), [(12, ColumnWeights), (90, RowWeights)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_training_is_that_of_torch_s_own_layers(form, width, layer, steepness):
    Xs, ys, _, _ = shifted_blobs(widths=width)
    ours, labels = network(form(Xs)), torch.tensor(ys)
    assert isinstance(ours.first, layer)
    theirs = nn.Sequential(
        nn.Linear(width, 6, False), nn.BatchNorm1d(6), nn.ReLU(), nn.Linear(6, 4)
    )
    theirs[1].momentum = None
    theirs[0].weight.data = ours.first.weights().T.clone()
    theirs[3].weight.data = ours.head.weights.detach().T.clone()
    theirs[3].bias.data = ours.head.bias.detach().clone()
    inputs = torch.tensor((Xs - ours.centre) / ours.scale, dtype=torch.float32)
    velocities = [torch.zeros_like(values) for values in theirs.parameters()]
    for step in range(10):
        theirs.zero_grad()
        (steepness * nn.functional.cross_entropy(theirs(inputs), labels)).backward()
        nn.utils.clip_grad_norm_(theirs.parameters(), 10)
        for values, velocity in zip(theirs.parameters(), velocities, strict=True):
            gradient = values.grad + 0.01 * values.data
            velocity.mul_(0.9).add_(gradient)
            values.data -= 0.1 * (1 + step) ** -0.75 * (gradient + 0.9 * velocity)

    def loss_at(progress):
        logits = ours.head(ours.features(ours.source_rows))
        return {"loss": steepness * nn.functional.cross_entropy(logits, labels)}

    stages = descend(loss_at, ours, ours.head.parameters, 10, 0.1, 0.01)
    assert [step for step, _ in stages] == [2, 4, 6, 8, 10]
    layers = ours.arrays()
    found = apply_layer(layers["label"], np.maximum(apply_layer(layers["features"], Xs), 0))
    assert found == pytest.approx(theirs.eval()(inputs).detach().numpy(), abs=1e-4)
    assert ours.target_outputs()[1] == pytest.approx(found[:5], abs=1e-4)


def test_a_row_is_shortened_to_three_times_the_upper_quartile():
    lengths = np.append(np.random.default_rng(0).random(9), 50)
    assert _reined_in(lengths) == pytest.approx([*lengths[:9], 3 * np.quantile(lengths, 0.75)])


@pytest.mark.parametrize(
    "model",
    [DANN(weight=0.5), CDAN(weight=0.5), CDAN(weight=0.5, entropy_weighting=True)],
    ids=repr,
)
def test_the_adversary_descends_its_log_loss_and_the_features_climb_it(model):
    found, batch, adversary = penalty_on_a_batch(model)
    inputs, weights = batch.features, np.ones(16)
    if isinstance(model, CDAN):
        pairs = zip(torch.tensor(PROBABILITIES), batch.features, strict=True)
        inputs = torch.stack([torch.kron(g, f) for g, f in pairs])
        if model.entropy_weighting:
            weights = 1 + np.exp(-entropy(PROBABILITIES, axis=1))
    W1, b1, W2, b2 = adversary
    says_source = torch.sigmoid((inputs @ W1 + b1).relu() @ W2 + b2)[:, 0]
    source, target = (torch.tensor(half / half.sum()).float() for half in np.split(weights, 2))
    expected = -(source @ says_source[:8].log() + target @ (1 - says_source[8:]).log()) / 2

    assert found.item() == pytest.approx(expected.item(), rel=1e-5)
    ours, plain = (torch.autograd.grad(loss, [batch.features, W1]) for loss in (found, expected))
    assert torch.allclose(ours[0], -0.5 * RAMP * plain[0], atol=1e-7)
    assert torch.allclose(ours[1], plain[1], atol=1e-7)


def test_the_random_multilinear_map_keeps_inner_products():
    joined, width = multilinear_map(network(n_units=200, n_classes=31))
    f, g = rng.random((5, 200), np.float32), rng.random((5, 31), np.float32)
    mapped = joined(torch.tensor(f), torch.tensor(g)).numpy()
    assert mapped.shape == (5, width) == (5, 1024)
    assert mapped @ mapped.T == pytest.approx((f @ f.T) * (g @ g.T), rel=0.3)


def test_deep_coral_s_loss_is_the_gap_between_the_scores_covariances():
    def covariance(D):
        totals = np.ones((1, len(D))) @ D
        return (D.T @ D - totals.T @ totals / len(D)) / (len(D) - 1)

    expected = np.linalg.norm(covariance(LOGITS[:8]) - covariance(LOGITS[8:])) ** 2 / (4 * 4**2)
    assert penalty_on_a_batch(DeepCORAL(weight=3))[0].item() == pytest.approx(3 * expected, 1e-5)


def test_dsan_s_loss_is_the_mean_of_the_classes_weighted_mmds():
    squared = cdist(FEATURES, FEATURES, "sqeuclidean")
    K = sum(np.exp(-squared / (squared.sum() / (16 * 15) * 2.0**power)) for power in range(-2, 3))
    gaps = []
    for c in set(LABELS) & set(PROBABILITIES[8:].argmax(axis=1)):
        s, t = (w / w.sum() for w in (c == LABELS, PROBABILITIES[8:, c]))
        gaps.append(s @ K[:8, :8] @ s + t @ K[8:, 8:] @ t - 2 * s @ K[:8, 8:] @ t)
    assert 1 < len(gaps) < 4
    assert penalty_on_a_batch(DSAN())[0].item() == pytest.approx(0.5 * RAMP * np.mean(gaps), 1e-4)


def test_mcc_s_loss_is_the_normalised_confusion_between_classes():
    Y = softmax(LOGITS[8:] / 2.5, axis=1)
    certainty = 1 + np.exp(-entropy(Y, axis=1))
    C = Y.T @ np.diag(8 * certainty / certainty.sum()) @ Y
    expected = sum(C[j, k] / C[j].sum() for j in range(4) for k in range(4) if j != k) / 4
    assert penalty_on_a_batch(MCC(weight=2))[0].item() == pytest.approx(2 * expected, 1e-5)


def test_shot_s_information_loss_is_entropy_less_diversity():
    expected = entropy(PROBABILITIES, axis=1).mean() - entropy(PROBABILITIES.mean(axis=0))
    assert information_loss(torch.tensor(LOGITS)).item() == pytest.approx(expected, 1e-5)


def test_shot_s_pseudo_labels_come_from_soft_then_hard_centres():
    features, members = rng.normal(size=(200, 3)), rng.dirichlet(np.ones(4), 200)
    rows = np.column_stack([features, np.ones(200)])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    soft = [np.average(rows, axis=0, weights=members[:, c]) for c in range(4)]
    first = cdist(rows, soft, "cosine").argmin(axis=1)
    second = cdist(rows, [rows[first == c].mean(axis=0) for c in range(4)], "cosine").argmin(axis=1)
    assert (first != second).any()
    assert np.array_equal(nearest_centre_labels(features, members), second)


def test_shot_s_classifier_owes_nothing_to_the_target():
    one, other = (SHOT(**SMALL).fit(Xs, ys, X_target=X).layers_ for X in (Xt, 2 * Xt[:30]))
    assert np.array_equal(one["label"], other["label"])
    assert not np.allclose(one["features"], other["features"])


def test_with_no_weight_the_penalties_leave_the_same_network():
    first, *rest = (
        method(weight=0, **SMALL).fit(Xs, ys, X_target=Xt).predict_proba(Xt)
        for method in (DeepCORAL, DSAN, MCC)
    )
    assert np.allclose(rest, first, atol=1e-5)


@pytest.mark.parametrize("method", [DeepCORAL, DSAN, MCC])
def test_more_weight_leaves_less_of_the_penalty(method):
    Xs, ys, Xt, _ = shifted_blobs(shift=1.5, noise=1)
    light, heavy = (
        method(weight=weight, **LONGER).fit(Xs, ys, X_target=Xt).history_[-1]["penalty"] / weight
        for weight in (1e-3, 1)
    )
    assert heavy < 0.8 * light


@pytest.mark.parametrize("method", [DANN, CDAN])
def test_reversal_keeps_the_adversary_guessing(method):
    Xs, ys, Xt, _ = shifted_blobs(shift=1.5, noise=1)
    unopposed, opposed = (
        method(weight=weight, **LONGER).fit(Xs, ys, X_target=Xt).history_[-1]["penalty"]
        for weight in (0, 1)
    )
    assert opposed > unopposed + 0.1


@pytest.mark.parametrize(("factor", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e8)])
def test_the_features_unit_and_origin_do_not_matter(factor, offset):
    moved_source, moved_target = factor * Xs + offset, factor * Xt + offset
    model = MCC(**SMALL).fit(moved_source, ys, X_target=moved_target)
    assert np.mean(model.predict(moved_target) == yt) > 0.95


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("method", [DeepCORAL, SHOT])
def test_a_spike_in_the_target_spoils_no_other_row(method, form):
    spiked = Xt.copy()
    spiked[0, 0] = 1e6
    model = method(**SMALL).fit(form(Xs), ys, X_target=form(spiked))
    assert model.score(Xt[1:], yt[1:]) > 0.95


def test_divergence_is_refused_not_scored():
    with pytest.raises(NotApplicableError, match="Lower learning_rate"):
        DeepCORAL(learning_rate=1e30, **SMALL).fit(Xs, ys, X_target=Xt)
