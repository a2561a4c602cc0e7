"""Selective pseudo-labelling."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from scipy.stats import randint

from viewshift.heads import FeatureLearner, ScoringClassifier
from viewshift.numerics.matrices import class_means, one_hot, stack_rows, unit_rows
from viewshift.numerics.neighbours import refine_centres, squared_distances
from viewshift.numerics.subspaces import principal_axes, top_generalised
from viewshift.parameters import COUNT, OPTIONAL_COUNT, MaxIterMixin
from viewshift.problem import Problem
from viewshift.types import Booleans, Floats, Integers, Side
from viewshift.views import Views


@dataclass(eq=False, repr=False)
class SPL(MaxIterMixin, FeatureLearner, ScoringClassifier):
    """Selective pseudo-labelling: a projection learned from ever more of the target's own labels.

    Each pass learns a projection that draws each class together, and labels the target in it. The
    next pass learns from the source and from the surest target rows of each class, in a share that
    grows to nearly all. A target row is labelled by the source's class means or by the target's
    cluster centres, whichever is surer; a source row, by the class means.

    The defaults are the authors' for the features of deep networks, and do badly on raw pixels.

    Parameters
    ----------
    n_principal_components : int, default=128
        The number of principal directions, of both domains together, to which the rows are first
        reduced.
    n_components : int, default=128
        The number of directions in the projection. Both numbers are lowered to the data's rank.
    n_iterations : int, default=11
        The number of passes. The first learns from the source alone.
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_iterations`. If given, it is used instead.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_principal_components_ : int
        The number of principal directions that were kept.
    n_components_ : int
        The number of directions in the projection.
    axes_ : ndarray of shape (n_features, n_principal_components_)
        The principal directions of both domains.
    projection_ : ndarray of shape (n_principal_components_, n_components_)
        The matrix that takes a reduced row of length 1 to its features.
    mean_ : ndarray of shape (n_components_,)
        The mean of the projected rows, which is taken off before they are scaled to length 1.
    centres_ : dict
        For "source" and for "target", the sets of class centres by which that domain's rows are
        labelled.
    history_ : list of dict
        For each pass, its "step" and the share of target rows that were "selected" for it.

    References
    ----------
    Wang and Breckon, "Unsupervised domain adaptation via structured prediction based selective
    pseudo-labeling", AAAI 2020.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import SPL
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = SPL().fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)  # SourceNN, which does not adapt, scores 0.48
    0.98
    """

    search_space = {"n_principal_components": randint(16, 257)}
    iterations_parameter = "n_iterations"
    _parameter_constraints = {
        "n_principal_components": COUNT,
        "n_components": COUNT,
        "n_iterations": COUNT,
        "max_iter": OPTIONAL_COUNT,
    }

    n_principal_components: int = 128
    n_components: int = 128
    n_iterations: int = 11
    max_iter: int | None = None

    def _fit(self, problem: Problem) -> None:
        X = unit_rows(stack_rows([problem.source.matrix, problem.target.matrix]))
        _, self.axes_ = principal_axes(X, self.n_principal_components)
        rows = unit_rows(X @ self.axes_)
        n_source, n_classes = len(problem.source), problem.n_classes
        pseudo_labels = np.zeros(len(problem.target), dtype=np.intp)
        selected = np.zeros(len(pseudo_labels), dtype=bool)
        self.history_: list[dict[str, float]] = []
        for step in range(1, self.iteration_limit + 1):
            labelled = np.vstack([rows[:n_source], rows[n_source:][selected]])
            members = one_hot(np.concatenate([problem.labels, pseudo_labels[selected]]), n_classes)
            self.projection_ = class_preserving_projection(labelled, members, self.n_components)
            self.mean_ = rows.mean(axis=0) @ self.projection_
            source, target = np.split(unit_rows(rows @ self.projection_ - self.mean_), [n_source])
            prototypes = unit_rows(class_means(source, problem.labels, n_classes))
            clusters = unit_rows(refine_centres(target, prototypes))
            self.centres_ = {"source": [prototypes], "target": [prototypes, clusters]}
            table = confidences(target, self.centres_["target"])
            pseudo_labels = table.argmax(axis=1)
            self.history_.append({"step": step, "selected": float(selected.mean())})
            problem.report(step, pseudo_labels.copy)
            left_out = max(0.0, 1 - step / max(self.iteration_limit - 1, 1))
            selected = most_confident_in_each_class(pseudo_labels, table.max(axis=1), left_out)
        self.n_principal_components_, self.n_components_ = self.projection_.shape

    def _embed(self, views: Views, domain: Side) -> Floats:
        rows = unit_rows(views.matrix @ self.axes_)
        return np.asarray(unit_rows(rows @ self.projection_ - self.mean_))

    def _class_scores(self, views: Views, domain: Side) -> Floats:
        table = confidences(self._embed(views, domain), self.centres_[domain])
        return np.asarray(table)


def class_preserving_projection(X: Floats, members: Floats, k: int) -> Floats:
    """The top k vectors of X'D X p = v (X'(D - W) X + I) p, where W links rows of one class.

    X'W X is the Gram matrix of the class sums, and a row's degree is its class's size.
    """
    weighted = X * np.sqrt(members @ members.sum(axis=0))[:, None]
    spread, sums = weighted.T @ weighted, members.T @ X
    return top_generalised(spread, spread - sums.T @ sums + np.eye(X.shape[1]), k)


def confidences(X: Floats, centre_sets: list[Floats]) -> Floats:
    """n x C: the largest, over the sets of centres, of the softmax of minus the distance."""
    tables = [softmax(-np.sqrt(squared_distances(X, centres)), axis=1) for centres in centre_sets]
    return np.asarray(np.max(tables, axis=0))


def most_confident_in_each_class(
    pseudo_labels: Integers, confidence: Floats, left_out: float
) -> Booleans:
    """The rows whose confidence is above their class's quantile at `left_out`."""
    selected = np.zeros(len(pseudo_labels), dtype=bool)
    for label in np.unique(pseudo_labels):
        rows = pseudo_labels == label
        ascending = np.sort(confidence[rows])
        selected[rows] = confidence[rows] > ascending[int(len(ascending) * left_out)]
    return selected
