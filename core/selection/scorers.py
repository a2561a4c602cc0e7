"""Scoring held-out source rows in scikit-learn's cross-validation."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.metrics import accuracy_score

from viewshift.types import ViewsLike


def source_scorer(metric: Callable[..., float] = accuracy_score) -> Callable[..., float]:
    """A `scoring` argument for `cross_val_score` and `GridSearchCV` that knows a fold's domain.

    Their folds are cut from the source, and a method takes rows for the target's unless it is told
    otherwise. This scorer tells it. The score says how well the source is labelled, not the
    target; to choose settings for the target, see `LabelFreeSearch`.

    Parameters
    ----------
    metric : callable, default=accuracy_score
        Takes the true and the predicted labels, and is higher for better predictions.

    Returns
    -------
    scorer : callable
        Takes a fitted method, source rows and their labels, and gives the metric.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> from viewshift import source_scorer
    >>> from viewshift.baselines import LinearOT
    >>> X, y = [[0.0], [0.1], [0.2], [0.3], [2.0], [2.1], [2.2], [2.3]], list("aaaabbbb")
    >>> target = {"X_target": [[10.0], [10.2], [12.0], [12.2]]}
    >>> cross_val_score(LinearOT(), X, y, params=target, scoring=source_scorer(), cv=2).tolist()
    [1.0, 1.0]
    """
    return partial(_score_as_source, metric)


def _score_as_source(metric: Callable[..., float], estimator: Any, X: ViewsLike, y: Any) -> float:
    return float(metric(y, estimator.predict(X, domain="source")))
