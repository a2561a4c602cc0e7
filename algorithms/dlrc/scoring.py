"""How `DLRCPlus` scores the target's rows for each class."""

import numpy as np
from scipy.special import softmax

from viewshift.numerics.graphs import propagate, random_walk
from viewshift.numerics.matrices import one_hot
from viewshift.types import Floats, Integers, Matrix

N_VOTERS = 10
VOTE_SHARPNESS = 20.0
N_SMOOTHING_STEPS = 10


def class_scores(cosines: Floats, labels: Integers) -> Floats:
    """Each class's share of the votes, nt x C, from the target's cosines to the source, nt x ns.

    The most similar source rows vote, each with the weight exp(sharpness * cosine).
    """
    k = min(N_VOTERS, len(labels))
    voters = cosines >= np.partition(cosines, -k, axis=1)[:, -k, None]
    weights = softmax(np.where(voters, VOTE_SHARPNESS * cosines, -np.inf), axis=1)
    return np.asarray(weights @ one_hot(labels, int(labels.max()) + 1))


def smoothed(scores: Floats, graph: Matrix, smoothing: float) -> Floats:
    """Steps of Y <- s D^-1 G Y + (1 - s) scores, which lend each row its neighbours' scores."""
    return propagate(scores, random_walk(graph), smoothing, N_SMOOTHING_STEPS)
