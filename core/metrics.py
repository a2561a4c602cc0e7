"""What a cell is judged by. An entry in `METRICS` is all that a new metric needs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viewshift.errors import InputError, nearest_match
from viewshift.types import Booleans, Floats, Integers, Labels
from viewshift.wording import interval_text, signed


class ClassScores(NamedTuple):
    """How strongly a model holds each target row to be of each class."""

    classes: Labels
    values: Floats
    """A column for each class: probabilities, or else the values of `decision_function`."""


@dataclass(frozen=True)
class Answers:
    """A method's answers on the scored rows, which are dealt into numbered groups."""

    truth: Labels
    predictions: Labels
    groups: Integers
    n_groups: int
    class_scores: ClassScores | None = None

    def totals(self, values: Floats | Booleans, bins: Integers | int = 0, n: int = 1) -> Floats:
        """(1 + groups, n): each bin's sum over all the rows, then with each group left out."""
        by_group = np.bincount(self.groups * n + bins, values, self.n_groups * n).reshape(-1, n)
        whole = by_group.sum(axis=0)
        return np.vstack([whole, whole - by_group]).astype(float)

    def mean(self, values: Floats | Booleans) -> Floats:
        """(1 + groups,): the mean over all the rows, then with each group left out."""
        return (self.totals(values) / self.totals(np.ones(len(values))))[:, 0]

    @cached_property
    def class_counts(self) -> tuple[Floats, Floats, Floats]:
        """As `totals`, by class: the rows that are right, truly of it, and predicted as it."""
        both = np.concatenate([self.truth, self.predictions])
        classes, codes = np.unique(both, return_inverse=True)
        (truth, guesses), n, every = np.split(codes, 2), len(classes), np.ones(len(self.truth))
        right = self.totals(truth == guesses, truth, n)
        return right, self.totals(every, truth, n), self.totals(every, guesses, n)

    @cached_property
    def ranked_counts(self) -> list[tuple[Floats, ...]]:
        """For each positive class, what `_around_positives` gives."""
        return [self._around_positives(*against_rest) for against_rest in self._against_rest()]

    def _against_rest(self) -> Iterator[tuple[Booleans, Floats]]:
        """Each class's rows and scores. Of two classes, only the rarer, or else the later."""
        assert self.class_scores is not None
        columns = dict(zip(self.class_scores.classes, self.class_scores.values.T, strict=True))
        classes, counts = np.unique(self.truth, return_counts=True)
        for positive in classes[[int(counts[1] <= counts[0])]] if len(classes) == 2 else classes:
            # A class that the source lacks is equally unlikely for every row.
            yield self.truth == positive, columns.get(positive, np.zeros(len(self.truth)))

    def _around_positives(self, is_positive: Booleans, scores: Floats) -> tuple[Floats, ...]:
        """As `totals`, by falling score of a positive: the positives and the negatives that have
        that score, and the negatives between it and the one before. A last bin has the rest.
        """
        levels = np.unique(-scores[is_positive])
        bins, n = np.searchsorted(levels, -scores), len(levels) + 1
        is_tied = np.append(levels, np.nan)[bins] == -scores
        kinds = is_positive, ~is_positive & is_tied, ~is_tied
        return tuple(self.totals(kind, bins, n) for kind in kinds)


