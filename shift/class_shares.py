"""Estimating each class's share of a target that has no labels."""

import numpy as np
from scipy import optimize

from viewshift.numerics.matrices import column_moments, one_hot
from viewshift.types import Floats, Integers


def estimate_class_shares(
    source: Floats, labels: Integers, held_out: Floats, target: Floats, predicted: Floats
) -> Floats:
    """A point between a model's mean prediction for the target and its correction.

    `held_out` and `predicted` are the model's probabilities for source rows that it did not see,
    and for the target's rows. Lipton, Wang and Smola's correction (ICML 2018) is right if only the
    class shares moved, and wild otherwise. So it counts as far as its shares explain how the
    columns' means moved.
    """
    members, mean = one_hot(labels, predicted.shape[1]), predicted.mean(axis=0)
    averaging, noise = members / members.sum(axis=0).clip(1), 1 / len(target) + 1 / len(source)
    # The added rows hold the shares near the source's where the classes cannot be told apart.
    pull = np.sqrt(noise) * np.eye(len(mean))
    design = np.vstack([held_out.T @ averaging, pull])
    corrected = optimize.nnls(design, np.append(mean, pull @ members.mean(axis=0)))[0]
    corrected /= corrected.sum()

    both = np.vstack([source, target]).astype(np.float64)
    both = both[:, np.ptp(both, axis=0) > 0]
    source, target = np.split(both / column_moments(both)[1], [len(source)])
    before, after = (
        np.sum((target.mean(axis=0) - shares @ averaging.T @ source) ** 2 - noise)
        for shares in (members.mean(axis=0), corrected)
    )
    explained = np.clip(1 - after / before, 0, 1) if before > 0 else 1
    return np.asarray(explained * corrected + (1 - explained) * mean)
