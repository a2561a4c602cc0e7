"""Marginalised stacked denoising auto-encoders."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np
from scipy import linalg

from viewshift.heads import FeatureLearner
from viewshift.numerics.linear_models import (
    LinearModel,
    fit_linear,
    linear_scores,
    stratified_folds,
)
from viewshift.numerics.matrices import dense, squared_row_norms, stack_rows
from viewshift.numerics.neighbours import nearest_labels, squared_distances, vote_among_nearest
from viewshift.parameters import COUNT, FLAG, SHARE_BELOW_ONE, one_of
from viewshift.problem import Problem
from viewshift.resources import require_memory
from viewshift.types import Floats, Integers, Matrix, Side
from viewshift.views import Views

RIDGE = 1e-5
CORRUPTIONS = (0.5, 0.6, 0.7, 0.8, 0.9)
N_FOLDS = 5
# Cross-validation fits a stack for each candidate, on at most this many rows of each domain.
VALIDATION_ROWS = 400
# From this corruption up, the noise keeps the system well enough conditioned for float32.
SINGLE_PRECISION_CORRUPTION = 0.1


class DenoisingLayer(TypedDict):
    """The map x -> tanh(x W + bias)."""

    factors: list[Floats]
    """W as a product: one d x d factor, or d x n and n x d."""
    bias: Floats


class MSDA(FeatureLearner):
    """mSDA (Chen, Xu, Weinberger and Sha, ICML 2012).

    Each layer is the linear map that best rebuilds a row from a copy with entries zeroed at
    random, in expectation, followed by tanh. It is fitted on both domains without labels. The
    features are the input and all layers' outputs side by side, for seen and unseen rows alike.

    The authors' setting for text is `binarise=True, classifier="svm"`.

    Parameters
    ----------
    n_layers : int
        l.
    corruption : float or None
        p, the probability that an entry is zeroed. None chooses from 0.5 to 0.9 by five-fold
        cross-validation on the source, preferring more noise among equals; `corruption_` holds the
        choice. That search uses at most 400 rows of each domain.
    binarise : bool
        Give the first layer x > 0 in place of x. The features still begin with x itself.
    classifier : "nearest" or "svm"
        1-NN, or a linear SVM whose C is the inverse of the source's mean squared row length.
    """

    search_space = {"corruption": (None, 0.5, 0.9), "n_layers": (1, 5)}
    _parameter_constraints = {
        "n_layers": COUNT,
        "corruption": [*SHARE_BELOW_ONE, None],
        "binarise": FLAG,
        "classifier": one_of("nearest", "svm"),
    }

    def __init__(
        self,
        n_layers: int = 5,
        corruption: float | None = None,
        binarise: bool = False,
        classifier: str = "nearest",
    ) -> None:
        self.n_layers = n_layers
        self.corruption = corruption
        self.binarise = binarise
        self.classifier = classifier

    def _fit(self, problem: Problem) -> None:
        source, target = problem.source.matrix, problem.target.matrix
        n_rows, width = len(problem.source) + len(problem.target), self.n_features_in_
        held = (self.n_layers + 1) * (min(n_rows, width) + 2 * len(problem.source))
        require_memory("mSDA", width * (3 * n_rows + held))

        given = self.corruption
        self.corruption_ = self._cross_validate(problem) if given is None else given
        self.layers_, features = self._fit_stack(source, target, self.corruption_)
        if self.classifier == "svm":
            self.svm_ = _fit_svm(features, problem.labels, problem.n_classes)
        else:
            self.source_embedding_, self.source_labels_ = features, problem.labels

    def _fit_stack(
        self, source: Matrix, target: Matrix, corruption: float
    ) -> tuple[list[DenoisingLayer], Floats]:
        """The layers, and the source's features."""
        precision = "float32" if corruption >= SINGLE_PRECISION_CORRUPTION else "float64"
        X: Floats = self._first_input(stack_rows([source, target])).astype(precision)
        layers, features = [], [dense(source)]
        for _ in range(self.n_layers):
            layer, X = fit_layer(X, corruption)
            layers.append(layer)
            features.append(X[: source.shape[0]].copy())
        return layers, np.hstack(features)

    def _cross_validate(self, problem: Problem) -> float:
        sample = slice(VALIDATION_ROWS)
        source, target = problem.source.matrix[sample], problem.target.matrix[sample]

        def n_correct(corruption: float) -> int:
            features = self._fit_stack(source, target, corruption)[1]
            return sum(self._fold_scores(features, problem.labels[sample], problem.n_classes))

        return max(reversed(CORRUPTIONS), key=n_correct)

    def _fold_scores(self, features: Floats, labels: Integers, n_classes: int) -> Iterator[int]:
        """How many rows of each fold the classifier gets right from the other folds."""
        distances = squared_distances(features, features)
        for held_out in stratified_folds(labels, N_FOLDS):
            if self.classifier == "svm":
                svm = _fit_svm(features[~held_out], labels[~held_out], n_classes)
                found = linear_scores(svm, features[held_out]).argmax(axis=1)
            else:
                found = vote_among_nearest(distances[held_out][:, ~held_out], labels[~held_out])
            yield int((found == labels[held_out]).sum())

    def _first_input(self, X: Matrix) -> Floats:
        return dense(X > 0 if self.binarise else X)

    def _embed(self, views: Views, domain: Side) -> Floats:
        X: Floats = self._first_input(views.matrix).astype(np.float64, copy=False)
        features = [views.array]
        for layer in self.layers_:
            X = apply_layer(layer, X)
            features.append(X)
        return np.hstack(features)

    def _predict(self, views: Views, domain: Side) -> Integers:
        features = self._embed(views, domain)
        if self.classifier == "svm":
            return np.asarray(linear_scores(self.svm_, features).argmax(axis=1))
        return nearest_labels(features, self.source_embedding_, self.source_labels_)


