import numpy as np
import pytest
import torch

from viewshift.numerics.networks import Network, batches_of, is_stage, random_layers

CPU = torch.device("cpu")


def test_update_is_adam_with_the_papers_settings():
    rng = np.random.default_rng(0)
    network = Network(random_layers({"a": (4, 3), "b": (3, 2)}, rng), CPU)
    weights, mean, square = network.values.numpy().astype(float), 0, 0
    for step in range(1, 8):
        gradient = rng.normal(scale=1e-4, size=len(weights))
        network.gradient.copy_(torch.from_numpy(gradient))
        network.update(0.01, weight_decay=1e-4)
        gradient += 2e-4 * weights
        mean, square = 0.9 * mean + 0.1 * gradient, 0.98 * square + 0.02 * gradient**2
        weights -= 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.98**step)) + 1e-5)
    np.testing.assert_allclose(network.values, weights, atol=1e-6)
    np.testing.assert_allclose(network.arrays()["b"].ravel(), weights[15:], atol=1e-6)


def test_batches_use_every_row_before_any_again():
    batches = batches_of([np.arange(10), -np.arange(10)], 4, 5, np.random.default_rng(0), CPU)
    draws, negated = np.hstack(list(batches)).tolist()
    assert negated == [-row for row in draws]
    assert sorted(draws[:10]) == sorted(draws[10:]) == list(range(10))
    assert draws[:10] != draws[10:]


@pytest.mark.parametrize("n_steps", [1, 7, 20, 33, 400])
def test_there_are_at_most_twenty_stages_and_the_last_step_ends_one(n_steps):
    stages = [step for step in range(1, n_steps + 1) if is_stage(step, n_steps)]
    assert len(stages) == min(n_steps, 20)
    assert stages[-1] == n_steps
