"""A linear classifier for dense features of any width and scale."""

from viewshift.numerics.cost_search import fit_linear_by_cv, most_accurate_cost
from viewshift.numerics.linear_models import LinearModel
from viewshift.numerics.linear_path import Loss, scores_along_path, weights_at
from viewshift.numerics.row_span import RowSpan
from viewshift.types import Floats, Integers

# C for rows of length 1. Rows that are s times as long need C / s^2 for the same classifier.
# The squared hinge is steeper than the logistic loss, so it needs less.
HINGE_COSTS = (0.03, 0.3, 3.0)
LOGISTIC_COSTS = (0.1, 1.0, 10.0, 100.0)
N_FOLDS = 2


def fit_scaled_linear(
    X: Floats, labels: Integers, n_classes: int, loss: Loss, cost: float | None
) -> LinearModel:
    """Fit at `cost`, or at the cross-validated best of a grid that follows the rows' spread.

    The penalised weights lie in the span of the rows, so wide data is fitted there.
    """
    spread = float(X.var(axis=0).sum())
    spread = spread if spread > 1e-20 * float((X**2).mean()) else 1.0
    grid = HINGE_COSTS if loss == "squared hinge" else LOGISTIC_COSTS
    costs = [unit / spread for unit in grid] if cost is None else [cost]
    mean = X.mean(axis=0)
    span = RowSpan(X - mean)
    if loss == "squared hinge":
        model = _fit_svm_by_cv(span.coordinates, labels, n_classes, costs)
    else:
        model = fit_linear_by_cv(span.coordinates, labels, n_classes, loss, costs, N_FOLDS)
    weights = span.lift(model["weights"])
    intercepts = model["intercepts"] - mean @ weights
    return LinearModel(weights=weights, intercepts=intercepts, cost=model["cost"])


def _fit_svm_by_cv(X: Floats, labels: Integers, n_classes: int, costs: list[float]) -> LinearModel:
    """`fit_linear_by_cv` on a warm path. liblinear reaches the minimum, so any path will do."""
    loss: Loss = "squared hinge"
    cost = most_accurate_cost(X, labels, n_classes, loss, costs, N_FOLDS, scores_along_path)
    table = weights_at(X, labels, n_classes, loss, cost)
    return LinearModel(weights=table[:-1], intercepts=table[-1], cost=cost)
