"""The nearest-neighbour control."""

from viewshift.base import TransferClassifier
from viewshift.numerics.neighbours import nearest_labels
from viewshift.problem import Problem
from viewshift.types import Integers, Side
from viewshift.views import Views


class SourceNN(TransferClassifier):
    """Euclidean 1-NN on the features as given. It ignores the target, and has nothing to set.

    Examples
    --------
    >>> model = SourceNN().fit([[0.0], [1.0]], ["low", "high"], X_target=[[0.2]])
    >>> model.predict([[0.2], [0.9]]).tolist()
    ['low', 'high']
    """

    def _fit(self, problem: Problem) -> None:
        self.source_rows_ = problem.source.matrix
        self.source_labels_ = problem.labels

    def _predict(self, views: Views, domain: Side) -> Integers:
        return nearest_labels(views.matrix, self.source_rows_, self.source_labels_)
