"""Stage 4: two auto-encoders that share their middle layers, with their loss and training.

source codes (KQ) -> source_encoder -> label -> rebuild -> source_decoder -> KQ
pooled codes (Q)  -> target_encoder -> label -> rebuild -> target_decoder -> Q
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from viewshift.numerics.networks import (
    Layers,
    Network,
    apply_layer,
    batches_of,
    cross_entropy,
    is_stage,
    random_layers,
    through_relu,
)
from viewshift.sharing import shared_steps
from viewshift.types import Booleans, Floats, Side

BANDWIDTH_ROWS = 16
# Under this, distances are rounding errors, which dividing by them would blow up.
LEAST_BANDWIDTH = 1e-6
Stages: TypeAlias = Iterator[tuple[dict[str, float], Layers]]
"""After each twentieth of the steps: the step and the terms of its loss, and the weights."""


class Batch(NamedTuple):
    """n rows of each domain."""

    codes: Tensor
    """n x K x Q, of the source."""
    present: Tensor
    """n x K: 1 where the source row has the view."""
    pooled_source: Tensor
    """n x Q."""
    members: Tensor
    """n x C: the source's labels, one-hot."""
    pooled_target: Tensor
    """n x Q."""
    pseudo_labels: Tensor | None = None
    """n x C, for self-training: the weight of each class in each target row's cross-entropy."""


class Schedule(NamedTuple):
    n_steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    jmmd_weight: float
    anchored: bool
    device: str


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

    The rows of that pass are stacked: n of the source, n of the target and, if `anchored`, the
    source's pooled codes through the target's encoder. Those last are only classified.
    """

    def __init__(self, network: Network, batch_size: int, anchored: bool) -> None:
        self.layers, self.anchored = network.layers, anchored
        self.pair_weights = signed_weights(batch_size, network.values.device)

    def set_gradient(self, batch: Batch, jmmd_weight: float, measure: bool) -> dict[str, float]:
        """Fill the network's gradient. If `measure`, also return the terms of the loss."""
        layers, n = self.layers, batch.codes.shape[0]
        source, target, both, anchors = slice(n), slice(n, 2 * n), slice(2 * n), slice(2 * n, None)
        pooled = batch.pooled_target
        if self.anchored:
            pooled = torch.cat([pooled, batch.pooled_source])
        embedding = torch.cat(
            [layers["source_encoder"](batch.codes.flatten(1)), layers["target_encoder"](pooled)]
        ).relu_()
        logits = layers["label"](embedding)
        scores = logits[both].relu()
        rebuilt = layers["rebuild"](scores).relu_()
        source_outputs = layers["source_decoder"](rebuilt[source]).relu_()
        target_outputs = layers["target_decoder"](rebuilt[target]).relu_()
        source_errors = source_outputs.view_as(batch.codes) - batch.codes
        source_errors *= batch.present.unsqueeze(2)
        target_errors = target_outputs - batch.pooled_target
        discrepancy, (to_embedding, to_scores, to_rebuilt) = jmmd(
            [embedding[both], scores, rebuilt], self.pair_weights
        )

        n_values = batch.pooled_target.numel()
        labelled = [source, anchors] if self.anchored else [source]
        terms = {}
        if measure:
            terms = {
                "source_reconstruction": float(source_errors.square().sum()) / n_values,
                "target_reconstruction": float(target_errors.square().sum()) / n_values,
                "classification": sum(cross_entropy(logits[r], batch.members) for r in labelled),
                "jmmd": float(discrepancy),
            }
            if batch.pseudo_labels is not None:
                terms["self_training"] = cross_entropy(logits[target], batch.pseudo_labels)

        to_outputs = through_relu(source_errors.flatten(1), source_outputs).mul_(2 / n_values)
        from_source = layers["source_decoder"].backward(to_outputs)
        to_outputs = through_relu(target_errors, target_outputs).mul_(2 / n_values)
        grad = torch.cat([from_source, layers["target_decoder"].backward(to_outputs)])
        grad = through_relu(grad.add_(to_rebuilt, alpha=jmmd_weight), rebuilt)
        grad = layers["rebuild"].backward(grad).add_(to_scores, alpha=jmmd_weight)

        to_logits = logits.softmax(dim=1)
        for rows in labelled:
            to_logits[rows].sub_(batch.members)
        if batch.pseudo_labels is None:
            to_logits[target].zero_()
        else:
            to_logits[target].mul_(batch.pseudo_labels.sum(dim=1, keepdim=True)).sub_(
                batch.pseudo_labels
            )
        to_logits.div_(n)[both].add_(through_relu(grad, scores))
        grad = layers["label"].backward(to_logits)
        grad[both].add_(to_embedding, alpha=jmmd_weight)
        grad = through_relu(grad, embedding)
        layers["source_encoder"].learn(grad[source])
        layers["target_encoder"].learn(grad[n:])
        return terms


