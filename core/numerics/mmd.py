"""Maximum mean discrepancy as a thin factor, so that the n x n matrix M is never formed."""

import numpy as np

from viewshift.numerics.matrices import one_hot
from viewshift.types import Floats, Integers


def mean_gap(n_source: int, n_target: int) -> Floats:
    """m0, such that m0' X is the source's mean less the target's when X stacks the two."""
    return np.concatenate([np.full(n_source, 1 / n_source), np.full(n_target, -1 / n_target)])


def marginal_mmd_factor(n_source: int, n_target: int) -> Floats:
    """E (n x 1), such that M = E E' compares the overall means and has |M| = 1."""
    return _normalised(mean_gap(n_source, n_target)[:, None])


def joint_mmd_factor(
    source_labels: Integers,
    target_labels: Integers,
    n_classes: int,
    marginal_weight: float,
    conditional_weight: float,
) -> Floats:
    """E (n x (C + 1)), such that M = E E' weighs the overall and class means, with |M| = 1."""
    source, target = one_hot(source_labels, n_classes), one_hot(target_labels, n_classes)
    class_gaps = np.vstack(
        [source / np.maximum(source.sum(axis=0), 1), -target / np.maximum(target.sum(axis=0), 1)]
    )
    overall_gap = mean_gap(len(source), len(target))
    return _normalised(
        np.column_stack([marginal_weight**0.5 * overall_gap, conditional_weight**0.5 * class_gaps])
    )


def _normalised(factor: Floats) -> Floats:
    return np.asarray(factor / np.sqrt(np.linalg.norm(factor.T @ factor)))
