"""What logistic regression says of rows that it was not fitted on."""

import numpy as np
from scipy.special import log_softmax

from viewshift.numerics.folds import stratified_folds
from viewshift.numerics.linear_models import fit_linear, linear_scores
from viewshift.types import Floats, Integers, Matrix


def held_out_log_probabilities(
    X: Matrix, labels: Integers, n_classes: int, cost: float, n_folds: int
) -> Floats:
    """n x C, each row from the model of the other folds. A class's only row is never left out."""
    is_alone = np.bincount(labels)[labels] == 1
    scores = np.empty((len(labels), n_classes))
    for fold in stratified_folds(labels, n_folds):
        seen = ~fold | is_alone
        # The same penalty per row, or these scores would be flatter than the whole model's.
        model = fit_linear(X[seen], labels[seen], n_classes, cost=cost / seen.mean())
        scores[fold] = linear_scores(model, X[fold])
    return np.asarray(log_softmax(scores, axis=1))
