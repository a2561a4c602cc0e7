"""The nearest-neighbour control."""

from viewshift.heads import ScoringClassifier
from viewshift.numerics.neighbours import nearest_labels, nearness
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Side
from viewshift.views import Views


class SourceNN(ScoringClassifier):
    """The control that gives a row the label of the nearest source row.

    Distance is Euclidean, on the columns as they are given, and tied rows vote. It ignores the
    target, and has nothing to set. Most subspace methods end in this classifier, so it shows what
    their projection gains.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    source_rows_ : matrix of shape (n_source, n_features)
        The source's rows, in an order of the estimator's own.
    source_labels_ : ndarray of shape (n_source,)
        The class of each of those rows, as a position in `classes_`.

    Examples
    --------
    >>> from viewshift.baselines import SourceNN
    >>> model = SourceNN().fit([[0.0], [1.0]], ["low", "high"], X_target=[[0.2]])
    >>> model.predict([[0.2], [0.9]]).tolist()
    ['low', 'high']
    """

    def _fit(self, problem: Problem) -> None:
        self.source_rows_ = problem.source.matrix
        self.source_labels_ = problem.labels

    def _predict(self, views: Views, domain: Side) -> Integers:
        return nearest_labels(views.matrix, self.source_rows_, self.source_labels_)

    def _class_scores(self, views: Views, domain: Side) -> Floats:
        return nearness(views.matrix, self.source_rows_, self.source_labels_, len(self.classes_))
