"""The linear control, and the base of the methods that reweight the source's rows for it."""

from abc import abstractmethod

from scipy.stats import loguniform

from viewshift.heads import ProbabilisticClassifier
from viewshift.numerics.cost_search import fit_linear_by_log_loss
from viewshift.numerics.linear_models import fit_linear, linear_probabilities
from viewshift.parameters import POSITIVE
from viewshift.problem import Problem
from viewshift.types import Floats, Side
from viewshift.views import Views

# Wide enough for both z-scored columns and unit rows.
COSTS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
N_FOLDS = 3


class SourceLinear(ProbabilisticClassifier):
    """Logistic regression on the source alone: the control that ignores the target.

    A method that does not beat it has gained nothing from the target that a better classifier would
    not have given.

    Parameters
    ----------
    cost : float or None, default=None
        The inverse of the L2 penalty's weight (scikit-learn's C). None chooses it by three-fold
        cross-validation on the source: the strongest penalty whose log loss is within a standard
        error of the best.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    model_ : dict
        The classifier's "weights", of shape (n_features, n_classes), "intercepts" and "cost".
    cost_ : float
        The cost that was used.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import SourceLinear
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = SourceLinear().fit(X, y, X_target=X_target)
    >>> model.score(X, y), model.score(X_target, y_target)
    (1.0, 0.84)
    """

    search_space = {"cost": loguniform(1e-3, 1e3)}
    _parameter_constraints = {"cost": [*POSITIVE, None]}

    # Not a dataclass, whose `cost` would come first among every subclass's parameters.
    def __init__(self, cost: float | None = None) -> None:
        self.cost = cost

    def _fit(self, problem: Problem) -> None:
        costs = COSTS if self.cost is None else (self.cost,)
        self.model_ = fit_linear_by_log_loss(
            problem.source.matrix, problem.labels, problem.n_classes, costs, N_FOLDS
        )
        self.cost_ = self.model_["cost"]

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        return linear_probabilities(self.model_, views.matrix)


class ReweightedLinear(SourceLinear):
    """The linear control fitted again, at the same cost, with a weight for each source row.

    So the weights alone account for any difference from that control.
    """

    # Whether the weights come from the control's `model_`.
    _reads_control = False

    @abstractmethod
    def _source_weights(self, problem: Problem) -> Floats:
        """Not negative, and in any unit. `cost_` is the control's."""

    def _fit(self, problem: Problem) -> None:
        if self.cost is None or self._reads_control:
            super()._fit(problem)
        else:
            self.cost_ = self.cost
        weights = self._source_weights(problem)
        weights = weights / weights.mean()
        self.effective_rows_ = float(weights.sum() ** 2 / (weights**2).sum())
        self.model_ = fit_linear(
            problem.source.matrix,
            problem.labels,
            problem.n_classes,
            cost=self.cost_,
            weights=weights,
        )