def bandwidth(layer: Tensor) -> Tensor:
    """The median squared distance among about 16 evenly spaced rows, which span both domains.

    The rows of a batch are in random order, so these pairs are a fair sample of all.
    """
    sample = layer[:: max(layer.shape[0] // BANDWIDTH_ROWS, 1)]
    return torch.pdist(sample).median().square_().clamp_(min=LEAST_BANDWIDTH)


def signed_weights(batch_size: int, device: torch.device) -> Tensor:
    """e e', where e is 1 / n for the n source rows of a batch and -1 / n for its target rows."""
    signs = torch.tensor([1.0, -1.0], device=device).repeat_interleave(batch_size) / batch_size
    return torch.outer(signs, signs)


def jmmd(layers: Sequence[Tensor], weights: Tensor) -> tuple[Tensor, Sequence[Tensor]]:
    """The joint MMD (Long, Zhu, Wang and Jordan, ICML 2017), and its gradient in each layer h_l.

    It is sum_ij weights_ij prod_l exp(-|h_li - h_lj|^2 / b_l).

    The product of Gaussian kernels is one Gaussian kernel on z = [h_l / sqrt(b_l)], the layers
    side by side. With P = weights * kernel, the gradient in z is 4 (P z - diag(P 1) z). The
    bandwidths b_l count as constants.
    """
    widths = [layer.shape[1] for layer in layers]
    scales = torch.cat([bandwidth(layer).expand(layer.shape[1]) for layer in layers]).rsqrt_()
    joint = torch.cat(list(layers), dim=1)
    joint.sub_(joint.mean(dim=0)).mul_(scales)
    terms = torch.mm(joint, joint.T)
    halves = terms.diagonal() * 0.5
    terms.sub_(halves).sub_(halves.unsqueeze(1)).mul_(2).clamp_(min=-50, max=0).exp_().mul_(weights)
    totals = terms.sum(dim=1)
    terms.diagonal().sub_(totals)
    grad = torch.mm(terms, joint).mul_(scales.mul_(4))
    return totals.sum(), grad.split_with_sizes(widths, dim=1)


@torch.inference_mode()
def train(start: Layers, batches: Iterable[Batch], schedule: Schedule) -> Stages:
    """One step for each batch."""
    network = Network(start, torch.device(schedule.device))
    auto_encoders = JointAutoEncoders(network, schedule.batch_size, schedule.anchored)
    for step, batch in enumerate(batches, start=1):
        measure = is_stage(step, schedule.n_steps)
        losses = auto_encoders.set_gradient(batch, schedule.jmmd_weight, measure)
        network.update(schedule.learning_rate, schedule.weight_decay)
        if losses:
            yield {"step": step, **losses}, network.arrays()


@shared_steps
def train_on_codes(
    start: Layers,
    source: Sequence[Floats | Booleans],
    pooled_target: Floats,
    schedule: Schedule,
    rng: np.random.Generator,
) -> Stages:
    """`train` on random rows. `source` holds the first four fields of a `Batch`, for every row."""
    draw = schedule.batch_size, schedule.n_steps, rng, torch.device(schedule.device)
    pairs = zip(batches_of(source, *draw), batches_of([pooled_target], *draw), strict=True)
    return train(start, (Batch(*labelled, *target) for labelled, target in pairs), schedule)
