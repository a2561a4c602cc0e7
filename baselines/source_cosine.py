"""The nearest-neighbour control that ignores a row's length."""

import numpy as np

from viewshift.heads import ScoringClassifier
from viewshift.numerics.matrices import dense, unit_rows
from viewshift.numerics.neighbours import TIE_TOLERANCE, nearness, row_blocks, vote_among_nearest
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Side
from viewshift.views import Views


class SourceCosine(ScoringClassifier):
    """The control that gives a row the label of the source row at the smallest angle to it.

    Many methods scale rows to length 1 before they adapt; this control shows what that gains alone.
    It ignores the target, and has nothing to set. Tied rows vote, and a row of zeros is at a right
    angle to every other.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    source_rows_ : matrix of shape (n_source, n_features)
        The source's rows at length 1, in an order of the estimator's own.
    source_labels_ : ndarray of shape (n_source,)
        The class of each of those rows, as a position in `classes_`.

    Examples
    --------
    >>> from viewshift.baselines import SourceCosine
    >>> model = SourceCosine().fit([[9.0, 0.0], [0.0, 1.0]], ["east", "north"], X_target=[[1, 0]])
    >>> model.predict([[1.0, 0.5]]).tolist()
    ['east']
    """

    def _fit(self, problem: Problem) -> None:
        self.source_rows_ = unit_rows(problem.source.matrix)
        self.source_labels_ = problem.labels

    def _predict(self, views: Views, domain: Side) -> Integers:
        queries, labels = unit_rows(views.matrix), self.source_labels_
        blocks = row_blocks(len(views), len(labels))
        cosines = (dense(queries[rows] @ self.source_rows_.T) for rows in blocks)
        return np.concatenate([vote_among_nearest(-c, labels, TIE_TOLERANCE) for c in cosines])

    def _class_scores(self, views: Views, domain: Side) -> Floats:
        return nearness(
            unit_rows(views.matrix), self.source_rows_, self.source_labels_, len(self.classes_)
        )
