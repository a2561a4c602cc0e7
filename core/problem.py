"""What a method is handed to fit."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from viewshift.errors import ViewshiftError
from viewshift.types import Integers, Labels
from viewshift.views import Views


@dataclass(frozen=True)
class Stage:
    """A method's predictions part of the way through a fit, as a `callback` gets them.

    Attributes
    ----------
    step : int
        The pass after which they were made.
    rows : ndarray of int
        The positions in `X_target` of the rows that were predicted.
    predictions : ndarray
        A label for each of those rows.
    seconds : float
        How long they took to make, which is no part of the fit's own time.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import TJM
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> def show(stage):
    ...     print(stage.step, (stage.predictions == y_target[stage.rows]).mean())
    >>> model = TJM(n_components=2, max_iter=2).fit(X, y, X_target=X_target, callback=show)
    1 1.0
    2 1.0
    """

    step: int
    rows: Integers
    predictions: Labels
    seconds: float = 0.0


Callback: TypeAlias = Callable[[Stage], None]


@dataclass(frozen=True)
class Problem:
    """The checked data that a subclass of `TransferClassifier` is handed to fit.

    Each domain's rows are sorted by a hash of their values. That order looks random and does not
    depend on the caller's, so no result does either.

    Attributes
    ----------
    source : Views
        The rows of the source.
    labels : ndarray of shape (n_source,)
        Their classes, as positions in `classes`.
    target : Views
        The rows of the target.
    classes : ndarray of shape (n_classes,)
        The caller's labels, sorted.
    target_rows : ndarray of shape (n_target,)
        Each target row's position in the caller's `X_target`.
    callback : callable or None
        The function that `report` calls.
    n_classes : int
        The number of classes in the source.

    Examples
    --------
    >>> from viewshift import TransductiveClassifier, make_shifted_blobs
    >>> class Peek(TransductiveClassifier):
    ...     def _label_target(self, problem):
    ...         print(problem.source.array.shape, len(problem.target), problem.n_classes)
    ...         return problem.labels[: len(problem.target)]
    >>> X, y, X_target, _ = make_shifted_blobs()
    >>> model = Peek().fit(X, y, X_target=X_target)
    (60, 12) 50 3
    """

    source: Views
    labels: Integers
    target: Views
    classes: Labels
    target_rows: Integers
    callback: Callback | None = None

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    def capped(self, max_target_rows: int | None) -> "Problem":
        """Give the same problem on a sample of the target's rows.

        Parameters
        ----------
        max_target_rows : int or None
            The most rows to keep. None keeps them all.

        Returns
        -------
        Problem
            The problem with its whole source and the smaller target.
        """
        kept = slice(max_target_rows)
        return replace(self, target=self.target.take(kept), target_rows=self.target_rows[kept])

    def report(self, step: int, predict_target: Callable[[], Integers]) -> None:
        """Show the callback the target's labels at this stage of the fit.

        Parameters
        ----------
        step : int
            The pass that has just ended.
        predict_target : callable
            A function of no arguments that gives a class for each row of `target`, counted from 0.
            It is called only if there is a callback.
        """
        if self.callback is not None:
            started = time.perf_counter()
            predictions = decode_labels(predict_target(), self.classes)
            self.callback(Stage(step, self.target_rows, predictions, time.perf_counter() - started))


def decode_labels(codes: Integers, classes: Labels) -> Labels:
    """The classes at these positions. Plain indexing would read -1 as the last class."""
    codes = np.asarray(codes)
    if not (is_position := np.isin(codes, np.arange(len(classes)))).all():
        raise ViewshiftError(
            f"The method gave the labels {np.unique(codes[~is_position])[:5].tolist()}, but must "
            f"give a class's position, from 0 to {len(classes) - 1}."
        )
    return np.asarray(classes[codes.astype(np.intp)])
