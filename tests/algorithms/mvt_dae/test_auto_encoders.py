import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist, pdist

from tests.algorithms.mvt_dae.eager import EagerAutoEncoders, random_batch
from viewshift.algorithms.mvt_dae.auto_encoders import (
    JointAutoEncoders,
    bandwidth,
    jmmd,
    signed_weights,
    starting_layers,
)
from viewshift.numerics.networks import Network

CPU = torch.device("cpu")


@pytest.mark.parametrize(("anchored", "guessing"), [(True, False), (False, False), (True, True)])
def test_losses_and_gradients_equal_autograds(anchored, guessing):
    rng = np.random.default_rng(0)
    layers = {name: 3 * part for name, part in starting_layers(3, 7, 9, 4, rng).items()}
    batch = random_batch(20, 3, 7, 4, rng)
    if guessing:
        batch = batch._replace(pseudo_labels=torch.tensor(rng.random((20, 4))).float())
    network, eager = Network(layers, CPU), EagerAutoEncoders(layers, 3, anchored)
    found = JointAutoEncoders(network, 20, anchored).set_gradient(batch, 2.5, measure=True)
    expected = eager.backward(batch, 2.5)
    assert found == pytest.approx({name: term.item() for name, term in expected.items()}, rel=1e-4)
    for name, gradient in eager.gradients().items():
        layer = network.layers[name]
        ours = torch.vstack([layer.weights_gradient, layer.bias_gradient])
        torch.testing.assert_close(ours, gradient, atol=1e-5, rtol=1e-4)


def test_jmmd_is_the_distance_between_means_under_a_product_of_kernels():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=(6, width)) for width in (5, 2)]
    kernel = np.prod(
        [np.exp(-cdist(h, h, "sqeuclidean") / np.median(pdist(h) ** 2)) for h in layers], axis=0
    )
    expected = kernel[:3, :3].mean() + kernel[3:, 3:].mean() - 2 * kernel[:3, 3:].mean()
    found, _ = jmmd([torch.tensor(h).float() for h in layers], signed_weights(3, CPU))
    assert found.item() == pytest.approx(expected, rel=1e-5)


def test_sampled_bandwidth_is_near_the_median_of_all_pairs():
    rows = np.random.default_rng(0).normal(size=(192, 64))
    assert bandwidth(torch.tensor(rows)) == pytest.approx(np.median(pdist(rows) ** 2), rel=0.1)


def test_jmmd_of_a_dead_layer_is_zero_and_has_no_grad():
    value, (grad,) = jmmd([torch.zeros(8, 3)], signed_weights(4, CPU))
    assert value == 0
    assert not grad.any()
