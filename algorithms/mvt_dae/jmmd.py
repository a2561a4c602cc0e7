"""The joint maximum mean discrepancy (Long, Zhu, Wang and Jordan, ICML 2017), and its slope."""

from collections.abc import Sequence

import torch
from torch import Tensor

BANDWIDTH_ROWS = 16
# Under this, distances are rounding errors, which dividing by them would blow up.
LEAST_BANDWIDTH = 1e-6


def bandwidth(layer: Tensor) -> Tensor:
    """The median squared distance among about 16 evenly spaced rows, which span both domains.

    The rows of a batch are in random order, so these pairs are a fair sample of all.
    """
    sample = layer[:: max(len(layer) // BANDWIDTH_ROWS, 1)]
    return torch.pdist(sample).median().square_().clamp_(min=LEAST_BANDWIDTH)


def signed_weights(batch_size: int, device: torch.device) -> Tensor:
    """e e', where e is 1 / n for the n source rows of a batch and -1 / n for its target rows."""
    signs = torch.tensor([1.0, -1.0], device=device).repeat_interleave(batch_size) / batch_size
    return torch.outer(signs, signs)


def jmmd(layers: Sequence[Tensor], weights: Tensor) -> tuple[Tensor, list[Tensor]]:
    """sum_ij weights_ij prod_l exp(-|h_li - h_lj|^2 / b_l), and its slope in each layer h_l.

    The product of Gaussian kernels is one Gaussian kernel on z = [h_l / sqrt(b_l)], the layers
    side by side. With P = weights * kernel, the slope in z is 4 (P z - diag(P 1) z). The
    bandwidths b_l count as constants.
    """
    scales = [bandwidth(layer).rsqrt_() for layer in layers]
    joint = torch.cat([layer * scale for layer, scale in zip(layers, scales, strict=True)], dim=1)
    joint -= joint.mean(dim=0)
    lengths = joint.square().sum(dim=1, keepdim=True)
    terms = torch.addmm(lengths, joint, joint.T, beta=-1, alpha=2).sub_(lengths.T)
    terms.clamp_(min=-50, max=0).exp_().mul_(weights)
    totals = terms.sum(dim=1, keepdim=True)
    slope = torch.addmm(totals * joint, terms, joint, beta=-4, alpha=4)
    parts = torch.split(slope, [layer.shape[1] for layer in layers], dim=1)
    return totals.sum(), [part * scale for part, scale in zip(parts, scales, strict=True)]
