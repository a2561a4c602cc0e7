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
    sample = layer[:: max(layer.shape[0] // BANDWIDTH_ROWS, 1)]
    return torch.pdist(sample).median().square_().clamp_(min=LEAST_BANDWIDTH)


def signed_weights(batch_size: int, device: torch.device) -> Tensor:
    """e e', where e is 1 / n for the n source rows of a batch and -1 / n for its target rows."""
    signs = torch.tensor([1.0, -1.0], device=device).repeat_interleave(batch_size) / batch_size
    return torch.outer(signs, signs)


def jmmd(layers: Sequence[Tensor], weights: Tensor) -> tuple[Tensor, Sequence[Tensor]]:
    """sum_ij weights_ij prod_l exp(-|h_li - h_lj|^2 / b_l), and its slope in each layer h_l.

    The product of Gaussian kernels is one Gaussian kernel on z = [h_l / sqrt(b_l)], the layers
    side by side. With P = weights * kernel, the slope in z is 4 (P z - diag(P 1) z). The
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
    slope = torch.mm(terms, joint).mul_(scales.mul_(4))
    return totals.sum(), slope.split_with_sizes(widths, dim=1)
