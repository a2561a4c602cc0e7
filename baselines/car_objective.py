"""CAR's objective, its gradient, and the descent on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from viewshift.baselines.consensus_svm import Anchor, agreement
from viewshift.sharing import shared_stage
from viewshift.types import Booleans, Floats

# Small enough for a block of rebuilt rows to stay in the processor's cache.
BLOCK_VALUES = 2**16

Weights = list[list[Floats]]
"""For each view: W1 (d x k), b1, W2 (k x d), b2, and the head c (k x C)."""


@dataclass(frozen=True)
class Objective:
    """sum |x - xhat|^2 + a (cross-entropy + g |c|^2) - b sum |pbar|^2 + g |W, b|^2.

    Sums run over the views that a row has. pbar is a target row's mean head.
    """

    views: Sequence[Floats]
    """n x d_v, source rows first. Products are taken in their precision."""
    present: Booleans
    members: Floats
    """The source's one-hot labels."""
    label_weight: float
    consensus_weight: float
    weight_decay: float
    centres: Sequence[Floats]
    """b1 is the bias for inputs less these. That is the same model, but without it descent from a
    random start drives every code of a wide view to 0 or 1."""
    anchor: Anchor | None = None

    def uncentred(self, weights: Weights) -> Weights:
        """The same weights, with b1 as the bias for the inputs themselves."""
        pairs = zip(weights, self.centres, strict=True)
        return [[W, bias - centre @ W, *rest] for (W, bias, *rest), centre in pairs]

    def __call__(self, weights: Weights) -> tuple[float, Weights]:
        """The loss and its gradient."""
        weights = [[part.astype(self.views[0].dtype) for part in view] for view in weights]
        codes = list(map(encode, self.uncentred(weights), self.views))
        loss, logit_grads = self._heads(
            np.array([h @ w[-1] for h, w in zip(codes, weights, strict=True)])
        )
        gradient = []
        for view, X, h, centre, has, logit_grad in zip(
            weights, self.views, codes, self.centres, self.present.T, logit_grads, strict=True
        ):
            _, _, decoder, offset, head = view
            error, code_grad, decoder_grad = _reconstruction(X, has, h, decoder, offset)
            loss += error
            inner = (code_grad + logit_grad @ head.T) * h * (1 - h)
            bias_grad = inner.sum(axis=0)
            encoder_grads = [(inner.T @ X).T - np.outer(centre, bias_grad), bias_grad]
            grads = [*encoder_grads, decoder_grad[:-1], decoder_grad[-1], h.T @ logit_grad]
            decays = [self.weight_decay] * 4 + [self.weight_decay * self.label_weight]
            for total, part, decay in zip(grads, view, decays, strict=True):
                loss += decay * float(np.vdot(part, part))
                total += 2 * decay * part
            gradient.append(grads)
        return loss, gradient

    def _heads(self, logits: Floats) -> tuple[float, Floats]:
        """The label and consensus terms, and their gradient in the V x n x C logits."""
        if not (self.label_weight or self.consensus_weight):
            return 0.0, np.zeros_like(logits)
        n_source = len(self.members)
        logs = log_softmax(logits, axis=2)
        source, target = np.split(np.exp(logs), [n_source], axis=1)
        counted = self.label_weight * self.present[:n_source].T[:, :, None]
        shares = view_shares(self.present[n_source:]).T[:, :, None]
        mean = (shares * target).sum(axis=0)
        loss = -(counted * self.members * logs[:, :n_source]).sum()
        rewards, towards = agreement(mean.T, self.anchor)
        loss -= self.consensus_weight * rewards.sum()
        pull = -2 * self.consensus_weight * shares * towards.T * target
        grads = [counted * (source - self.members), pull - target * pull.sum(2, keepdims=True)]
        return float(loss), np.concatenate(grads, axis=1).astype(logits.dtype)


def _reconstruction(
    X: Floats, present: Booleans, codes: Floats, decoder: Floats, offset: Floats
) -> tuple[float, Floats, Floats]:
    """sum |x - sig(h W2 + b2)|^2 over the rows present; its gradients in h, and in W2 above b2."""
    inputs = np.column_stack([codes, np.ones(len(codes), X.dtype)])
    negated, back = -np.vstack([decoder, offset]), np.ascontiguousarray(decoder.T)
    error, code_grad, layer_grad = 0.0, np.empty_like(codes), np.zeros_like(negated)
    height = max(32, BLOCK_VALUES // X.shape[1])
    for start in range(0, len(X), height):
        rows = slice(start, start + height)
        rebuilt = _sigmoid_of_minus(inputs[rows] @ negated)
        grad = rebuilt - X[rows]
        grad[~present[rows]] = 0
        error += float(np.vdot(grad, grad))
        grad *= rebuilt
        grad *= np.subtract(1, rebuilt, out=rebuilt)
        code_grad[rows] = grad @ back
        layer_grad += inputs[rows].T @ grad
    return error, 2 * code_grad, 2 * layer_grad


@shared_stage
def reconstructing(
    views: Sequence[Floats],
    present: Booleans,
    centres: Sequence[Floats],
    start: Weights,
    n_iterations: int,
) -> Weights:
    """`descend` on the reconstruction alone, which needs no labels and no weights of terms."""
    plain = Objective(views, present, np.empty((0, 0)), 0, 0, 0, centres)
    return descend(plain, start, n_iterations)


def descend(
    objective: Objective,
    start: Weights,
    n_iterations: int,
    record: Callable[[int, Weights, float], None] | None = None,
) -> Weights:
    """L-BFGS from `start`. `record` is given each iteration's number, weights and loss."""
    ends = np.cumsum([part.size for view in start for part in view])[:-1]
    iterations = count(1)

    def pack(weights: Weights) -> Floats:
        return np.concatenate([part.ravel() for view in weights for part in view], dtype=float)

    def unpack(vector: Floats) -> Weights:
        pieces = iter(np.split(vector.copy(), ends))
        return [[next(pieces).reshape(part.shape) for part in view] for view in start]

    def evaluate(vector: Floats) -> tuple[float, Floats]:
        loss, gradient = objective(unpack(vector))
        return loss, pack(gradient)

    def listen(intermediate_result: Any) -> None:
        if record is not None:
            record(next(iterations), unpack(intermediate_result.x), float(intermediate_result.fun))

    options = {"maxiter": n_iterations}
    result = minimize(
        evaluate, pack(start), jac=True, method="L-BFGS-B", callback=listen, options=options
    )
    return unpack(result.x)


def random_weights(width: int, k: int, n_classes: int, rng: np.random.Generator) -> list[Floats]:
    bound = np.sqrt(6 / (width + k + 1))
    encoder, decoder = (rng.uniform(-bound, bound, shape) for shape in ((width, k), (k, width)))
    return [encoder, np.zeros(k), decoder, np.zeros(width), np.zeros((k, n_classes))]


def encode(view: Sequence[Floats], X: Floats) -> Floats:
    """h = sig(x W1 + b1)."""
    return _sigmoid_of_minus(X @ -view[0] - view[1])


def view_shares(present: Booleans) -> Floats:
    """n x V: equal shares for the views that a row has, or for all if it has none."""
    counted = present | ~present.any(axis=1, keepdims=True)
    return np.asarray(counted / counted.sum(axis=1, keepdims=True))


def _sigmoid_of_minus(values: Floats) -> Floats:
    """1 / (1 + exp(values)), in place. NumPy vectorises that, and an overflow rightly gives 0."""
    with np.errstate(over="ignore", under="ignore"):
        np.exp(values, out=values)
    values += 1
    return np.asarray(np.divide(1, values, out=values))
