"""Scoring a cell's predictions against the target's labels. Nothing here reaches a method."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from viewshift.problem import Stage
from viewshift.reports.results import RIGHT, UNSCORED, WRONG, pack
from viewshift.types import Booleans, Floats, Integers, Labels


class ClassScores(NamedTuple):
    """How strongly a model holds each target row to be of each class."""

    classes: Labels
    values: Floats
    """A column for each class: probabilities, or else the values of `decision_function`."""


@dataclass
class Scorer:
    """Scores predictions against the target's labels. It is never passed to a method."""

    truth: Labels
    scored: Booleans
    """False for the rows whose labels the method was given, or that were not held out."""
    stages: list[dict[str, float]] = field(default_factory=list)
    class_scores: Callable[[], ClassScores | None] = field(default=lambda: None)
    """Asks the fitted model about the whole target, which costs a second prediction."""

    def fields(self, predictions: Labels) -> dict[str, Any]:
        """The fields of a record that need the truth. Its "metrics" join those of the fit."""
        return {
            "metrics": self.metrics(predictions),
            "outcomes": pack(self.outcomes(predictions)),
            "confusion": self.confusion(predictions),
        }

    def on_stage(self, stage: Stage) -> None:
        right = (stage.predictions == self.truth[stage.rows])[self.scored[stage.rows]]
        if len(right):
            self.stages.append({"step": stage.step, "target_accuracy": float(right.mean())})

    def outcomes(self, predictions: Labels) -> Integers:
        return np.where(self.scored, np.where(predictions == self.truth, RIGHT, WRONG), UNSCORED)

    def metrics(self, predictions: Labels) -> dict[str, float]:
        """Balanced accuracy is over the target's classes; macro-F1 also over those predicted."""
        _, counts = self._counts(predictions)
        right, true, guessed = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
        return {
            "accuracy": float(right.sum() / true.sum()),
            "balanced_accuracy": float(np.mean(right[true > 0] / true[true > 0])),
            "macro_f1": float(np.mean(2 * right / (true + guessed))),
        }

    def ranking(self, predictions: Labels, confidence: Floats) -> dict[str, float]:
        """The chance that a right answer is surer than a wrong one, if there are both."""
        right = (predictions == self.truth)[self.scored]
        if right.all() or not right.any():
            return {}
        return {"confidence_auc": float(roc_auc_score(right, confidence[self.scored]))}

    def confusion(self, predictions: Labels) -> dict[str, list[Any]]:
        classes, counts = self._counts(predictions)
        return {"classes": classes.tolist(), "counts": counts.tolist()}

    def _counts(self, predictions: Labels) -> tuple[Labels, Integers]:
        """A row for each true class. scikit-learn's checks would cost more than many a fit."""
        both = np.concatenate([self.truth[self.scored], predictions[self.scored]])
        classes, codes = np.unique(both, return_inverse=True)
        (truth, guesses), n = np.split(codes, 2), len(classes)
        return classes, np.bincount(n * truth + guesses, minlength=n * n).reshape(n, n)
