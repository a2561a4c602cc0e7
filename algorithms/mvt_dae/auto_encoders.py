"""Stage 4: two auto-encoders that share their middle layers.

source codes (KQ) -> source_encoder -> label -> rebuild -> source_decoder -> KQ
pooled codes (Q)  -> target_encoder -> label -> rebuild -> target_decoder -> Q
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from viewshift.algorithms.mvt_dae.jmmd import jmmd, signed_weights
from viewshift.numerics.networks import (
    Dense,
    Layers,
    Network,
    apply_layer,
    cross_entropy,
    random_layers,
    through_relu,
    through_softmax,
)
from viewshift.types import Floats, Side


class Batch(NamedTuple):
    """n rows of each domain."""

    codes: Tensor
    """n x K x Q, of the source."""
    present: Tensor
    """n x K: 1 where the source row has the view."""
    members: Tensor
    """n x C: the source's labels, one-hot."""
    pooled_target: Tensor
    """n x Q."""
    guesses: Tensor | None = None
    """n x C, for self-training: the weight of each class in each target row's cross-entropy."""


def starting_layers(
    n_views: int, n_atoms: int, n_units: int, n_classes: int, rng: np.random.Generator
) -> Layers:
    shapes = {
        "source_encoder": (n_views * n_atoms, n_units),
        "target_encoder": (n_atoms, n_units),
        "label": (n_units, n_classes),
        "rebuild": (n_classes, n_units),
        "source_decoder": (n_units, n_views * n_atoms),
        "target_decoder": (n_units, n_atoms),
    }
    return random_layers(shapes, rng)


def encode(layers: Layers, inputs: Floats, domain: Side) -> Floats:
    """The embedding of a source's concatenated codes, or of a target's pooled ones."""
    return np.maximum(apply_layer(layers[f"{domain}_encoder"], inputs), 0)


def class_probabilities(layers: Layers, inputs: Floats, domain: Side) -> Floats:
    return np.asarray(softmax(apply_layer(layers["label"], encode(layers, inputs, domain)), axis=1))


class JointAutoEncoders:
    """The loss of one batch and its gradient, in one pass through the shared layers.

    The rows of that pass are stacked: the source's, then (if `anchored`) the pooled source's
    through the target encoder, then the target's. All but the last n have labels, and JMMD
    compares the last n with the n before them.
    """

    def __init__(self, network: Network, batch_size: int, anchored: bool) -> None:
        self.layers, self.anchored = network.layers, anchored
        self.pair_weights = signed_weights(batch_size, network.values.device)

    def set_gradient(self, batch: Batch, jmmd_weight: float, measure: bool) -> dict[str, float]:
        """Fill the network's gradient. If `measure`, also return the terms of the loss."""
        layers, n = self.layers, batch.codes.shape[0]
        pooled, members = batch.pooled_target, batch.members
        if self.anchored:
            pooled = torch.cat([reduce(torch.maximum, batch.codes.unbind(dim=1)), pooled])
            members = torch.cat([members, members])
        embedding = torch.cat(
            [layers["source_encoder"](batch.codes.flatten(1)), layers["target_encoder"](pooled)]
        ).relu_()
        logits = layers["label"](embedding)
        probabilities, scores = logits.softmax(dim=1), logits.relu()
        rebuilt = layers["rebuild"](scores).relu_()
        source_errors = decoding_errors(layers["source_decoder"], rebuilt[:n], batch.codes)
        source_errors *= batch.present.unsqueeze(2)
        target_errors = decoding_errors(layers["target_decoder"], rebuilt[-n:], batch.pooled_target)
        compared = slice(-2 * n, None)
        discrepancy, (to_embedding, to_probabilities, to_rebuilt) = jmmd(
            [embedding[compared], probabilities[compared], rebuilt[compared]], self.pair_weights
        )

        n_values = batch.pooled_target.numel()
        terms = {}
        if measure:
            terms = {
                "source_reconstruction": float(source_errors.square().sum()) / n_values,
                "target_reconstruction": float(target_errors.square().sum()) / n_values,
                "classification": cross_entropy(logits[:-n], members) * len(members) / n,
                "jmmd": float(discrepancy),
            }
            if batch.guesses is not None:
                terms["self_training"] = cross_entropy(logits[-n:], batch.guesses)

        slope = torch.zeros_like(rebuilt)
        slope[:n] = layers["source_decoder"].backward(source_errors.flatten(1).mul_(2 / n_values))
        slope[-n:] = layers["target_decoder"].backward(target_errors.mul_(2 / n_values))
        slope[compared].add_(to_rebuilt, alpha=jmmd_weight)
        slope = through_relu(layers["rebuild"].backward(through_relu(slope, rebuilt)), scores)
        slope[:-n].add_(probabilities[:-n] - members, alpha=1 / n)
        if batch.guesses is not None:
            trust = batch.guesses.sum(dim=1, keepdim=True)
            slope[-n:].add_(probabilities[-n:] * trust - batch.guesses, alpha=1 / n)
        to_logits = through_softmax(to_probabilities, probabilities[compared])
        slope[compared].add_(to_logits, alpha=jmmd_weight)
        slope = layers["label"].backward(slope)
        slope[compared].add_(to_embedding, alpha=jmmd_weight)
        slope = through_relu(slope, embedding)
        layers["source_encoder"].learn(slope[:n])
        layers["target_encoder"].learn(slope[n:])
        return terms


def decoding_errors(decoder: Dense, rebuilt: Tensor, codes: Tensor) -> Tensor:
    return decoder(rebuilt).view_as(codes).sub_(codes)
