"""The auto-encoders in their plain form: one module per view, one kernel per layer, autograd."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from viewshift.algorithms.mvt_dae.auto_encoders import Batch, bandwidth
from viewshift.views import pooled


def random_batch(n_rows, n_views, n_atoms, n_classes, rng):
    present = rng.random((n_rows, n_views)) < 0.8
    codes = rng.normal(size=(n_rows, n_views, n_atoms)) * present[:, :, None]
    members = np.eye(n_classes)[rng.integers(n_classes, size=n_rows)]
    pooled_target = rng.normal(0.5, size=(n_rows, n_atoms))
    parts = (codes, present, pooled(codes, present), members, pooled_target)
    return Batch(*(torch.tensor(part, dtype=torch.float32) for part in parts))


def linear(weights, bias=None):
    module = nn.Linear(*weights.shape, bias=bias is not None)
    module.weight.data = torch.tensor(weights.T).contiguous()
    if bias is not None:
        module.bias.data = torch.tensor(bias)
    return module


def joint_discrepancy(source_layers, target_layers):
    kernel, n = 1, len(source_layers[0])
    for pair in zip(source_layers, target_layers, strict=True):
        rows = torch.cat(pair)
        lengths = rows.square().sum(dim=1)
        distances = lengths[:, None] + lengths - 2 * rows @ rows.T
        kernel = kernel * torch.exp(-distances / bandwidth(rows.detach()))
    return kernel[:n, :n].mean() + kernel[n:, n:].mean() - 2 * kernel[:n, n:].mean()


class EagerAutoEncoders(nn.Module):
    def __init__(self, layers, n_views, anchored):
        super().__init__()
        self.anchored = anchored
        encoder, decoder = layers["source_encoder"], layers["source_decoder"]
        self.encoders = nn.ModuleList(map(linear, np.vsplit(encoder[:-1], n_views)))
        self.encoder_bias = nn.Parameter(torch.tensor(encoder[-1]))
        self.decoders = nn.ModuleList(linear(W[:-1], W[-1]) for W in np.hsplit(decoder, n_views))
        for name in ("target_encoder", "label", "rebuild", "target_decoder"):
            setattr(self, name, linear(layers[name][:-1], layers[name][-1]))

    def middle(self, encoded):
        embedding = encoded.relu()
        logits = self.label(embedding)
        return logits, (embedding, logits.relu(), self.rebuild(logits.relu()).relu())

    def forward(self, batch):
        codes = batch.codes.unbind(dim=1)
        encoded = sum(encode(view) for encode, view in zip(self.encoders, codes, strict=True))
        logits, source = self.middle(encoded + self.encoder_bias)
        target_logits, target = self.middle(self.target_encoder(batch.pooled_target))
        rebuilt = self.target_decoder(target[2]).relu()
        terms = {
            "source_reconstruction": sum(
                ((decode(source[2]).relu() - codes[v]).square() * batch.present[:, [v]]).mean()
                for v, decode in enumerate(self.decoders)
            ),
            "target_reconstruction": functional.mse_loss(rebuilt, batch.pooled_target),
            "classification": functional.cross_entropy(logits, batch.members),
        }
        if batch.pseudo_labels is not None:
            terms["self_training"] = functional.cross_entropy(target_logits, batch.pseudo_labels)
        if self.anchored:
            logits, _ = self.middle(self.target_encoder(batch.pooled_source))
            terms["classification"] += functional.cross_entropy(logits, batch.members)
        return terms | {"jmmd": joint_discrepancy(source, target)}

    def backward(self, batch, jmmd_weight):
        terms = self(batch)
        weighted = terms | {"jmmd": jmmd_weight * terms["jmmd"]}
        sum(weighted.values()).backward()
        return terms

    def gradients(self):
        """Laid out as the product's layers are."""

        def of(module):
            return torch.vstack([module.weight.grad.T, module.bias.grad])

        encoder = [module.weight.grad.T for module in self.encoders]
        shared = ("target_encoder", "label", "rebuild", "target_decoder")
        return {name: of(getattr(self, name)) for name in shared} | {
            "source_encoder": torch.vstack([*encoder, self.encoder_bias.grad]),
            "source_decoder": torch.hstack([of(module) for module in self.decoders]),
        }