def fit_layer(X: Floats, corruption: float) -> tuple[DenoisingLayer, Floats]:
    """The layer that minimises E|x - corrupt(x) W - bias|^2 over the rows, and its output on them.

    With q = 1 - p, Xc the centred rows and N = (p q diag(X'X) + ridge) / q^2, eliminating the bias
    gives W = V / q and bias = mean - mean V, where V = (Xc'Xc + N)^-1 Xc'Xc. In terms of
    A = Xc N^(-1/2), that is V = N^(-1/2) (I - (A'A + I)^-1) N^(1/2), or for d > n
    V = N^(-1/2) A' (A A' + I)^-1 Xc.
    """
    q = 1 - corruption
    energies = np.einsum("ij,ij->j", X, X, dtype=np.float64)
    noise_root = (np.sqrt(corruption * q * energies + RIDGE) / q).astype(X.dtype)
    mean = X.mean(axis=0, dtype=np.float64).astype(X.dtype)
    centred = X - mean
    A = centred / noise_root
    if X.shape[1] <= len(X):
        V = _inverse_plus_identity(A.T @ A) * (-noise_root / noise_root[:, None])
        V[np.diag_indices_from(V)] += 1
        factors, mapped_mean, mapped = [V / q], mean @ V, centred @ V
    else:
        left, right = (A / noise_root).T, _inverse_plus_identity(A @ A.T) @ centred
        factors, mapped_mean, mapped = [left / q, right], mean @ left @ right, centred - right
    bias = mean - mapped_mean
    mapped += mapped_mean + q * bias
    mapped /= q
    return DenoisingLayer(factors=factors, bias=bias), np.tanh(mapped, out=mapped)


def apply_layer(layer: DenoisingLayer, X: Floats) -> Floats:
    for factor in layer["factors"]:
        X = X @ factor
    return np.asarray(np.tanh(X + layer["bias"]))


def _inverse_plus_identity(gram: Floats) -> Floats:
    """(gram + I)^-1, for a positive semi-definite matrix."""
    # Rounding can leave a singular Gram matrix indefinite by about this much.
    rounding = np.finfo(gram.dtype).eps * np.trace(gram)
    gram[np.diag_indices_from(gram)] += max(1, 10 * rounding)
    root, _ = linalg.cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    lower = np.tril(linalg.get_lapack_funcs("potri", (root,))(root, lower=True)[0])
    return np.asarray(lower + np.tril(lower, -1).T)


def _fit_svm(features: Floats, labels: Integers, n_classes: int) -> LinearModel:
    cost = 1 / (float(squared_row_norms(features).mean()) or 1.0)
    return fit_linear(features, labels, n_classes, "squared hinge", cost)
