"""Small fully connected networks, trained by Adam with hand-derived gradients.

At these sizes autograd costs more than the arithmetic, and making an optimiser of torch.optim
imports a compiler, which takes longer than a fit. The tests check every gradient against autograd.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from viewshift.types import Booleans, Floats, Matrix

Layers: TypeAlias = dict[str, Floats]
"""Each layer's (inputs + 1) x outputs weights, by name. The last row is the bias."""

# Adam's settings in the MVT-DAE paper.
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.98, 1e-5


class Dense:
    """x W + b. Its weights and their gradient are slices of a `Network`'s vectors."""

    def __init__(self, values: Tensor, gradient: Tensor) -> None:
        self.values = values
        self.weights, self.bias = values[:-1], values[-1]
        self.weights_gradient, self.bias_gradient = gradient[:-1], gradient[-1]
        self.transposed = self.weights.T

    def __call__(self, inputs: Tensor) -> Tensor:
        self.inputs = inputs
        return torch.addmm(self.bias, inputs, self.weights)

    def learn(self, grad: Tensor) -> None:
        """Set the weights' gradient, from the loss's gradient in the last call's outputs."""
        torch.mm(self.inputs.T, grad, out=self.weights_gradient)
        torch.sum(grad, dim=0, out=self.bias_gradient)

    def backward(self, grad: Tensor) -> Tensor:
        """`learn`, and return the loss's gradient in the last call's inputs."""
        self.learn(grad)
        return torch.mm(grad, self.transposed)


class Network:
    """Named layers whose weights share one vector, so that Adam updates them all at once."""

    def __init__(self, layers: Layers, device: torch.device) -> None:
        self.values = to_tensor(np.concatenate([part.ravel() for part in layers.values()]), device)
        self.gradient = torch.zeros_like(self.values)
        self._mean, self._square = torch.zeros_like(self.values), torch.zeros_like(self.values)
        self._n_updates = self.values.new_zeros(())
        sizes = [part.size for part in layers.values()]
        slices = zip(
            torch.split(self.values, sizes), torch.split(self.gradient, sizes), strict=True
        )
        self.layers = {
            name: Dense(values.view(part.shape), gradient.view(part.shape))
            for (name, part), (values, gradient) in zip(layers.items(), slices, strict=True)
        }

    def update(self, rate: float, weight_decay: float) -> None:
        """One step of Adam on the loss plus `weight_decay` times the sum of squared weights."""
        adam(
            [self.values], [self.gradient], [self._mean], [self._square], [], [self._n_updates],
            lr=rate, weight_decay=2 * weight_decay, beta1=MEAN_DECAY, beta2=SQUARE_DECAY,
            eps=EPSILON, amsgrad=False, maximize=False, fused=True,
        )  # fmt: skip

    def arrays(self) -> Layers:
        return {name: layer.values.cpu().numpy().copy() for name, layer in self.layers.items()}


def random_layers(shapes: Mapping[str, tuple[int, int]], rng: np.random.Generator) -> Layers:
    """Layers of these (inputs, outputs), drawn uniformly within 1 / sqrt(inputs)."""
    return {
        name: (2 * rng.random((n_in + 1, n_out), dtype=np.float32) - 1) / n_in**0.5
        for name, (n_in, n_out) in shapes.items()
    }


def apply_layer(layer: Floats, X: Matrix) -> Floats:
    """x W + b for a fitted layer, in the precision of `X`."""
    return np.asarray(X @ layer[:-1] + layer[-1])


def to_tensor(values: Floats | Booleans, device: torch.device) -> Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float32, order="C")).to(device)


def batches_of(
    tables: Sequence[Floats | Booleans],
    batch_size: int,
    n_steps: int,
    rng: np.random.Generator,
    device: torch.device,
) -> Iterator[list[Tensor]]:
    """For each step, the same rows of every table. Each pass through the rows has a new order."""
    tensors = [to_tensor(table, device) for table in tables]
    n_rows, n_draws = len(tables[0]), n_steps * batch_size
    orders = rng.permuted(np.tile(np.arange(n_rows), (-(-n_draws // n_rows), 1)), axis=1)
    for rows in torch.from_numpy(orders.ravel()[:n_draws]).view(n_steps, batch_size).to(device):
        yield [tensor.index_select(0, rows) for tensor in tensors]


def is_stage(step: int, n_steps: int, n_stages: int = 20) -> bool:
    """Whether this step, counted from 1, ends one of `n_stages` even stages. The last one does."""
    return step * n_stages // n_steps > (step - 1) * n_stages // n_steps


def through_relu(grad: Tensor, outputs: Tensor) -> Tensor:
    """Turn the gradient in a ReLU's `outputs` into that in its inputs, in place."""
    return grad.mul_(outputs.sign())


def cross_entropy(logits: Tensor, members: Tensor) -> float:
    """The mean over rows, given one-hot labels. Its gradient in the logits is (p - members) / n."""
    return -float((logits.log_softmax(dim=1) * members).sum()) / len(logits)
