"""How much more likely each source row is under the target's distribution."""

import numpy as np
from scipy.special import softmax

from viewshift.numerics.folds import stratified_folds
from viewshift.numerics.linear_models import fit_linear, linear_scores
from viewshift.numerics.matrices import stack_rows
from viewshift.numerics.neighbours import squared_distances
from viewshift.numerics.subspaces import top_eigenpairs
from viewshift.sharing import shared_stage
from viewshift.types import Floats, Matrix

N_LANDMARKS = 200
N_FOLDS = 3


@shared_stage
def density_ratios(source: Matrix, target: Matrix, rng: np.random.Generator) -> Floats:
    """w_i, proportional to p_target(x_i) / p_source(x_i), with a mean of 1.

    The ratio is the odds of a kernel logistic regression that tells the domains apart. (A linear
    one sees nothing once each domain is centred.) A row's odds come from a fold that did not train
    on it. They are cut at sqrt(n) times their mean, so that no few rows decide a score alone.
    """
    n_source, n_target = source.shape[0], target.shape[0]
    if min(n_source, n_target) < N_FOLDS:
        return np.ones(n_source)
    features = _gaussian_features(stack_rows([source, target]), rng)
    is_target = np.repeat([0, 1], [n_source, n_target])
    log_odds = np.empty(len(is_target))
    for held_out in stratified_folds(is_target, N_FOLDS):
        trained = is_target[~held_out]
        scores = linear_scores(fit_linear(features[~held_out], trained, 2), features[held_out])
        prior = np.log(trained.mean() / (1 - trained.mean()))
        log_odds[held_out] = scores[:, 1] - scores[:, 0] - prior
    ratios = np.minimum(n_source * softmax(log_odds[:n_source]), np.sqrt(n_source))
    return np.asarray(ratios / ratios.mean())


def _gaussian_features(X: Matrix, rng: np.random.Generator) -> Floats:
    """Nystroem features F, with F F' near exp(-|x - x'|^2 / median squared distance)."""
    landmarks = rng.permutation(X.shape[0])[:N_LANDMARKS]
    distances = squared_distances(X, X[landmarks])
    kernel = np.exp(-distances / (np.median(distances) or distances.max() or 1.0))
    values, vectors = top_eigenpairs(kernel[landmarks])
    return np.asarray(kernel @ (vectors / np.sqrt(values)))
