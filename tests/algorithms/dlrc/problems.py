"""Inputs for one layer, and the product's form of it."""

import numpy as np
import torch

from tests.synthetic import shifted_blobs
from viewshift.algorithms.dlrc.denoiser import fit_denoiser
from viewshift.algorithms.dlrc.layer import solve_layer
from viewshift.algorithms.dlrc.stack import structure_matrix
from viewshift.numerics.matrices import stack_rows, unit_rows


def layer_input(Xs, labels, Xt):
    """X (d x n) and H. `labels` may run on into the target's first rows."""
    rows = unit_rows(stack_rows([Xs, Xt]))
    return rows.T, structure_matrix(rows[: len(labels)], labels, Xs.shape[0], 1.0)


def blob_input(n_source, n_target, width, n_pseudo=0):
    Xs, ys, Xt, yt = shifted_blobs(n_source, n_target, width)
    # Unequal columns, since the corruption treats each by its own size.
    scales = np.geomspace(0.1, 1, width)
    return layer_input(Xs * scales, np.concatenate([ys, yt[:n_pseudo]]), Xt * scales)


def fast_layer(X, H, settings, device="cpu"):
    return solve_layer(fit_denoiser(X, settings.corruption), H, settings, torch.device(device))


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)