@dataclass(frozen=True)
class Metric:
    """A measure of a method's answers, and how its figures are read and written.

    Attributes
    ----------
    name : str
        Its column in the results table, and what `--metric` takes.
    title : str
        Its name inside a sentence.
    compute : callable
        From `Answers`, its value on all the rows and then with each group left out.
    higher_is_better : bool
        False for an error.
    is_share : bool
        Whether it lies between 0 and 1, so that tables show percent and differences are points.
    needs_scores : bool
        Whether it judges class scores rather than predictions.
    meaning : str
        A note for the tables that show it.
    """

    name: str
    title: str
    compute: Callable[[Answers], Floats]
    higher_is_better: bool = True
    is_share: bool = True
    needs_scores: bool = False
    meaning: str = ""

    @property
    def sign(self) -> int:
        """What turns a rise into a gain."""
        return 1 if self.higher_is_better else -1

    @property
    def scale(self) -> int:
        """What turns a stored value into a shown one."""
        return 100 if self.is_share else 1

    @property
    def decimals(self) -> int:
        return 1 if self.is_share else 3

    @property
    def label(self) -> str:
        """Such as "accuracy (%)"."""
        remarks = ["%"] * self.is_share + ["lower is better"] * (not self.higher_is_better)
        return f"{self.title} ({', '.join(remarks)})" if remarks else self.title

    @property
    def unit(self) -> str:
        """What a difference is counted in, such as "points of ROC AUC"."""
        if self.name == ACCURACY:
            return "points"
        return f"{'points' if self.is_share else 'units'} of {self.title}"

    def text(self, value: float) -> str:
        return f"{value:z.{self.decimals}f}"

    def signed(self, value: float) -> str:
        return signed(value, self.decimals)

    def interval_text(self, interval: tuple[float, float]) -> str:
        return interval_text(interval, self.decimals)

    def merit(self, value: float) -> float:
        """A shown value, rounded as it is printed and turned so that the best is the highest."""
        return self.sign * round(value, self.decimals)


def _over_classes(values: Floats) -> Floats:
    """(samples, classes) -> each sample's mean over the classes that have a value."""
    return np.asarray(np.nansum(values, axis=1) / np.isfinite(values).sum(axis=1))


def _accuracy(answers: Answers) -> Floats:
    return answers.mean(answers.truth == answers.predictions)


def _balanced_accuracy(answers: Answers) -> Floats:
    right, true, _ = answers.class_counts
    return _over_classes(right / true)


def _macro_f1(answers: Answers) -> Floats:
    right, true, guessed = answers.class_counts
    return _over_classes(2 * right / (true + guessed))


def _roc_auc(answers: Answers) -> Floats:
    """The chance that a positive outscores a negative. A tie counts half."""
    areas = []
    for positives, tied, between in answers.ranked_counts:
        negatives = np.cumsum(tied + between, axis=1)
        lost = (positives * (negatives - tied / 2)).sum(axis=1)
        areas.append(1 - lost / (positives.sum(axis=1) * negatives[:, -1]))
    return _over_classes(np.column_stack(areas))


def _average_precision(answers: Answers) -> Floats:
    """The mean, over the positives, of the precision among the rows that score as high."""
    areas = []
    for positives, tied, between in answers.ranked_counts:
        named = np.maximum(np.cumsum(positives + tied + between, axis=1), 1)
        precisions = np.cumsum(positives, axis=1) / named
        areas.append((positives * precisions).sum(axis=1) / positives.sum(axis=1))
    return _over_classes(np.column_stack(areas))


ACCURACY = "accuracy"
_POSITIVES = (
    "Of two classes the rarer is the positive one; with more, it is the mean of each class "
    "against the rest."
)

METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        Metric(ACCURACY, "accuracy", _accuracy),
        Metric(
            "balanced_accuracy",
            "balanced accuracy",
            _balanced_accuracy,
            meaning="Balanced accuracy is the mean of the classes' recalls.",
        ),
        Metric(
            "macro_f1",
            "macro F1",
            _macro_f1,
            meaning="Macro F1 is the mean F1 of the classes that occur or are predicted.",
        ),
        Metric(
            "roc_auc",
            "ROC AUC",
            _roc_auc,
            needs_scores=True,
            meaning=f"ROC AUC judges class scores, and chance is 50. {_POSITIVES}",
        ),
        Metric(
            "average_precision",
            "average precision",
            _average_precision,
            needs_scores=True,
            meaning=f"Average precision judges class scores. {_POSITIVES}",
        ),
    )
}


def find_metric(name: str) -> Metric:
    if not isinstance(name, str) or name not in METRICS:
        raise InputError(f"There is no metric {name!r}. {nearest_match(str(name), METRICS)}")
    return METRICS[name]
